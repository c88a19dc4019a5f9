"""A fitted model as JSON and NumPy arrays. Loading one runs no code from its folder."""

import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from dasuite import format_1
from dasuite.config.extraction import Extraction
from dasuite.corpora.blanks import lacks_a_view
from dasuite.corpora.categories import codes_of, one_hot, widths_of
from dasuite.digests import fingerprint
from dasuite.domain import Domain
from dasuite.errors import InputError
from dasuite.evaluation.predictions import prediction_columns
from dasuite.methods import METHODS, Framed
from dasuite.methods.late_fusion import fused
from dasuite.parameters import Params
from dasuite.records import FORMAT
from dasuite.steps import Average
from dasuite.steps.base import State
from dasuite.steps.centre_speakers import KNOWN_SPEAKERS
from dasuite.text import listing

DATA_FOLDER = Path("data/dasuite")
TARGET_SCALING = "target_scaling"
_FAULTS = (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError)


class Card(BaseModel):
    """What `model.json` says of a model. `arrays` is the fingerprint of `arrays.npz`."""

    format: int = FORMAT
    notice: str = ""
    about: str
    method: str
    revision: str
    fusion: str | None
    seed: int
    members: list[Params] = Field(min_length=1)
    classes: list[str]
    target: str
    target_columns: dict[str, str] = {}  # The target's `columns:` in the sweep file.
    extraction: Extraction
    view: dict[str, list[str]]
    categories: dict[str, list[str]] = {}  # The source's values in each text column.
    arrays: str | None = None


def write_model(card: Card, arrays: State, data: Path) -> None:
    data.mkdir()
    arrays = {name: np.asarray(value) for name, value in arrays.items()}  # As they will load.
    card = card.model_copy(update={"arrays": fingerprint(sorted(arrays.items()))})
    (data / "model.json").write_text(card.model_dump_json(indent=1), encoding="utf-8")
    np.savez(data / "arrays.npz", allow_pickle=False, **arrays)


class Model:
    """The model in the folder `data`. `views` are those whose frames it reads."""

    def __init__(self, data: Path) -> None:
        self._data = data
        with self._blaming_the_files():
            self.card, self.arrays = card, arrays = _read(data)
            self.columns = [column for columns in card.view.values() for column in columns]
            self._widths = widths_of(card.view, card.categories)
            if arrays[TARGET_SCALING].shape != (2, sum(self._widths.values())):
                raise ValueError("its arrays are for other features than model.json lists")
            if card.method not in METHODS or METHODS[card.method].revision != card.revision:
                raise InputError(
                    f"The model's method, {card.method!r}, is not one of dasuite's. In Python, "
                    "first give `dasuite.register` the very estimator that it was exported with."
                )
            method = fused(METHODS[card.method], card.fusion, len(card.view))
            known = {parameter.name: parameter for parameter in method.parameters(card.view)}
            checked = [{k: known[k].parse_value(v) for k, v in m.items()} for m in card.members]
            members = [method.with_params(params, card.view, card.seed) for params in checked]
            self._pipeline = Average([m.pipeline(self._widths) for m in members]).restore(arrays)
        self._frame_views = [set(member.frame_views()) for member in members]
        self.views = sorted(set.union(*self._frame_views))
        framed = set.intersection(*self._frame_views)
        self.needed = [c for view, names in card.view.items() if view not in framed for c in names]
        self.known_speakers = {
            speaker for name in arrays if name.endswith(KNOWN_SPEAKERS) for speaker in arrays[name]
        }

    @classmethod
    def load(cls, folder: Path) -> "Model":
        if not (folder / DATA_FOLDER).is_dir():
            raise InputError(f"{folder}: not a model written by `dasuite export --model`.")
        return cls(folder / DATA_FOLDER)

    def predict(self, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        """MLflow's way to `answers`: a column a feature, and one for each view of frames."""
        if absent := [
            column for column in (*self.needed, *self.views) if column not in model_input
        ]:
            raise InputError(f"The input lacks these features: {listing(absent, 5)}.")
        features = model_input.reindex(columns=self.columns, fill_value=0.0)
        for name, values in self.card.categories.items():
            features[name] = codes_of(features[name], values)
        features = features.astype(float).reset_index(drop=True)
        # A row that lacks most of a view gets blanks for an answer, as it does from `predict`.
        if not (kept := ~lacks_a_view(features, self.card.view.values())).any():
            raise InputError("Each row of the input lacks most of a view's features.")
        rows = model_input[kept]
        frames = {view: rows[view] for view in self.views}
        answers = self.answers(features[kept], frames, rows.get("speaker"))
        return answers.reindex(features.index).set_axis(model_input.index)

    def answers(
        self,
        features: pd.DataFrame,
        frames: Mapping[str, Iterable[Any]],
        speakers: Iterable[Any] | None = None,
    ) -> pd.DataFrame:
        """A prediction and a probability a class for each clip. Categories come as codes."""
        X: Any = np.array(features[self.columns], dtype=float, order="C")
        if np.isinf(X).any():
            raise InputError("The input has a feature that is infinite.")
        X = one_hot(X, self.columns, self.card.categories)
        target = Domain(
            Framed.of(X, **frames) if frames else X,
            views=self._widths,
            speakers=None if speakers is None else np.fromiter(speakers, object),
        )
        answer, *names = prediction_columns(self.card.classes)
        with self._blaming_the_files():
            probabilities = self._pipeline.predict_proba(target)
            table = pd.DataFrame(probabilities, features.index, names)
            if not np.allclose(probabilities.sum(axis=1), 1):
                raise ValueError("its probabilities do not add up to 1")
        table.insert(0, answer, [self.card.classes[code] for code in probabilities.argmax(axis=1)])
        return table

    @contextmanager
    def _blaming_the_files(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (*_FAULTS, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(
                f"{self._data}: the model is damaged, or its files do not belong together "
                f"({type(error).__name__}: {error}). Export it again."
            ) from error


def _read(data: Path) -> tuple[Card, State]:
    written = json.loads((data / "model.json").read_bytes())
    if written["format"] > FORMAT:
        raise InputError(f"{data}: was exported by a newer dasuite.")
    with np.load(data / "arrays.npz", allow_pickle=False) as file:
        arrays = dict(file)
    if written["format"] == 1:
        written, arrays = format_1.model(written, arrays)
    elif written["arrays"] != fingerprint(sorted(arrays.items())):
        raise ValueError("arrays.npz is not the one that model.json was written with")
    return Card.model_validate(written), arrays


def _load_pyfunc(data_path: str) -> Model:
    """MLflow's way in."""
    return Model(Path(data_path))
