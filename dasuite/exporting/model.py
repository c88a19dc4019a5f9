"""A fitted model as JSON and NumPy arrays. Loading one runs no code from its folder."""

import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError

from dasuite.config.extraction import Extraction
from dasuite.errors import InputError
from dasuite.evaluation.predictions import mean_probabilities, prediction_columns
from dasuite.methods import METHODS, Framed, Method
from dasuite.methods.base import State, state_at
from dasuite.methods.foreign import REGISTERED
from dasuite.methods.recipe import Recipe
from dasuite.records import NOTICE
from dasuite.space import Point
from dasuite.text import listing

FORMAT = 1
DATA_FOLDER = Path("data/dasuite")
TARGET_SCALING = "target_scaling"


class Card(BaseModel):
    format: int = FORMAT
    notice: str = NOTICE
    about: str
    method: str
    late: bool
    seed: int
    members: list[Point]
    classes: list[str]
    target: str
    extraction: Extraction
    view: dict[str, list[str]]
    estimator: str | None = None  # the digest of a user's own


@dataclass(frozen=True)
class Model:
    card: Card
    arrays: State

    @classmethod
    def load(cls, folder: Path) -> "Model":
        if not (folder / DATA_FOLDER).is_dir():
            raise InputError(f"{folder}: not a model written by `dasuite export --model`.")
        return cls.read(folder / DATA_FOLDER)

    @classmethod
    def read(cls, data: Path) -> "Model":
        try:
            text = (data / "model.json").read_bytes()
            if _Version.model_validate_json(text).format > FORMAT:
                raise InputError(f"{data}: was exported by a newer dasuite.")
            with np.load(data / "arrays.npz", allow_pickle=False) as arrays:
                return cls(Card.model_validate_json(text), dict(arrays))
        except InputError:
            raise
        except (OSError, EOFError, ValueError, ValidationError, zipfile.BadZipFile) as error:
            raise InputError(f"{data}: the model is damaged: {error}") from error

    def write(self, data: Path) -> None:
        data.mkdir()
        card = self.card.model_dump_json(indent=1, exclude_none=False)
        (data / "model.json").write_text(card, encoding="utf-8")
        np.savez(data / "arrays.npz", allow_pickle=False, **self.arrays)

    @property
    def columns(self) -> list[str]:
        return [column for columns in self.card.view.values() for column in columns]

    @cached_property
    def estimators(self) -> list[Method]:
        card = self.card
        widths = {modality: len(columns) for modality, columns in card.view.items()}
        foreign = REGISTERED.get(card.method)
        if card.method not in METHODS and not (foreign and foreign.digest == card.estimator):
            raise InputError(
                f"The model's method, {card.method!r}, is not one of dasuite's. In Python, first "
                "give `dasuite.register` the very estimator that it was exported with."
            )
        recipe = Recipe(card.method, widths, card.late, card.seed, foreign)
        members = enumerate(card.members)
        return [recipe.build(point).restore(state_at(self.arrays, at)) for at, point in members]

    @property
    def views(self) -> list[str]:
        """Those whose frames it reads."""
        return sorted({view for estimator in self.estimators for view in estimator.views})

    def predict(self, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        """MLflow's way to `answers`: a column a feature, and one for each view of frames."""
        framed = set.intersection(*(set(estimator.views) for estimator in self.estimators))
        vectors = [c for name, own in self.card.view.items() if name not in framed for c in own]
        if absent := [column for column in (*vectors, *self.views) if column not in model_input]:
            raise InputError(f"The input lacks these features: {listing(absent, 5)}.")
        features = model_input.reindex(columns=self.columns, fill_value=0.0)
        return self.answers(features, {view: model_input[view] for view in self.views})

    def answers(self, features: pd.DataFrame, frames: Mapping[str, Iterable[Any]]) -> pd.DataFrame:
        """A prediction and a probability a class for each clip."""
        rows: Any = np.array(features[self.columns], dtype=float, order="C")
        rows = Framed.of(rows, **frames) if frames else rows
        each = [estimator.predict_proba(rows) for estimator in self.estimators]
        probabilities = each[0] if len(each) == 1 else mean_probabilities(each)
        answer, *names = prediction_columns(self.card.classes)
        table = pd.DataFrame(probabilities, features.index, names)
        table.insert(0, answer, [self.card.classes[code] for code in probabilities.argmax(axis=1)])
        return table


class _Version(BaseModel):
    format: int


def _load_pyfunc(data_path: str) -> Model:
    """MLflow's way in."""
    return Model.read(Path(data_path))
