"""Search spaces: what a method declares, and the points that a study may try."""

import contextlib
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Literal

from dasuite.text import find_name, unknown

Value = int | float | str
Point = dict[str, Value]
# How a point spells these, for a user's own estimator.
WORDS = {"true": True, "false": False, "none": None}


@dataclass(frozen=True)
class Choice:
    options: tuple[Value, ...]

    @property
    def size(self) -> float:
        return len(self.options)

    def __iter__(self) -> Iterator[Value]:
        return iter(self.options)

    def up_to(self, limit: int) -> "Choice":
        return Choice(tuple(value for value in self.options if float(value) <= limit))


@dataclass(frozen=True)
class Range:
    """Both ends included. It holds whole numbers where `low` is an int."""

    low: int | float
    high: int | float
    step: int | float | None = None
    log: bool = False

    @property
    def stride(self) -> int | float | None:
        return self.step or (1 if isinstance(self.low, int) else None)

    @property
    def size(self) -> float:
        if self.stride is None:
            return math.inf
        return max(0, math.floor((self.high - self.low) / self.stride + 1e-9) + 1)

    def at(self, index: int) -> int | float:
        assert self.stride is not None
        value = self.low + index * self.stride
        return value if isinstance(value, int) else float(f"{value:.12g}")

    def __iter__(self) -> Iterator[Value]:
        return (self.at(index) for index in range(int(self.size)))

    def __contains__(self, value: Any) -> bool:
        if not self.low <= value <= self.high:
            return False
        return self.stride is None or value == self.at(round((value - self.low) / self.stride))

    def up_to(self, limit: int) -> "Range":
        return Range(self.low, min(self.high, limit), self.step, self.log)


Values = Choice | Range


def fixed(value: Value) -> Choice:
    return Choice((value,))


@dataclass(frozen=True)
class Parameter:
    """One setting of a method.

    Of `kind` object, it takes numbers and names as they come.
    `simpler` says which end wins a tie. `when` names another parameter and the values of it under
    which this one applies. Trials that agree on every parameter that `shapes_features` share their
    alignment and their t-SNE. `argument` is the estimator's name for it, where that differs.
    `hint` follows the refusal of an unknown option.
    """

    name: str
    kind: type
    default: Values
    bounds: tuple[float, float] = (-math.inf, math.inf)
    options: tuple[str, ...] = ()
    simpler: Literal["low", "high"] = "low"
    when: tuple[str, tuple[str, ...]] | None = None
    shapes_features: bool = True
    argument: str | None = None
    hint: str = ""

    def value(self, given: Any) -> Value:
        """`given` as this parameter's type, or a ValueError that says what was expected."""
        if self.kind is str:
            if (option := find_name(str(given), self.options)) is None:
                raise ValueError(unknown(self.name, str(given), self.options) + self.hint)
            return option
        if self.kind is object:
            return self._as_given(given)
        number = self._number(given)
        low, high = self.bounds
        if not low <= number <= high:
            limits = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
            raise ValueError(f"{self.name} must be {limits}, got {given}.")
        return number

    def values(self, given: Any) -> Values:
        """A fixed value, a list of choices or a range, as a sweep file gives them."""
        if isinstance(given, Mapping):
            return self._range({str(key).lower(): value for key, value in given.items()})
        if isinstance(given, range) and given:  # it may be too long to list
            low, high = sorted((given[0], given[-1]))
            return self._range({"low": low, "high": high, "step": abs(given.step)})
        listed = given if isinstance(given, list | tuple | range) else [given]
        if not listed:
            raise ValueError(f"{self.name} has no choices.")
        return Choice(tuple(dict.fromkeys(self.value(item) for item in listed)))

    def applies(self, point: Mapping[str, Value]) -> bool:
        return self.when is None or point.get(self.when[0]) in self.when[1]

    def _as_given(self, given: Any) -> Value:
        if not isinstance(given, str | Real | None):
            raise ValueError(
                f"{self.name} takes numbers, names, true, false or none; got {given!r}."
            )
        text = str(given)
        with contextlib.suppress(ValueError):
            if math.isfinite(float(text)):
                return int(text) if text.lstrip("+-").isdigit() else float(text)
        return text.lower() if text.lower() in WORDS else text

    def _number(self, given: Any) -> int | float:
        try:
            number = float(str(given))
        except ValueError:
            number = math.nan
        if not math.isfinite(number) or (self.kind is int and not number.is_integer()):
            expected = "a whole number" if self.kind is int else "a number"
            raise ValueError(f"{self.name} must be {expected}, got {given!r}.")
        return self.kind(number)

    def _range(self, given: dict[str, Any]) -> Values:
        keys = ("low", "high", "step", "log")
        if self.kind is object:
            ends = [self.value(given[key]) for key in keys[:3] if key in given]
            kind = int if all(isinstance(end, int) for end in ends) else float
            return replace(self, kind=kind)._range(given)
        if self.kind is str:
            raise ValueError(f"{self.name} takes one name or a list of names, not a range.")
        for key in given.keys() - keys:
            raise ValueError(unknown("key", key, keys))
        if "low" not in given or "high" not in given:
            raise ValueError("a range needs both `low` and `high`.")
        low, high = (self.kind(self.value(given[end])) for end in ("low", "high"))
        step = self._number(given["step"]) if "step" in given else None
        log = str(given.get("log", False)).lower()
        if log not in ("true", "yes", "false", "no"):
            raise ValueError(f"`log` must be true or false, got {given['log']!r}.")
        span = Range(low, high, step, log in ("true", "yes"))
        if low > high:
            raise ValueError(f"`low` ({low}) is above `high` ({high}).")
        if step is not None and (span.log or step <= 0):
            raise ValueError("`step` must be above 0, and cannot go with `log`.")
        if span.log and low <= 0:
            raise ValueError("a `log` range must start above 0.")
        return fixed(low) if low == high else span


