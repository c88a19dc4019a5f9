"""A neural network as a classifier, and the step that picks out what it reads."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from dasuite.cache import cached, derive_key
from dasuite.domain import Domain
from dasuite.networks.architecture import VIEW_OF, Architecture, Training
from dasuite.networks.feeds import Feed
from dasuite.networks.frames import LAYOUTS, Framed
from dasuite.networks.sparse_layer import CODED_WIDTH, learn_dictionary
from dasuite.steps.base import Step


def frame_views(encoders: tuple[str, ...]) -> list[str]:
    """The views whose frames these encoders read."""
    return [view for view in LAYOUTS if view in map(VIEW_OF.get, encoders)]


@dataclass(eq=False)
class EncoderInputs(Step):
    """Keep the columns of each dense encoder's view, and the frames of each convolutional one's."""

    encoders: tuple[str, ...]

    def transform(self, domain: Domain) -> Any:
        rows = _as_framed(domain.X)
        if not (views := frame_views(self.encoders)):
            return rows.vectors
        is_dense = [encoder not in VIEW_OF for encoder in self.encoders]
        vectors = rows.vectors[:, np.repeat(is_dense, list(domain.views.values()))]
        return Framed(vectors, {view: rows.frames[view] for view in views})


@dataclass(eq=False)
class NetworkClassifier(Step):
    """Train a network. `architecture.inputs` holds the number of columns of each view."""

    architecture: Architecture
    training: Training

    reads_labels = True

    def fit(self, source: Domain, target: Domain) -> Self:
        self.classes_ = np.unique(source.labels)
        # Without an adversary the target is not read, so the baseline can be this very network.
        target_key = target.key if self.training.lam else "unread"
        key = derive_key(self.architecture, self.training, source.labels_key, target_key)
        trained = cached(key, lambda: self._train(source, target))
        self.dictionary_, self.weights_, self.curves_ = trained
        return self

    def transform(self, domain: Domain) -> np.ndarray:
        return self._infer(domain)[0]

    def predict_proba(self, domain: Domain) -> np.ndarray:
        return self._infer(domain)[1]

    def curves(self) -> np.ndarray:
        return self.curves_

    def feed(self, dictionary: np.ndarray) -> Feed:
        """The batch builder, with the architecture completed by the classes and frame widths."""
        per_frame = {encoder: LAYOUTS[view].width for encoder, view in VIEW_OF.items()}
        per_frame["scnn"] = CODED_WIDTH
        inputs = tuple(map(per_frame.get, self.architecture.encoders, self.architecture.inputs))
        architecture = replace(self.architecture, inputs=inputs, classes=len(self.classes_))
        return Feed(architecture, dictionary)

    def _train(self, source: Domain, target: Domain) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        from dasuite.networks.neural.training import train

        X_source, X_target = _as_framed(source.X), _as_framed(target.X)
        rng = np.random.default_rng(self.training.seed)
        is_sparse = "scnn" in self.architecture.encoders
        dictionary = learn_dictionary(X_source, rng) if is_sparse else np.empty(0)
        feed = self.feed(dictionary)
        return dictionary, *train(feed, self.training, X_source, source.labels, X_target)

    def _infer(self, domain: Domain) -> tuple[np.ndarray, np.ndarray]:
        from dasuite.networks.neural.graph import infer

        return infer(self.feed(self.dictionary_), self.weights_, _as_framed(domain.X))


def _as_framed(X: np.ndarray | Framed) -> Framed:
    return X if isinstance(X, Framed) else Framed(X, {})
