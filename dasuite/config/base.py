"""What the sweep file's models share."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

T = TypeVar("T")


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


OneOrMore = Annotated[list[T], BeforeValidator(_listed)]


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _tidy_keys(cls, given: Any) -> Any:
        """Keys are read in any case, and a known one with no value is as good as absent."""
        if not isinstance(given, Mapping):
            return given
        tidy = {str(key).strip().lower(): value for key, value in given.items()}
        if len(tidy) < len(given):
            raise ValueError("a key is given twice, in different case.")
        return {k: v for k, v in tidy.items() if v is not None or k not in cls.model_fields}
