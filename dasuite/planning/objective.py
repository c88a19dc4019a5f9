"""A trial as a pure function of its parameters. The target's labels are not here."""

from dataclasses import dataclass
from functools import partial

from dasuite.domain import Domain
from dasuite.methods import Method
from dasuite.parameters import Params
from dasuite.protocols.base import Evaluation, Metrics, Protocol
from dasuite.records import Study
from dasuite.space import Sizes
from dasuite.steps import Average
from dasuite.steps.base import State
from dasuite.workers import Shared


@dataclass(frozen=True)
class Objective:
    """All that a worker needs to fit a study's trials. `domains` holds the source and target."""

    study: Study
    method: Method
    protocol: Protocol
    domains: Shared[tuple[Domain, Domain]]

    def evaluate(self, params: Params) -> Evaluation:
        return self.protocol.evaluate(self._method(params), *self.domains.get())

    def circular(self, params: Params) -> Metrics:
        return self.protocol.circular(partial(self._method_for_sizes, params), *self.domains.get())

    def fit_members(self, members: list[Params]) -> State:
        """What an exported model stores."""
        pipelines = [self._method(params).pipeline(self.study.views) for params in members]
        return Average(pipelines).fit(*self.domains.get()).state()

    def _method(self, params: Params) -> Method:
        return self.method.with_params(params, self.study.views, self.study.seed)

    def _method_for_sizes(self, params: Params, sizes: Sizes) -> Method:
        limits = self.method.limits(sizes, self.study.views)
        lowered = {name: min(int(params[name]), limits[name][0]) for name in limits.keys() & params}
        return self._method(params | lowered)
