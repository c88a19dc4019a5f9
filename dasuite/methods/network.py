"""What the DANN and its rivals share."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from optuna.distributions import IntDistribution
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d

from dasuite.methods.base import Method
from dasuite.networks.architecture import OPTIMIZERS, VIEW_OF, Architecture, Training
from dasuite.networks.frames import Framed
from dasuite.parameters import Parameter, Params, Value
from dasuite.steps import Pipeline, Scale
from dasuite.steps.network import EncoderInputs, NetworkClassifier, frame_views

Width = Annotated[float, Parameter(bounds=(0.001, 4))]
LossWeight = Annotated[float, Parameter(bounds=(0, 1000))]
_FEATURE_DIM = Parameter(search=IntDistribution(50, 500, step=50), bounds=(1, 8192))


@dataclass(kw_only=True, eq=False, repr=False)
class Network(Method):
    """An encoder for each modality, a fusion, and a label classifier.

    A subclass's fields go to the fields of the same name in `Architecture` and `Training`.

    Parameters
    ----------
    feature_dim : int
        The outputs of each encoder, and of the fusion.
    epochs, batch_size : int
        An epoch is one pass over the source.
    optimizer : {"adam", "sgd", "rmsprop"}
        SGD has a momentum of 0.9.
    learning_rate : float
    dropout : float
        The share of the encoders' outputs that training drops.
    label_smoothing : float
        The share of each label that is spread over all classes.
    gradient_norm : float
        Longer gradients are cut to this length. 0 cuts none.
    modalities : sequence of int, optional
        Each encoder's number of columns, from left to right. By default one encoder reads all.
    random_state : int
        Fixes the first weights, the batches and the dropout.
    scale : {"per-domain", "source", "none"}
        Standardise each corpus by its own statistics, both by the source's, or neither.
    """

    feature_dim: Annotated[int, _FEATURE_DIM] = 300
    epochs: Annotated[int, Parameter(bounds=(1, 100_000))] = 100
    batch_size: Annotated[int, Parameter(bounds=(1, 65_536))] = 32
    optimizer: Annotated[str, Parameter(options=OPTIMIZERS)] = "adam"
    learning_rate: Annotated[float, Parameter(bounds=(1e-9, 1000))] = 0.001
    dropout: Annotated[float, Parameter(bounds=(0, 0.95), simpler="high")] = 0.1
    label_smoothing: Annotated[float, Parameter(bounds=(0, 0.95))] = 0.0
    gradient_norm: Annotated[float, Parameter(bounds=(0, 1e9))] = 0.0
    modalities: Sequence[int] | None = None
    random_state: int = 0

    encoder: ClassVar[str] = "dense"
    default_trials = 20
    trials_per_job = 1
    packages = ("tensorflow", "filelock", "loky", "platformdirs", "psutil", "rich")

    @classmethod
    def from_preset(cls, name: str, **arguments: Any) -> Self:
        """An estimator with a preset's settings.

        Parameters
        ----------
        name : {"compact", "paper"}
            The defaults, or the published sizes and settings.
        **arguments
            Parameters of the estimator, which override the preset's.
        """
        return replace(cls().with_params(cls.presets[name], [], 0), **arguments)

    def pipeline(self, views: Mapping[str, int]) -> Pipeline:
        encoders = self._encoders(len(views))
        if len(encoders) != len(views):
            raise ValueError(f"modalities must give a width to each of {len(encoders)} encoders.")
        shape: dict[str, Any] = self._fields_of(Architecture) | {"encoders": encoders}
        classifier = NetworkClassifier(
            Architecture(**shape, inputs=tuple(views.values())),
            Training(**self._fields_of(Training), seed=self.random_state),
        )
        steps = [EncoderInputs(encoders), Scale(self.scale), classifier]
        return Pipeline(steps, transductive=False)

    def baseline(self, views: Mapping[str, int]) -> Pipeline:
        return replace(self, scale="per-domain").pipeline(views)

    def parameters(self, views: Collection[str]) -> list[Parameter]:
        if self.encoder in VIEW_OF and list(views) != [self.default_view]:
            view = self.default_view
            raise ValueError(f"reads the frames of the view `{view}`, and takes no other.")
        return super().parameters(views)

    def with_params(self, params: Params, views: Collection[str], seed: int) -> Self:
        return replace(super().with_params(params, views, seed), random_state=seed)

    def frame_views(self) -> list[str]:
        return frame_views(self._encoders(1))

    def _encoders(self, n_views: int) -> tuple[str, ...]:
        return (self.encoder,) * n_views

    def _fields_of(self, record: type) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(record) if hasattr(self, f.name)}

    def _undivided_widths(self) -> list[int]:
        return [0 if name in VIEW_OF else self.n_features_in_ for name in self._encoders(1)]

    def _validate_source(self, X: Any, y: Any) -> tuple[Any, np.ndarray]:
        if not self.frame_views():
            return super()._validate_source(X.vectors if isinstance(X, Framed) else X, y)
        self.n_features_in_ = X.vectors.shape[1] if isinstance(X, Framed) else 0
        check_consistent_length(self._validate(X).vectors, y)
        return X, column_or_1d(y)

    def _validate(self, X: Any) -> Any:
        if not (views := self.frame_views()):
            return super()._validate(X.vectors if isinstance(X, Framed) else X)
        if not (isinstance(X, Framed) and set(views) <= X.frames.keys()):
            wanted = ", ".join(f"{view}=..." for view in views)
            raise ValueError(f"these encoders read frames: give `Framed.of({wanted})` as X.")
        vectors = check_array(X.vectors, ensure_min_features=0, ensure_all_finite="allow-nan")
        if (width := vectors.shape[1]) != self.n_features_in_:
            raise ValueError(f"expected vectors of {self.n_features_in_} values, got {width}.")
        return X


def presets_with(**published: Value) -> dict[str, Params]:
    """A network's presets: its defaults, and the publication's sizes with these settings."""
    sizes: Params = {"feature_dim": 300, "epochs": 100, "batch_size": 32}
    return {"compact": {}, "paper": sizes | published}
