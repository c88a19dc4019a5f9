"""From a study's method and view, and a point of its space, to an estimator."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from dasuite.methods import METHODS, LateFusion, Method
from dasuite.methods.base import Sizes
from dasuite.space import Parameter, Value


@dataclass(frozen=True)
class Recipe:
    """`modalities` gives each one's number of columns.

    Under late fusion each modality has its own numeric parameters, such as `audio.dim`.
    """

    method: str
    modalities: Mapping[str, int]
    late: bool
    seed: int

    @property
    def estimator(self) -> type[Method]:
        return METHODS[self.method]

    @property
    def parameters(self) -> list[Parameter]:
        declared = self.estimator.parameters
        if not self.late:
            return list(declared)
        own = [p for p in declared if p.kind is not str]
        each = [replace(p, name=f"{name}.{p.name}") for name in self.modalities for p in own]
        return each + [p for p in declared if p.kind is str]

    def limits(self, source: int, target: int, training: int) -> dict[str, tuple[int, str]]:
        widths = {f"{name}.": width for name, width in self.modalities.items()}
        return {
            prefix + name: limit
            for prefix, width in (widths if self.late else {"": sum(widths.values())}).items()
            for name, limit in self.estimator.limits(Sizes(source, target, training, width)).items()
        }

    def build(self, point: Mapping[str, Value]) -> Method:
        widths = tuple(self.modalities.values())
        if not self.late:
            return self._one(point, widths)
        members = [
            self._one({key.removeprefix(f"{name}."): v for key, v in point.items()}, (width,))
            for name, width in self.modalities.items()
        ]
        return LateFusion(members, widths)

    def _one(self, point: Mapping[str, Value], widths: tuple[int, ...]) -> Method:
        given = [p for p in self.estimator.parameters if p.name in point]
        arguments: dict[str, Any] = {p.argument or p.name: point[p.name] for p in given}
        context: dict[str, Any] = {"modalities": widths, "random_state": self.seed}
        takes = {field.name for field in fields(self.estimator)}
        return self.estimator(**arguments, **{k: v for k, v in context.items() if k in takes})
