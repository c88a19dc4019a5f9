"""A workbench for unsupervised domain adaptation."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from dasuite.api import demo as demo
    from dasuite.api import export as export
    from dasuite.api import extract as extract
    from dasuite.api import frames as frames
    from dasuite.api import predict as predict
    from dasuite.api import register as register
    from dasuite.api import report as report
    from dasuite.api import scan as scan
    from dasuite.api import schema as schema
    from dasuite.api import show as show
    from dasuite.api import sweep as sweep
    from dasuite.api import ui as ui
    from dasuite.config.sweep import SweepConfig as SweepConfig
    from dasuite.errors import InputError as InputError

# Loaded on first use, so that `dasuite --help` and fresh workers import nothing heavy.
_HOMES = {
    "InputError": "errors",
    "SweepConfig": "config.sweep",
    **dict.fromkeys(["scan", "extract", "frames", "sweep", "demo", "register", "schema"], "api"),
    **dict.fromkeys(["ui", "show", "report", "export", "predict"], "api"),
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'dasuite' has no attribute {name!r}")
    return getattr(import_module(f"dasuite.{_HOMES[name]}"), name)
