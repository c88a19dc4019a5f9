"""The settings that turn recordings into clip features."""

import json
import math
import re
from collections.abc import Collection
from typing import Any, Literal

from pydantic import Field, PositiveInt, field_validator

from dasuite.config.base import Model, OneOrMore
from dasuite.text import unknown

Calculators = dict[str, list[dict[str, Any]] | None]
TEXT_MODEL = "Xenova/all-MiniLM-L6-v2"
TEXT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"

# tsfresh looks these arguments up by name, in NumPy for one, and calls whatever it finds.
_CHOICES = {
    "f_agg": (
        *("mean", "median", "var", "std", "min", "max", "sum", "prod", "ptp", "argmin", "argmax"),
        *("nanmean", "nanmedian", "nanvar", "nanstd", "nanmin", "nanmax", "nansum"),
        *("average", "amin", "amax"),
    ),
    "attr": (
        *("pvalue", "rvalue", "intercept", "slope", "stderr", "intercept_stderr"),
        *("real", "imag", "abs", "angle", "teststat", "usedlag"),
    ),
    "aggtype": ("centroid", "variance", "skew", "kurtosis"),
    "autolag": ("AIC", "BIC", "t-stat", "aic", "bic"),
}
# Most numbers are lags, orders or counts of bins, and time and memory grow with them.
_USUAL_LIMIT = 10_000
_LIMITS = {
    **dict.fromkeys(["value", "min", "max", "t", "threshold", "query"], math.inf),
    **{"number_crossing_m.m": math.inf, "m": 20, "number_cwt_peaks.n": 100},
    **dict.fromkeys(["widths", "k", "r", "dimension", "num_segments", "number_peaks.n"], 1000),
}
_MOST_VALUES = 5000  # tsfresh's comprehensive set, written out, has about 2,000.


class Extraction(Model):
    """The settings under `extraction:`. None stands for the view's default.

    `calculators` maps tsfresh calculators or presets to their arguments. A model's revision is a
    commit on Hugging Face, or the digest of a folder. `legacy` gives the features of format 1: it
    keeps the dead face cues and other people's faces, and ignores most of a text model's settings.
    """

    calculators: Calculators | None = None
    face_rate: float = Field(default=10.0, ge=1, le=240)
    tracker: Literal["auto", "openface", "mediapipe"] = "auto"
    text_model: str = Field(default=TEXT_MODEL, min_length=1)
    text_revision: str | None = None
    speech_model: str | None = Field(default=None, min_length=1)
    speech_layers: OneOrMore[PositiveInt] | None = Field(default=None, min_length=1)
    speech_revision: str | None = None
    legacy: bool = False

    @field_validator("speech_revision", "text_revision")
    @classmethod
    def _fixed_revision(cls, revision: str | None) -> str | None:
        """A branch or a tag could name other weights tomorrow."""
        if revision is not None and not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{24}", revision):
            raise ValueError("must be a whole commit hash, or the digest that dasuite wrote.")
        return revision

    @field_validator("calculators", mode="before")
    @classmethod
    def _one_shape(cls, given: Any) -> Any:
        if given is None:
            return None
        named: dict[str, Any] = {}
        for entry in given if isinstance(given, list | tuple) else [given]:
            named |= entry if isinstance(entry, dict) else {str(entry): None}
        if not named:
            raise ValueError("name at least one calculator.")
        return {
            name: _typed([arguments] if isinstance(arguments, dict) else arguments)
            for name, arguments in named.items()
        }

    @field_validator("calculators")
    @classmethod
    def _safe_arguments(cls, calculators: Calculators | None) -> Calculators | None:
        """Settings also come from tables and models that other people made."""
        count = 0
        for calculator, entries in (calculators or {}).items():
            for entry in entries or ():
                count += 1
                for argument, value in entry.items():
                    is_list = isinstance(value, list) and argument in ("widths", "query")
                    for item in value if is_list else [value]:
                        _check_argument(calculator, argument, item)
                        count += 1
        if count > _MOST_VALUES:
            raise ValueError(f"the calculators exceed the limit of {_MOST_VALUES:,} values.")
        return calculators

    def summary(self, names: Collection[str] | None = None) -> str:
        """Those of these settings, or of all, that differ from the defaults, as JSON.

        The tracker is left out, because features name their own. So is `legacy`, which shows in
        the features' names and in a text model that has no revision.
        """
        include = None if names is None else set(names)
        left_out = {"tracker", "legacy"}
        changed = self.model_dump(include=include, exclude_defaults=True, exclude=left_out)
        return json.dumps(changed, sort_keys=True)

    def agrees_with(self, other: "Extraction", names: Collection[str]) -> bool:
        """Whether these settings give features of the same name the same values under both."""
        # A speech feature names its layer, and the revision names the weights wherever they lie.
        compared = set(names) - {"speech_model", "speech_layers"}
        # Tables of the default text model have not always named its revision.
        if {self.text_revision, other.text_revision} <= {None, TEXT_REVISION}:
            compared.discard("text_revision")
        return self.summary(compared) == other.summary(compared)


def _check_argument(calculator: str, argument: str, value: Any) -> None:
    limit = _LIMITS.get(f"{calculator}.{argument}", _LIMITS.get(argument, _USUAL_LIMIT))
    if value is None:
        return
    if argument in _CHOICES:
        if value not in _CHOICES[argument]:
            cause = unknown(f"`{argument}`", str(value)[:80], _CHOICES[argument])
            raise ValueError(f"{calculator}: {cause}")
    elif argument in ("tau", "chunk_len") and not isinstance(value, int):
        # A series would be cut into millions of pieces by a step that is a tiny fraction.
        raise ValueError(f"{calculator}: `{argument}` must be a whole number; got {value!r:.80}.")
    elif not isinstance(value, int | float) or not abs(value) <= limit:
        bound = f" within the limit of ±{limit:,}" if limit < math.inf else ""
        raise ValueError(f"{calculator}: `{argument}` must be a number{bound}; got {value!r:.80}.")


def _typed(value: Any) -> Any:
    """A sweep file's scalars are text, and tsfresh wants numbers and booleans."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_typed(item) for item in value]
    if not isinstance(value, str):
        return value
    if value.lower() in ("true", "false"):
        return value.lower() == "true"
    try:
        return int(value) if value.lstrip("-").isdigit() else float(value)
    except ValueError:
        return value
