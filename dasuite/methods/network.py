"""What the DANN and its rivals share: encoders by modality, one training loop, and inference."""

import copy
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d

from dasuite.methods.architecture import OPTIMIZERS, VIEW_OF, Architecture, Course
from dasuite.methods.base import Domain, Method
from dasuite.methods.feeds import Feed
from dasuite.methods.frames import LAYOUTS, Framed
from dasuite.methods.scaling import scaling_of
from dasuite.methods.sparse_layer import CODED_WIDTH, learn_dictionary
from dasuite.space import Parameter, Range, Value, fixed

TRAINING = (
    Parameter("feature_dim", int, Range(50, 500, 50), bounds=(1, 8192)),
    Parameter("epochs", int, fixed(100), bounds=(1, 100_000)),
    Parameter("batch_size", int, fixed(32), bounds=(1, 65_536)),
    Parameter("optimizer", str, fixed("adam"), options=OPTIMIZERS),
    Parameter("learning_rate", float, fixed(0.001), bounds=(1e-9, 1000)),
    Parameter("dropout", float, fixed(0.1), bounds=(0, 0.95), simpler="high"),
    Parameter("label_smoothing", float, fixed(0.0), bounds=(0, 0.95)),
    Parameter("gradient_norm", float, fixed(0.0), bounds=(0, 1e9)),
)


def width_parameter(compact: float) -> Parameter:
    return Parameter("width", float, fixed(compact), bounds=(0.001, 4))


