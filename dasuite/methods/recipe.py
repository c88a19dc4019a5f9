"""From a study's method and view, and a point of its space, to an estimator."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from dasuite.methods import METHODS, LateFusion, Method
from dasuite.methods.base import Sizes
from dasuite.methods.foreign import Foreign, Registered
from dasuite.space import Parameter, Space, Value


@dataclass(frozen=True)
class Recipe:
    """`modalities` gives each one's number of columns.

    Under late fusion each modality has its own numeric parameters, such as `audio.dim`.
    """

    method: str
    modalities: Mapping[str, int]
    late: bool
    seed: int
    foreign: Registered | None = None

    @property
    def estimator(self) -> type[Method]:
        return Foreign if self.foreign else METHODS[self.method]

    @property
    def parameters(self) -> list[Parameter]:
        if self.foreign:
            return self.foreign.parameters
        declared = self.estimator.parameters_for(self.modalities)
        if not self.late:
            return declared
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

    def framed_views(self, space: Space) -> list[str]:
        """The views whose frames some point of the space reads."""
        encoders = [name for name in space.values if name.endswith(".encoder")]
        points = [{}, *({name: option} for name in encoders for option in space.values[name])]
        return sorted({view for point in points for view in self.build(point).views})

    def build(self, point: Mapping[str, Value]) -> Method:
        if self.foreign:
            return self.foreign.at(point, self.seed)
        if not self.late:
            return self.estimator.at(point, self.modalities, self.seed)
        members = [
            self.estimator.at(
                {key.removeprefix(f"{name}."): value for key, value in point.items()},
                {name: width},
                self.seed,
            )
            for name, width in self.modalities.items()
        ]
        return LateFusion(members, tuple(self.modalities.values()))
