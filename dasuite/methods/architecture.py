"""What fixes a network's shape. It needs no TensorFlow, so planning a sweep can use it."""

from dataclasses import dataclass

FUSIONS = ("concat", "hadamard", "attention")


@dataclass(frozen=True)
class Architecture:
    modalities: tuple[int, ...]
    classes: int
    feature_dim: int
    fusion: str
    heads: int
    dropout: float
