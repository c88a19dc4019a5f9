"""`dann`: a domain-adversarial network (Ganin et al., JMLR 2016), one adversary a modality."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from dasuite.methods.architecture import FUSIONS, Architecture
from dasuite.methods.base import Domain, Method
from dasuite.methods.scaling import SCALE
from dasuite.space import Parameter, Range, fixed


@dataclass(kw_only=True, eq=False, repr=False)
class DANN(Method):
    """`modalities` splits the columns between encoders. `lam` is the sweep file's `lambda`."""

    feature_dim: int = 300
    fusion: str = "attention"
    lam: float = 0.01
    epochs: int = 100
    batch_size: int = 32
    learning_rate: float = 0.001
    dropout: float = 0.1
    heads: int = 4
    modalities: Sequence[int] | None = None
    random_state: int = 0

    parameters = (
        Parameter("feature_dim", int, Range(50, 500, 50), bounds=(1, 8192)),
        Parameter("fusion", str, fixed("attention"), options=FUSIONS),
        Parameter("lambda", float, fixed(0.01), bounds=(0, 1000), argument="lam"),
        Parameter("epochs", int, fixed(100), bounds=(1, 100_000)),
        Parameter("batch_size", int, fixed(32), bounds=(1, 65_536)),
        Parameter("learning_rate", float, fixed(0.001), bounds=(1e-9, 1000)),
        Parameter("dropout", float, fixed(0.1), bounds=(0, 0.95), simpler="high"),
        Parameter("heads", int, fixed(4), bounds=(1, 64)),
        SCALE,
    )
    budget = 20
    trials_a_job = 1

    def unadapted(self) -> Method:
        return replace(self, lam=0.0, scale="per-domain")

    def architecture(self) -> Architecture:
        widths = tuple(self.modalities or [self.n_features_in_])
        if sum(widths) != self.n_features_in_:
            raise ValueError(f"modalities add up to {sum(widths)}, not {self.n_features_in_}.")
        classes = len(self.classes_)
        return Architecture(
            widths, classes, self.feature_dim, self.fusion, self.heads, self.dropout
        )

    def _fit(self, source: np.ndarray, y: np.ndarray, target: np.ndarray, held_out: bool) -> None:
        from dasuite.methods.neural.training import train

        self.weights_ = train(
            self.architecture(),
            source,
            y,
            target,
            epochs=self.epochs,
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            lam=self.lam,
            seed=self.random_state,
        )

    def _features(self, scaled: np.ndarray, domain: Domain) -> np.ndarray:
        return self._infer(scaled)[0]

    def _probabilities(self, scaled: np.ndarray, domain: Domain) -> np.ndarray:
        return softmax(self._infer(scaled)[1], axis=1)

    def _infer(self, scaled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        from dasuite.methods.neural.network import infer

        return infer(self.architecture(), self.weights_, scaled)
