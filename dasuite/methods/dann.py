"""`dann`: a domain-adversarial network (Ganin et al., JMLR 2016), one adversary a modality."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from dasuite.methods.architecture import FUSIONS, SCHEDULES, VIEW_OF
from dasuite.methods.base import Method
from dasuite.methods.network import TRAINING, Network, paper, width_parameter
from dasuite.methods.scaling import SCALE
from dasuite.space import Parameter, Value, fixed

# The encoders that a view of frames may have, simplest first. The last is its default.
_ENCODERS = {"mel": ("dense", "conv1d", "dscnn"), "face": ("dense", "scnn")}
_NEEDS_FRAMES = " A convolutional encoder needs the view `mel` or `face`."
_ONLY_WITH = {"width": {"mel", "face"}, "sparsity": {"face"}}


@dataclass(kw_only=True, eq=False, repr=False)
class DANN(Network):
    """`encoders` names one a modality, and is by default all `dense`. `lam` is `lambda`."""

    encoders: Sequence[str] | None = None
    fusion: str = "attention"
    lam: float = 0.01
    schedule: str = "constant"
    heads: int = 4
    width: float = 0.0625
    sparsity: float = 0.001

    parameters = (
        TRAINING[0],
        Parameter("fusion", str, fixed("attention"), options=FUSIONS),
        Parameter("lambda", float, fixed(0.01), bounds=(0, 1000), argument="lam"),
        Parameter("schedule", str, fixed("constant"), options=SCHEDULES),
        *TRAINING[1:],
        Parameter("heads", int, fixed(4), bounds=(1, 64)),
        width_parameter(0.0625),
        Parameter("sparsity", float, fixed(0.001), bounds=(0, 1000)),
        SCALE,
    )
    presets = paper(
        width=1.0,
        optimizer="sgd",
        learning_rate=0.05,
        gradient_norm=15.0,
        dropout=0.1,
        label_smoothing=0.05,
        schedule="constant",
        **{"lambda": 0.01},
    )

    @classmethod
    def parameters_for(cls, modalities: Collection[str]) -> list[Parameter]:
        encoders = [
            Parameter(f"{view}.encoder", str, fixed(options[-1]), options=options)
            for view, options in _ENCODERS.items()
            if view in modalities
        ] or [Parameter("encoder", str, fixed("dense"), options=("dense",), hint=_NEEDS_FRAMES)]
        given = set(modalities)
        return [p for p in cls.parameters if _ONLY_WITH.get(p.name, given) & given] + encoders

    @classmethod
    def at(cls, point: Mapping[str, Value], modalities: Mapping[str, int], seed: int) -> Self:
        encoders = tuple(str(point.get(f"{name}.encoder", "dense")) for name in modalities)
        return replace(super().at(point, modalities, seed), encoders=encoders or None)

    def unadapted(self) -> Method:
        return replace(self, lam=0.0, scale="per-domain")

    def _encoders(self) -> tuple[str, ...]:
        if unknown := set(self.encoders or ()) - {"dense", *VIEW_OF}:
            raise ValueError(f"encoders must be dense or of {list(VIEW_OF)}, got {unknown}.")
        return tuple(self.encoders or super()._encoders())
