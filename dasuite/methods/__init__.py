"""The methods that a sweep file can name. Each is also a scikit-learn classifier."""

from dasuite.methods.aligner import Aligner
from dasuite.methods.base import Method
from dasuite.methods.coral import CORAL
from dasuite.methods.dann import DANN
from dasuite.methods.knn import Unaligned
from dasuite.methods.late_fusion import LateFusion
from dasuite.methods.linear_ot import LinearOT
from dasuite.methods.rivals import DNN, DSCNNNet, GhostNet
from dasuite.methods.sa import SubspaceAlignment
from dasuite.methods.self_training import SelfTraining
from dasuite.networks.frames import Framed
from dasuite.parameters import Parameter

# `dasuite.register` adds to these, for its own process.
METHODS: dict[str, Method] = {
    "sa": SubspaceAlignment(),
    "self-training": SelfTraining(),
    "knn": Unaligned(),
    "coral": CORAL(),
    "linear-ot": LinearOT(),
    "dann": DANN(),
    "dscnn-net": DSCNNNet(),
    "ghostnet": GhostNet(),
    "dnn": DNN(),
}
BUILT_IN = frozenset(METHODS)

__all__ = [
    "CORAL",
    "DANN",
    "DNN",
    "METHODS",
    "Aligner",
    "DSCNNNet",
    "Framed",
    "GhostNet",
    "LateFusion",
    "LinearOT",
    "Method",
    "Parameter",
    "SelfTraining",
    "SubspaceAlignment",
    "Unaligned",
]