@dataclass(kw_only=True, eq=False, repr=False)
class Network(Method):
    """`modalities` splits the columns between the encoders.

    A convolutional encoder reads its view's frames instead, so `X` must then be a `Framed`. A
    subclass's fields that are named as those of `Architecture` or `Course` go to them.
    """

    feature_dim: int = 300
    epochs: int = 100
    batch_size: int = 32
    optimizer: str = "adam"
    learning_rate: float = 0.001
    dropout: float = 0.1
    label_smoothing: float = 0.0
    gradient_norm: float = 0.0
    modalities: Sequence[int] | None = None
    random_state: int = 0

    encoder: ClassVar[str] = "dense"
    budget = 20
    trials_a_job = 1
    packages = ("tensorflow", "filelock", "loky", "platformdirs", "psutil", "rich")

    @property
    def adapts(self) -> bool:
        return bool(getattr(self, "lam", 0)) or self.scale == "none"

    @property
    def views(self) -> list[str]:
        wanted = {VIEW_OF.get(encoder) for encoder in self._encoders()}
        return [view for view in LAYOUTS if view in wanted]

    def unadapted(self) -> Method:
        return replace(self, scale="per-domain")

    def fit_unadapted(self, X: Any, y: Any, X_target: Any) -> Method:
        if self.adapts:
            return super().fit_unadapted(X, y, X_target)
        same = copy.copy(self)  # training would give the very same weights
        same.target_scaling_ = scaling_of(self._checked(X_target))
        return same

    def curves(self, modalities: Sequence[str]) -> dict[str, np.ndarray]:
        names = ["label_loss", "domain_loss", *(f"domain_accuracy/{name}" for name in modalities)]
        return dict(zip(names, self.curves_.T, strict=False))

    @classmethod
    def parameters_for(cls, modalities: Collection[str]) -> list[Parameter]:
        if cls.encoder in VIEW_OF and list(modalities) != [cls.view]:
            raise ValueError(f"reads the frames of the view `{cls.view}`, and takes no other.")
        return super().parameters_for(modalities)

    @classmethod
    def from_preset(cls, name: str, **arguments: Any) -> Self:
        """Such as `DANN.from_preset("paper", encoders=["dscnn", "scnn"])`."""
        return replace(cls.at(cls.presets[name], {}, 0), **arguments)

    def restore(self, state: Mapping[str, np.ndarray]) -> Self:
        super().restore(state)
        self.n_features_in_ = int(self.columns_.sum())
        return self

    def architecture(self) -> Architecture:
        encoders, framed = self._encoders(), {"scnn": CODED_WIDTH}
        inputs = tuple(
            framed.get(encoder, LAYOUTS[VIEW_OF[encoder]].width) if encoder in VIEW_OF else columns
            for encoder, columns in zip(encoders, self.columns_.tolist(), strict=True)
        )
        given: dict[str, Any] = self._settings_of(Architecture)
        given.update(encoders=encoders, inputs=inputs)
        return Architecture(**given, classes=len(self.classes_), adversaries=hasattr(self, "lam"))

    def _encoders(self) -> tuple[str, ...]:
        return (self.encoder,) * len(self.modalities or [0])

    def _settings_of(self, record: type) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(record) if hasattr(self, f.name)}

    def _fit(self, source: Any, y: np.ndarray, target: Any, held_out: bool) -> None:
        from dasuite.methods.neural.training import train

        source, target, shape = _framed(source), _framed(target), self.architecture()
        rng = np.random.default_rng(self.random_state)
        sparse = "scnn" in shape.encoders
        self.dictionary_ = learn_dictionary(source, rng) if sparse else np.empty(0)
        course = Course(**self._settings_of(Course), seed=self.random_state)
        feed = Feed(shape, self.dictionary_)
        self.weights_, self.curves_ = train(feed, course, source, y, target)

    def _features(self, scaled: Any, domain: Domain) -> np.ndarray:
        return self._infer(scaled)[0]

    def _probabilities(self, scaled: Any, domain: Domain) -> np.ndarray:
        return self._infer(scaled)[1]

    def _infer(self, scaled: Any) -> tuple[np.ndarray, np.ndarray]:
        from dasuite.methods.neural.graph import infer

        return infer(Feed(self.architecture(), self.dictionary_), self.weights_, _framed(scaled))

    def _checked_source(self, X: Any, y: Any) -> tuple[Any, np.ndarray]:
        if self.views:
            self.n_features_in_ = self._with_frames(X).vectors.shape[1]
            y = column_or_1d(y)
            check_consistent_length(X.vectors, y)
        else:
            X, y = super()._checked_source(X.vectors if isinstance(X, Framed) else X, y)
        encoders = self._encoders()
        undivided = [0 if encoder in VIEW_OF else self.n_features_in_ for encoder in encoders]
        self.columns_ = np.array(self.modalities or undivided)
        if self.columns_.sum() != self.n_features_in_ or len(self.columns_) != len(encoders):
            raise ValueError(
                f"modalities must divide {self.n_features_in_} columns between "
                f"{len(encoders)} encoders, got {self.modalities}."
            )
        return (self._checked(X) if self.views else X), y

    def _checked(self, X: Any) -> Any:
        """Only what the encoders read."""
        if not self.views:
            return super()._checked(X.vectors if isinstance(X, Framed) else X)
        dense = np.repeat([encoder not in VIEW_OF for encoder in self._encoders()], self.columns_)
        if self._with_frames(X).vectors.shape[1] != len(dense):
            raise ValueError(f"expected vectors of {len(dense)} values, got {X.vectors.shape[1]}.")
        vectors = check_array(X.vectors[:, dense], ensure_min_features=0)
        return Framed(vectors, {view: X.frames[view] for view in self.views})

    def _with_frames(self, X: Any) -> Framed:
        if not (isinstance(X, Framed) and set(self.views) <= X.frames.keys()):
            wanted = ", ".join(f"{view}=..." for view in self.views)
            raise ValueError(f"these encoders read frames: give `Framed.of({wanted})` as X.")
        return X


def _framed(X: np.ndarray | Framed) -> Framed:
    return X if isinstance(X, Framed) else Framed(X, {})


def paper(**settings: Value) -> dict[str, dict[str, Value]]:
    """A method's presets: its defaults, and the publication's sizes with these settings."""
    return {
        "compact": {},
        "paper": {"feature_dim": 300, "epochs": 100, "batch_size": 32} | settings,
    }
