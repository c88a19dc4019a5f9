"""The method `self-training`."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Self

from dasuite.methods.base import SCALINGS, Method
from dasuite.parameters import Parameter, Params, choice
from dasuite.steps import Pipeline
from dasuite.steps.kernel_features import KernelFeatures
from dasuite.steps.magnitudes import RootOfMagnitudes
from dasuite.steps.self_training import SelfTrainedRidge

_ALPHA = Parameter(
    search=choice(0.3, 1.0, 3.0), bounds=(1e-6, 1e6), simpler="high", shapes_features=False
)
_SCALE = Parameter(search=choice("per-domain", "centre"), options=SCALINGS)


@dataclass(kw_only=True, eq=False, repr=False)
class SelfTraining(Method):
    """Kernel ridge regression that learns from its own predictions on the target.

    After a fit on the source, the target's rows join it with soft labels, and it is fitted again.
    Each row's next label comes from the fit that leaves the row out. Classes weigh equally, and the
    target's class shares are left free. Time and memory grow about in step with the rows.

    Parameters
    ----------
    alpha : float
        The ridge's penalty.
    rounds : int
        How often the target is labelled anew. 0 fits on the source alone.
    gamma : float
        The inverse width of the Gaussian kernel, which is added to a linear one.
    scale : str
        As for `Method`.
    random_state : int
        Fixes the rows on which the kernel is approximated.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of `predict_proba`'s columns.

    References
    ----------
    Long et al., "Transfer feature learning with joint distribution adaptation", ICCV 2013.

    Wang et al., "Visual domain adaptation with manifold embedded distribution alignment", ACM
    Multimedia 2018.
    """

    alpha: Annotated[float, _ALPHA] = 1.0
    rounds: Annotated[int, Parameter(bounds=(0, 1000), shapes_features=False)] = 10
    gamma: Annotated[float, Parameter(bounds=(0, 1000))] = 0.5
    scale: Annotated[str, _SCALE] = "per-domain"
    random_state: int = 0

    fuses_late = True

    def pipeline(self, views: Mapping[str, int]) -> Pipeline:
        kernel = KernelFeatures(self.gamma, self.random_state)
        classifier = SelfTrainedRidge(self.alpha, self.rounds)
        return Pipeline([RootOfMagnitudes(), *self.scaled(kernel), classifier])

    def baseline(self, views: Mapping[str, int]) -> Pipeline:
        return replace(self, rounds=0, scale="per-domain").pipeline(views)

    def with_params(self, params: Params, views: Collection[str], seed: int) -> Self:
        return replace(super().with_params(params, views, seed), random_state=seed)
