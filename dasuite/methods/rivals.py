"""The three networks that the bimodal DANN's publication compares it with.

None of them adapts. Scaling the target by itself would be adaptation, so the source scales both.
"""

from dataclasses import dataclass

from dasuite.methods.base import Scaling
from dasuite.methods.network import LossWeight, Network, Width, presets_with


@dataclass(kw_only=True, eq=False, repr=False)
class DNN(Network):
    """Two dense layers, on sentence embeddings or any other vectors: the method `dnn`.

    Its parameters are those of `Network`, and `scale` is by default `source`.
    """

    scale: Scaling = "source"

    default_view = "text"
    presets = presets_with()


@dataclass(kw_only=True, eq=False, repr=False)
class DSCNNNet(DNN):
    """A residual, depthwise-separable network on `mel` frames: the method `dscnn-net`.

    `X` must be a `Framed`.

    Parameters
    ----------
    width : float
        Multiplies the convolutions' channels. The other parameters are those of `DNN`.
    """

    width: Width = 0.125

    default_view, encoder = "mel", "dscnn-net"
    presets = presets_with(width=1.0)


@dataclass(kw_only=True, eq=False, repr=False)
class GhostNet(DNN):
    """Ghost bottlenecks on face crops: the method `ghostnet`. `X` must be a `Framed`.

    Parameters
    ----------
    width : float
        Multiplies the convolutions' channels.
    cosine : float
        The weight of a loss that draws each class together and pushes classes apart. The other
        parameters are those of `DNN`.

    References
    ----------
    Han et al., "GhostNet: more features from cheap operations", CVPR 2020.
    """

    width: Width = 0.25
    cosine: LossWeight = 0.1

    default_view, encoder = "face", "ghost"
    presets = presets_with(width=1.0)
