"""The settings that turn recordings into clip features."""

import json
from typing import Any, Literal

from pydantic import Field, field_validator

from dasuite.config.base import Model

Calculators = dict[str, list[dict[str, Any]] | None]
TEXT_MODEL = "Xenova/all-MiniLM-L6-v2"


class Extraction(Model):
    """`calculators` maps tsfresh calculators or presets to their arguments; None is our twelve."""

    calculators: Calculators | None = None
    face_rate: float = Field(default=10.0, ge=1, le=240)
    tracker: Literal["auto", "openface", "mediapipe"] = "auto"
    text_model: str = Field(default=TEXT_MODEL, min_length=1)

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

    def summary(self) -> str:
        """The settings that differ from the defaults, as JSON. Features name their own tracker."""
        changed = self.model_dump(exclude_defaults=True, exclude={"tracker"})
        return json.dumps(changed, sort_keys=True)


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
