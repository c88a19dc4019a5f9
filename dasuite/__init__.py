"""A workbench for unsupervised domain adaptation."""

__version__ = "0.1.0"

# Nothing is imported here, since `python -m dasuite` still has the current folder on its path.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dasuite.api.recordings import extract as extract
    from dasuite.api.recordings import frames as frames
    from dasuite.api.recordings import scan as scan
    from dasuite.api.stored import export as export
    from dasuite.api.stored import predict as predict
    from dasuite.api.stored import report as report
    from dasuite.api.stored import show as show
    from dasuite.api.stored import ui as ui
    from dasuite.api.sweeping import demo as demo
    from dasuite.api.sweeping import register as register
    from dasuite.api.sweeping import schema as schema
    from dasuite.api.sweeping import sweep as sweep
    from dasuite.config.sweep import SweepConfig as SweepConfig
    from dasuite.errors import InputError as InputError
    from dasuite.features.extractor import Extractor as Extractor
    from dasuite.features.sound import read_sound as read_sound
    from dasuite.features.views import register_view as register_view

# Loaded on first use, so that `dasuite --help` and fresh workers import nothing heavy.
_HOMES = {
    "InputError": "errors",
    "SweepConfig": "config.sweep",
    "Extractor": "features.extractor",
    "read_sound": "features.sound",
    "register_view": "features.views",
    **dict.fromkeys(["sweep", "demo", "register", "schema"], "api.sweeping"),
    **dict.fromkeys(["show", "ui", "report", "export", "predict"], "api.stored"),
    **dict.fromkeys(["scan", "extract", "frames"], "api.recordings"),
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> "Any":
    from importlib import import_module

    if name not in _HOMES:
        raise AttributeError(f"module 'dasuite' has no attribute {name!r}")
    return getattr(import_module(f"dasuite.{_HOMES[name]}"), name)
