"""Fitting a pick again, and saving it as a model."""

import shutil
import tempfile
from pathlib import Path

from dasuite.errors import InputError
from dasuite.exporting.model import DATA_FOLDER, TARGET_SCALING, Card, Model
from dasuite.methods import METHODS, Method
from dasuite.methods.base import State, joined_states
from dasuite.methods.scaling import scaling_of
from dasuite.records import Pick
from dasuite.search.plan import Plan
from dasuite.search.problem import Problem
from dasuite.space import Point
from dasuite.workers import Workers

_OUR_FILES = {"MLmodel", "code", "data", "conda.yaml", "python_env.yaml", "requirements.txt"}


def check_model_folder(folder: Path) -> None:
    """Only an empty folder or an earlier export, with nothing added to it, may be replaced."""
    if not folder.exists():
        return
    names = {path.name for path in folder.iterdir()} if folder.is_dir() else None
    is_export = (folder / DATA_FOLDER).is_dir() and len(list((folder / "data").iterdir())) == 1
    if names is None or (names and not (is_export and names <= _OUR_FILES)):
        raise InputError(f"{folder}: holds other files. Name a new or empty folder for the model.")


def fit_model(plan: Plan, pick: Pick, about: str, workers: Workers) -> Model:
    card = Card(
        about=about,
        members=[member.point for member in pick.members],
        extraction=plan.extraction,
        view=plan.view,
        estimator=foreign.digest if (foreign := plan.problem.recipe.foreign) else None,
        **plan.study.model_dump(include={"method", "late", "seed", "classes", "target"}),
    )
    # On a worker, so that the fit has the same threads, and so the same bits, as its trial had.
    return Model(card, workers.run(_fitted_arrays, plan.problem, card.members))


def _fitted_arrays(problem: Problem, points: list[Point]) -> State:
    states = joined_states(problem.state(point) for point in points)
    return states | {TARGET_SCALING: scaling_of(problem.arrays().target)}


def save_model(model: Model, folder: Path) -> None:
    from dasuite.tracking.packaging import save_mlflow_model

    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        data, draft = Path(scratch) / DATA_FOLDER.name, Path(scratch) / "model"
        model.write(data)
        save_mlflow_model(
            data, draft, METHODS.get(model.card.method, Method).packages, model.card.about
        )
        if folder.exists():
            shutil.move(folder, Path(scratch) / "earlier")
        draft.rename(folder)
