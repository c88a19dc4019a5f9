"""What fixes a network and its training. It needs no TensorFlow, so planning can use it."""

from dataclasses import dataclass

FUSIONS = ("concat", "hadamard", "attention")
OPTIMIZERS = ("adam", "sgd", "rmsprop")
SCHEDULES = ("constant", "rising")
# Each convolutional encoder, and the view whose frames it reads.
VIEW_OF = {"conv1d": "mel", "dscnn": "mel", "dscnn-net": "mel", "scnn": "face", "ghost": "face"}


@dataclass(frozen=True)
class Architecture:
    """All that one traced training loop is made for.

    Each modality has an encoder, and a number of `inputs`: a clip's values, or a frame's.
    """

    encoders: tuple[str, ...]
    inputs: tuple[int, ...]
    feature_dim: int
    dropout: float
    label_smoothing: float
    optimizer: str
    gradient_norm: float
    classes: int = 0
    # A network that lacks one of these parts leaves it off.
    fusion: str = "concat"
    heads: int = 0
    width: float = 1.0
    adversaries: bool = False
    sparsity: float = 0.0
    cosine: float = 0.0


@dataclass(frozen=True)
class Training:
    """What may differ between two runs of one loop."""

    epochs: int
    batch_size: int
    learning_rate: float
    seed: int
    lam: float = 0.0
    schedule: str = "constant"
