"""The error that bad input raises, or a missing extra."""

from importlib.util import find_spec

from dasuite.text import printable

_EXTRAS = {
    "dask": ["distributed"],
    "face": ["ai_edge_litert"],
    "speech": ["torch", "transformers"],
    "text": ["huggingface_hub", "onnxruntime", "tokenizers"],
}


class InputError(ValueError):
    """A mistake in what the user gave. The message names the file, the place and the cause."""

    def __str__(self) -> str:
        return printable(super().__str__())


def has_extra(extra: str) -> bool:
    return all(map(find_spec, _EXTRAS[extra]))


def require_extra(extra: str, purpose: str) -> None:
    if not has_extra(extra):
        raise InputError(
            f"{purpose} needs the `{extra}` extra. In dasuite's folder, run: "
            f'pip install ".[{extra}]"'
        )
