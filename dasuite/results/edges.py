"""Saying when a pick lies at the edge of the range that was searched."""

from collections.abc import Iterator, Sequence

from optuna.distributions import CategoricalDistribution

from dasuite.parameters import Distribution
from dasuite.records import Study, Trial
from dasuite.space import count_values, snap

_NEAR = 0.05  # A continuous search never lands on an end, so this share of its range counts as one.


def edge_notices(study: Study, members: Sequence[Trial]) -> Iterator[str]:
    """One for each number that all of a pick's trials have at an end that could be moved."""
    for parameter in [] if study.space.members else study.space.parameters:
        name, search = parameter.name, parameter.search
        # Of two values, either is at an edge.
        if search is None or count_values(search) < 3 or not (ends := _ends(search)):
            continue
        values = [member.params.get(name) for member in members]
        is_cut_by_data = any(f": {name} above " in notice for notice in study.notices)
        bounds = parameter.bounds[0], ends[1] if is_cut_by_data else parameter.bounds[1]
        for side, end, bound in zip(("lower", "upper"), ends, bounds, strict=True):
            if end != bound and all(_is_at(end, value, search) for value in values):
                yield (
                    f"The pick's {name} lies at the {side} edge of its range, {ends[0]:g} to "
                    f"{ends[1]:g}. A wider range may do better."
                )


def _ends(search: Distribution) -> tuple[float, float] | None:
    if not isinstance(search, CategoricalDistribution):
        return float(snap(search, search.low)), float(snap(search, search.high))
    numbers = [value for value in search.choices if isinstance(value, int | float)]
    return (min(numbers), max(numbers)) if len(numbers) == len(search.choices) else None


def _is_at(end: float, value: object, search: Distribution) -> bool:
    if isinstance(search, CategoricalDistribution) or search.step or not isinstance(value, float):
        return value == end
    if search.log:
        return max(value / end, end / value) <= (search.high / search.low) ** _NEAR
    return abs(value - end) <= _NEAR * (search.high - search.low)
