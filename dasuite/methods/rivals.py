"""The three networks that the DANN's publication compares it with. None of them adapts."""

from dataclasses import dataclass, replace

from dasuite.methods.network import TRAINING, Network, paper, width_parameter
from dasuite.methods.scaling import SCALE
from dasuite.space import Parameter, fixed

# Scaling the target by itself would be adaptation. `scaled/…` shows what that gives.
_PARAMETERS = (*TRAINING, replace(SCALE, default=fixed("source")))


@dataclass(kw_only=True, eq=False, repr=False)
class DNN(Network):
    """`dnn`: two dense layers, on sentence embeddings or any other clip vectors."""

    scale: str = "source"

    view = "text"
    parameters = _PARAMETERS
    presets = paper()


@dataclass(kw_only=True, eq=False, repr=False)
class DSCNNNet(Network):
    """`dscnn-net`: a residual, depthwise-separable network on `mel` frames."""

    scale: str = "source"
    width: float = 0.125

    view, encoder = "mel", "dscnn-net"
    parameters = (*_PARAMETERS, width_parameter(0.125))
    presets = paper(width=1.0)


@dataclass(kw_only=True, eq=False, repr=False)
class GhostNet(Network):
    """`ghostnet`: ghost bottlenecks on face crops. `cosine` weighs its similarity loss."""

    scale: str = "source"
    width: float = 0.25
    cosine: float = 0.1

    view, encoder = "face", "ghost"
    parameters = (
        *_PARAMETERS,
        width_parameter(0.25),
        Parameter("cosine", float, fixed(0.1), bounds=(0, 1000)),
    )
    presets = paper(width=1.0)
