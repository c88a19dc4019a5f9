"""The settings of a network and its training. Planning uses them without loading TensorFlow."""

from dataclasses import dataclass

FUSIONS = ("concat", "hadamard", "attention")
OPTIMIZERS = ("adam", "sgd", "rmsprop")
CLASS_WEIGHTS = ("balanced", "none")
SCHEDULES = ("constant", "rising")
# Each convolutional encoder, and the view whose frames it reads.
VIEW_OF = {"conv1d": "mel", "dscnn": "mel", "dscnn-net": "mel", "scnn": "face", "ghost": "face"}


@dataclass(frozen=True)
class Architecture:
    """The settings that shape the TensorFlow graph. Each architecture is traced once.

    Each modality has an encoder and a number of `inputs`, which are a clip's values or a frame's.
    """

    encoders: tuple[str, ...]
    inputs: tuple[int, ...]
    feature_dim: int
    dropout: float
    max_input_dropout: float
    label_smoothing: float
    optimizer: str
    gradient_norm: float
    classes: int = 0
    # These defaults switch off the parts that only some networks have.
    fusion: str = "concat"
    heads: int = 0
    width: float = 1.0
    adversaries: bool = False
    sparsity: float = 0.0
    cosine: float = 0.0


@dataclass(frozen=True)
class Training:
    """The settings that can change between fits without tracing the graph again."""

    epochs: int
    batch_size: int
    learning_rate: float
    seed: int
    lam: float = 0.0
    schedule: str = "constant"
    class_weighting: str = "none"
    averaging: float = 0.0
