"""A method's parameters: what values each takes, and how a sweep file's text becomes a search."""

import contextlib
import json
import math
import warnings
from collections.abc import Mapping
from numbers import Real
from typing import Annotated, Any, Literal

from optuna import distributions
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainSerializer

from dasuite.text import find_name, unknown

Value = int | float | str
Params = dict[str, Value]
# How a trial's parameters spell these, for a user's own estimator.
WORDS = {"true": True, "false": False, "none": None}


def _read_distribution(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    written = json.loads(given)
    if written["name"] == FloatDistribution.__name__:  # Optuna would drop the last step of 1/7.
        return span(**written["attributes"])
    return distributions.json_to_distribution(given)


Distribution = Annotated[
    CategoricalDistribution | IntDistribution | FloatDistribution,
    BeforeValidator(_read_distribution),
    PlainSerializer(distributions.distribution_to_json),
]


class Parameter(BaseModel):
    """One setting of a method, declared as `dim: Annotated[int, Parameter(...)] = 2`.

    Parameters
    ----------
    search : Optuna distribution, optional
        What a sweep tries where its file is silent. By default, the field's default alone.
    bounds : tuple of two numbers
        The smallest and the largest value that a number may have.
    options : tuple of str
        The values that a name may have, simplest first.
    simpler : {"low", "high"}
        Which end of the range wins a tie between trials.
    when : tuple of a name and its options, optional
        The parameter applies only where that other one has one of those options.
    shapes_features : bool
        False for a parameter of the classifier alone. Trials that differ only in such parameters
        run together, and share their t-SNE.
    name : str
        Its name in sweep files, by default the field's.
    hint : str
        Follows the refusal of an unknown option.
    kind : {"int", "float", "str", "any"}
        Taken from the field's type.
    """

    model_config = ConfigDict(frozen=True, arbitrary_types_allowed=True, ser_json_inf_nan="strings")

    search: Distribution | None = None
    bounds: tuple[float, float] = (-math.inf, math.inf)
    options: tuple[str, ...] = ()
    simpler: Literal["low", "high"] = "low"
    when: tuple[str, tuple[str, ...]] | None = None
    shapes_features: bool = True
    name: str = ""
    hint: str = ""
    kind: str = "any"

    def replace(self, **changes: Any) -> "Parameter":
        return self.model_copy(update=changes)

    def applies(self, params: Mapping[str, Value]) -> bool:
        return self.when is None or params.get(self.when[0]) in self.when[1]

    def parse_value(self, given: Any) -> Value:
        """`given` as this parameter's type, or a ValueError that says what was expected."""
        if self.kind == "str":
            if (option := find_name(str(given), self.options)) is None:
                raise ValueError(unknown(self.name, str(given), self.options) + self.hint)
            return option
        if self.kind == "any":
            return self._parse_any(given)
        number, (low, high) = self._parse_number(given), self.bounds
        if not low <= number <= high:
            limits = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
            raise ValueError(f"{self.name} must be {limits}, got {given}.")
        return number

    def parse_search(self, given: Any) -> Distribution:
        """A fixed value, a list of choices or a range, as a sweep file gives them."""
        if isinstance(given, Mapping):
            return self._parse_range({str(key).lower(): value for key, value in given.items()})
        listed = given if isinstance(given, list | tuple) else [given]
        if not listed:
            raise ValueError(f"{self.name} has no choices.")
        values = [self.parse_value(value) for value in listed]
        if len(set(values)) < len({repr(value) for value in values}):
            raise ValueError(
                f"{self.name} lists a number both as whole and as decimal, as in 1 and 1.0. "
                "Optuna takes those for one value, so give each a study of its own."
            )
        return choice(*values)

    def _parse_any(self, given: Any) -> Value:
        if not isinstance(given, str | Real | None):
            raise ValueError(
                f"{self.name} takes numbers, names, true, false or none; got {given!r}."
            )
        text = str(given)
        with contextlib.suppress(ValueError):
            if math.isfinite(float(text)):
                return int(text) if text.lstrip("+-").isdigit() else float(text)
        return text.lower() if text.lower() in WORDS else text

    def _parse_number(self, given: Any) -> int | float:
        number = math.nan
        with contextlib.suppress(ValueError):
            number = float(str(given))
        if not math.isfinite(number) or (self.kind == "int" and not number.is_integer()):
            expected = "a whole number" if self.kind == "int" else "a number"
            raise ValueError(f"{self.name} must be {expected}, got {given!r}.")
        return int(number) if self.kind == "int" else number

    def _parse_range(self, given: dict[str, Any]) -> Distribution:
        keys = ("low", "high", "step", "log")
        if self.kind == "any":
            is_whole = all(type(self._parse_any(given[k])) is int for k in keys[:3] if k in given)
            return self.replace(kind="int" if is_whole else "float")._parse_range(given)
        if self.kind == "str":
            raise ValueError(f"{self.name} takes one name or a list of names, not a range.")
        for key in given.keys() - keys:
            raise ValueError(unknown("key", key, keys))
        if "low" not in given or "high" not in given:
            raise ValueError("a range needs both `low` and `high`.")
        low, high = (self._parse_number(self.parse_value(given[end])) for end in keys[:2])
        step = self._parse_number(given["step"]) if "step" in given else None
        log = {"true": True, "yes": True, "false": False, "no": False}.get(
            str(given.get("log", False)).lower()
        )
        if log is None:
            raise ValueError(f"`log` must be true or false, got {given['log']!r}.")
        if low > high:
            raise ValueError(f"`low` ({low}) is above `high` ({high}).")
        if step is not None and (log or step <= 0):
            raise ValueError("`step` must be above 0, and cannot go with `log`.")
        if log and low <= 0:
            raise ValueError("a `log` range must start above 0.")
        return span(low, high, step, log)


def choice(*values: Value) -> CategoricalDistribution:
    return CategoricalDistribution(tuple(dict.fromkeys(values)))


def span(low: float, high: float, step: float | None = None, log: bool = False) -> Distribution:
    """A range with both ends included. It holds whole numbers where `low` is an int."""
    if low == high:
        return choice(low)
    # Optuna lowers `high` to the last step, and warns of it.
    with warnings.catch_warnings(action="ignore"):
        if isinstance(low, int):
            return IntDistribution(low, int(high), log, int(step or 1))
        return FloatDistribution(low, high + 1e-9 * (step or 0), log, step)
