"""Estimators, which know arrays and nothing else."""

from dasuite.methods.base import Method
from dasuite.methods.dann import DANN
from dasuite.methods.knn import Unaligned
from dasuite.methods.late_fusion import LateFusion
from dasuite.methods.sa import SubspaceAlignment

METHODS: dict[str, type[Method]] = {
    "sa": SubspaceAlignment,
    "knn": Unaligned,
    "dann": DANN,
}

__all__ = ["DANN", "METHODS", "LateFusion", "Method", "SubspaceAlignment", "Unaligned"]
