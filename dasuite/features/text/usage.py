"""How a text model is meant to be used, from the files that sentence-transformers writes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from dasuite.errors import InputError
from dasuite.features.pretrained import read_json
from dasuite.features.text.checkpoint import Checkpoint

# Each takes tokens × units. They stand in the order in which older files join several.
POOLINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "mean": lambda tokens: tokens.mean(axis=0),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(axis=0) / np.sqrt(len(tokens)),
    "weightedmean": lambda tokens: np.average(tokens, 0, np.arange(1, len(tokens) + 1)),
    "lasttoken": lambda tokens: tokens[-1],
}
_OLD_SPELLINGS = {
    "cls_token": "cls",
    "max_tokens": "max",
    "mean_tokens": "mean",
    "weightedmean_tokens": "weightedmean",
}
_POOLING_FILE = "1_Pooling/config.json"
USUAL_TOKENS = 256
MOST_TOKENS = 2048  # Attention's memory grows with the square of this.


@dataclass(frozen=True)
class Usage:
    """The settings of a model.

    Attributes
    ----------
    poolings : tuple of str
        Keys of `POOLINGS`, whose results are joined. It is empty where the model names none.
    tokens : int
        The most tokens at once, with the prompt and the special ones.
    prompt : str
        What goes before each text.
    lower_case : bool
    width : int, optional
        How many of the embedding's values are kept.
    other_modules : tuple of str
        The modules that only the network itself could apply, such as `Dense`.
    """

    poolings: tuple[str, ...] = ()
    tokens: int = USUAL_TOKENS
    prompt: str = ""
    lower_case: bool = False
    width: int | None = None
    other_modules: tuple[str, ...] = ()


def read_usage(model: Checkpoint, legacy: bool) -> Usage:
    """Read the model's settings, and refuse those that cannot be honoured."""
    if legacy:
        is_cls = _settings(model, _POOLING_FILE).get("pooling_mode_cls_token")
        return Usage(("cls" if is_cls else "mean",))
    try:
        return _usage(model)
    except (LookupError, TypeError, AttributeError) as error:
        raise refusal(model, f"its settings are malformed ({error!r})") from error


def refusal(model: Checkpoint, cause: str) -> InputError:
    return InputError(
        f"The text model {model.name!r} cannot be used: {cause}. Name another, or put its "
        "embeddings in the corpus table as columns."
    )


def _usage(model: Checkpoint) -> Usage:
    modules = _settings(model, "modules.json", list)
    kinds = [module["type"].rpartition(".")[2] for module in modules]
    is_known = [module["type"].startswith("sentence_transformers.") for module in modules]
    others = [
        kind
        for kind, known in zip(kinds, is_known, strict=True)
        if not known or kind not in ("Transformer", "Pooling", "Normalize")
    ]
    file = _POOLING_FILE
    if modules and not others:
        file = f"{modules[kinds.index('Pooling')]['path']}/config.json"
        if file not in model.files:
            raise refusal(model, f"it lacks {file}, which says how to pool its tokens")
    pooling, network = _settings(model, file), _settings(model, "config.json")
    general = _settings(model, "config_sentence_transformers.json")
    own = _settings(model, next((f for f in model.files if f.startswith("sentence_")), ""))

    prompt_name = general.get("default_prompt_name")
    prompt = general["prompts"][prompt_name] if prompt_name else ""
    if prompt and not pooling.get("include_prompt", True):
        raise refusal(model, "it leaves its prompt out of the pooling")
    if own.get("processing_kwargs") or "message" in own.get("modality_config", ()):
        raise refusal(model, "it prepares its text in a way of its own")
    poolings = _poolings(pooling)
    if unknown := [name for name in poolings if name not in POOLINGS]:
        raise refusal(model, f"its pooling {unknown[0]!r} is none of {', '.join(POOLINGS)}")
    if not poolings and any(n.endswith("ForCausalLM") for n in network.get("architectures") or ()):
        poolings = ("lasttoken",)

    # A bare export's limits are the architecture's, which are often beyond what it was trained on.
    tokens = own.get("max_seq_length") or min(
        _settings(model, "tokenizer_config.json").get("model_max_length") or USUAL_TOKENS,
        MOST_TOKENS if modules else USUAL_TOKENS,
    )
    if (positions := network.get("max_position_embeddings") or 0) > 0:
        tokens = min(tokens, positions)
    return Usage(
        poolings=poolings,
        tokens=int(min(tokens, MOST_TOKENS)),
        prompt=prompt,
        lower_case=bool(own.get("do_lower_case")),
        width=general.get("truncate_dim"),
        other_modules=tuple(others),
    )


def _poolings(settings: dict[str, Any]) -> tuple[str, ...]:
    if named := settings.get("pooling_mode"):
        return (named,) if isinstance(named, str) else tuple(named)
    flags = (key for key, is_on in settings.items() if is_on and key.startswith("pooling_mode_"))
    names = {_OLD_SPELLINGS.get(n := flag.removeprefix("pooling_mode_"), n) for flag in flags}
    return (*(name for name in POOLINGS if name in names), *names.difference(POOLINGS))


def _settings(model: Checkpoint, file: str, expected: type = dict) -> Any:
    return read_json(model.folder / file, expected) if file in model.files else expected()