@dataclass(frozen=True)
class Space:
    """The points of one study: a product of `values`, or the listed `members` of an ensemble."""

    parameters: Sequence[Parameter]
    values: Mapping[str, Values]
    members: Sequence[Point] = field(default=())

    @property
    def searched(self) -> list[str]:
        return [name for name, values in self.values.items() if values.size > 1]

    @property
    def settled(self) -> Point:
        return {name: next(iter(v)) for name, v in self.values.items() if v.size == 1}

    @property
    def size(self) -> float:
        if self.members:
            return len(self.members)
        return sum(math.prod(v.size for v in branch.values()) for branch in self._branches())

    def __iter__(self) -> Iterator[Point]:
        if self.members:
            yield from self.members
            return
        for branch in self._branches():
            for combination in itertools.product(*branch.values()):
                yield dict(zip(branch, combination, strict=True))

    def __contains__(self, point: Point) -> bool:
        if self.members:
            return point in self.members
        return all(name in self.values and point[name] in self.values[name] for name in point)

    def applicable(self) -> "Space":
        """Without the parameters that no point uses, such as `C` where the classifier is kNN."""
        used = {name for branch in self._branches() for name in branch}
        kept = [parameter for parameter in self.parameters if parameter.name in used]
        return Space(kept, {parameter.name: self.values[parameter.name] for parameter in kept})

    def complexity(self, point: Point) -> tuple[tuple[float, str], ...]:
        """A sort key that puts the simpler model first."""

        def rank(parameter: Parameter) -> tuple[float, str]:
            value = point.get(parameter.name, 0)
            if isinstance(value, str):
                return (parameter.options.index(value) if parameter.options else math.inf), value
            return (value if parameter.simpler == "low" else -value), ""

        return tuple(rank(parameter) for parameter in self.parameters)

    def feature_settings(self, point: Point) -> tuple[Value | None, ...]:
        return tuple(point.get(p.name) for p in self.parameters if p.shapes_features)

    def _branches(self) -> Iterator[dict[str, Values]]:
        """Plain products, one for each setting of the parameters that others depend on."""
        switches = list(dict.fromkeys(p.when[0] for p in self.parameters if p.when))
        for setting in itertools.product(*(self.values[name] for name in switches)):
            chosen = dict(zip(switches, setting, strict=True))
            yield {
                p.name: fixed(chosen[p.name]) if p.name in chosen else self.values[p.name]
                for p in self.parameters
                if p.applies(chosen)
            }
