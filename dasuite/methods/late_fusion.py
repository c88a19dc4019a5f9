"""Late fusion: one model a view, with their probabilities averaged."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from dasuite.methods.base import Method
from dasuite.parameters import Parameter, Params
from dasuite.space import Limits, Sizes
from dasuite.steps import Average, Pipeline
from dasuite.steps.select_view import SelectView


@dataclass(init=False, eq=False, repr=False)
class LateFusion(Method):
    """Fit a model on each modality's columns, and average their probabilities.

    In a sweep, each modality has numeric parameters of its own, such as `audio.dim`.

    Parameters
    ----------
    members : sequence of Method
        One for each modality. Each scales its own columns.
    modalities : sequence of int
        Each modality's number of columns, from left to right.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of `predict_proba`'s columns.

    References
    ----------
    Mathur and Matarić, "Unsupervised audio-visual subspace alignment for high-stakes deception
    detection", ICASSP 2021. The average stands for their majority vote of two.
    """

    fuses_late = True

    def __init__(self, members: Sequence[Method], modalities: Sequence[int] | None) -> None:
        self.members = members
        self.modalities = modalities

    @property
    def revision(self) -> str:
        return self.members[0].revision

    def pipeline(self, views: Mapping[str, int]) -> Average:
        return self._average([member.pipeline for member in self.members], views)

    def baseline(self, views: Mapping[str, int]) -> Average:
        return self._average([member.baseline for member in self.members], views)

    def parameters(self, views: Collection[str]) -> list[Parameter]:
        declared = self.members[0].parameters(views)
        numeric = [p for p in declared if p.kind != "str"]
        by_view = [p.replace(name=f"{view}.{p.name}") for view in views for p in numeric]
        return by_view + [p for p in declared if p.kind == "str"]

    def with_params(self, params: Params, views: Collection[str], seed: int) -> Self:
        members = []
        for member, view in zip(self.members, views, strict=True):
            unprefixed = {name.removeprefix(f"{view}."): value for name, value in params.items()}
            members.append(member.with_params(unprefixed, [view], seed))
        return type(self)(members, self.modalities)

    def limits(self, sizes: Sizes, views: Mapping[str, int]) -> Limits:
        return {
            f"{view}.{name}": limit
            for member, (view, width) in zip(self.members, views.items(), strict=True)
            for name, limit in member.limits(sizes, {view: width}).items()
        }

    def _checked(self) -> Self:
        return type(self)([member._checked() for member in self.members], self.modalities)

    def _average(self, builders: list[Callable[..., Any]], views: Mapping[str, int]) -> Average:
        pipelines = []
        for index, (build, view) in enumerate(zip(builders, views, strict=True)):
            pipeline = build({view: views[view]})
            pipelines.append(Pipeline([SelectView(index), *pipeline.steps], pipeline.transductive))
        return Average(pipelines)


def fused(method: Method, fusion: str | None, n_views: int) -> Method:
    """The method as a study with this `fusion` uses it."""
    return LateFusion([method] * n_views, None) if fusion == "late" else method
