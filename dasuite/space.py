"""A study's search space: an Optuna distribution for each parameter."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple, Self

from optuna.distributions import CategoricalDistribution
from pydantic import BaseModel, ConfigDict

from dasuite.parameters import Distribution, Parameter, Params, Value, choice, span

# The largest value that the data support for a parameter, and why.
Limits = dict[str, tuple[int, str]]


class Sizes(NamedTuple):
    """The fewest rows that a fit is given: to align, as source and as target, and to train on."""

    source: int
    target: int
    training: int


def count_values(distribution: Distribution) -> float:
    if isinstance(distribution, CategoricalDistribution):
        return len(distribution.choices)
    if distribution.step is None:
        return math.inf
    return round((distribution.high - distribution.low) / distribution.step) + 1


def list_values(distribution: Distribution) -> Iterator[Value]:
    if isinstance(distribution, CategoricalDistribution):
        return iter(distribution.choices)  # type: ignore[arg-type]
    low, step = distribution.low, distribution.step or 0
    return (snap(distribution, low + step * n) for n in range(int(count_values(distribution))))


def snap(distribution: Distribution, value: Value) -> Value:
    """The nearest step of a range, without the noise in 0.30000000000000004."""
    if isinstance(distribution, CategoricalDistribution) or distribution.step is None:
        return value
    steps = round((float(value) - distribution.low) / distribution.step)
    nearest = distribution.low + steps * distribution.step
    return nearest if isinstance(nearest, int) else float(f"{nearest:.12g}")


def _holds(distribution: Distribution, value: Value) -> bool:
    if isinstance(distribution, CategoricalDistribution):
        return value in distribution.choices
    if isinstance(value, str) or value != snap(distribution, value):
        return False
    low, high = (float(snap(distribution, end)) for end in (distribution.low, distribution.high))
    return low <= value <= high


def inside(distribution: Distribution, value: Value) -> Value:
    """The value as Optuna takes it. A rounded step of 1/3 may lie just beyond an end."""
    if isinstance(distribution, CategoricalDistribution) or isinstance(value, str):
        return value
    return min(max(value, distribution.low), distribution.high)


def up_to(distribution: Distribution, limit: int) -> Distribution | None:
    """The values that do not exceed `limit`, if there are any."""
    if isinstance(distribution, CategoricalDistribution):
        kept = [value for value in list_values(distribution) if float(value) <= limit]
        return choice(*kept) if kept else None
    if distribution.low > limit:
        return None
    step = None if distribution.log else distribution.step
    return span(distribution.low, min(distribution.high, limit), step, distribution.log)


class Space(BaseModel):
    """Every combination of the parameters' `search`, or only the listed `members` of an ensemble.

    It is stored with its study, so that results open without the method's code.
    """

    model_config = ConfigDict(frozen=True)

    parameters: list[Parameter]
    members: list[Params] = []

    @cached_property
    def distributions(self) -> dict[str, Distribution]:
        return {p.name: p.search for p in self.parameters if p.search is not None}

    @property
    def searched(self) -> dict[str, Distribution]:
        return {name: d for name, d in self.distributions.items() if count_values(d) > 1}

    @property
    def fixed(self) -> Params:
        single = ((name, d) for name, d in self.distributions.items() if count_values(d) == 1)
        return {name: next(list_values(distribution)) for name, distribution in single}

    @property
    def size(self) -> float:
        sizes = (math.prod(map(count_values, branch.values())) for branch in self._branches())
        return len(self.members) or sum(sizes)

    def grid(self) -> list[Params]:
        return self.members or [
            dict(zip(branch, combination, strict=True))
            for branch in self._branches()
            for combination in itertools.product(*map(list_values, branch.values()))
        ]

    def draw(self, suggest: Callable[[str, Distribution], Value]) -> Params:
        """One trial's parameters. `suggest` is asked for each searched one that applies."""
        drawn = self.fixed
        for parameter in sorted(self.parameters, key=lambda p: p.when is not None):
            name, distribution = parameter.name, self.distributions[parameter.name]
            if name not in drawn and parameter.applies(drawn):
                drawn[name] = snap(distribution, suggest(name, distribution))
        return {p.name: drawn[p.name] for p in self.parameters if p.applies(drawn)}

    def __contains__(self, params: Params) -> bool:
        if self.members:
            return params in self.members
        known = self.distributions
        needed = {p.name for p in self.parameters if p.name in known and p.applies(params)}
        return params.keys() == needed and all(_holds(known[k], v) for k, v in params.items())

    def with_searches(self, searches: Mapping[str, Distribution]) -> Self:
        changed = [p.replace(search=searches.get(p.name, p.search)) for p in self.parameters]
        return type(self)(parameters=changed, members=self.members)

    def applicable(self) -> Self:
        """Without the parameters that no trial uses, such as `C` where the classifier is kNN."""
        used = {name for branch in self._branches() for name in branch}
        return type(self)(parameters=[p for p in self.parameters if p.name in used])

    def complexity(self, params: Params) -> tuple[tuple[float, str], ...]:
        """A sort key that puts the simpler model first."""

        def rank(parameter: Parameter) -> tuple[float, str]:
            value = params.get(parameter.name, 0)
            if isinstance(value, str):
                return (parameter.options.index(value) if parameter.options else math.inf), value
            return (value if parameter.simpler == "low" else -value), ""

        return tuple(map(rank, self.parameters))

    def feature_params(self, params: Params) -> Params:
        """Those that change the features which the classifier sees."""
        shaping = (p.name for p in self.parameters if p.shapes_features)
        return {name: params[name] for name in shaping if name in params}

    def _branches(self) -> Iterator[dict[str, Distribution]]:
        """Plain products, one for each setting of the parameters that others depend on."""
        switches = list(dict.fromkeys(p.when[0] for p in self.parameters if p.when))
        for setting in itertools.product(*(list_values(self.distributions[s]) for s in switches)):
            chosen = dict(zip(switches, setting, strict=True))
            yield {
                p.name: choice(chosen[p.name]) if p.name in chosen else p.search
                for p in self.parameters
                if p.search is not None and p.applies(chosen)
            }
