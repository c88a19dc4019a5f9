"""Estimators, which know arrays and nothing else."""

from dasuite.methods.base import Method
from dasuite.methods.coral import CORAL
from dasuite.methods.dann import DANN
from dasuite.methods.frames import Framed
from dasuite.methods.knn import Unaligned
from dasuite.methods.late_fusion import LateFusion
from dasuite.methods.linear_ot import LinearOT
from dasuite.methods.rivals import DNN, DSCNNNet, GhostNet
from dasuite.methods.sa import SubspaceAlignment

METHODS: dict[str, type[Method]] = {
    "sa": SubspaceAlignment,
    "knn": Unaligned,
    "coral": CORAL,
    "linear-ot": LinearOT,
    "dann": DANN,
    "dscnn-net": DSCNNNet,
    "ghostnet": GhostNet,
    "dnn": DNN,
}

__all__ = [
    "CORAL",
    "DANN",
    "DNN",
    "METHODS",
    "DSCNNNet",
    "Framed",
    "GhostNet",
    "LateFusion",
    "LinearOT",
    "Method",
    "SubspaceAlignment",
    "Unaligned",
]
