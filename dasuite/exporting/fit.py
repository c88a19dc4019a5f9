"""Fitting a pick again, and saving it as a model."""

import tempfile
from pathlib import Path

import dasuite
from dasuite.exporting.model import DATA_FOLDER, TARGET_SCALING, Card, Model
from dasuite.methods import METHODS, Method
from dasuite.methods.base import State, joined_states
from dasuite.methods.scaling import scaling_of
from dasuite.records import Pick
from dasuite.search.plan import Plan
from dasuite.search.problem import Problem
from dasuite.space import Point
from dasuite.workers import Workers


def model_files() -> list[str]:
    """The files that `save_model` writes: MLflow's own, the model's data, and dasuite's source."""
    package = Path(dasuite.__file__).parent
    return [
        *("MLmodel", "conda.yaml", "python_env.yaml", "requirements.txt"),
        *(f"{DATA_FOLDER.as_posix()}/{name}" for name in ("model.json", "arrays.npz")),
        *(f"code/{file.relative_to(package.parent).as_posix()}" for file in package.rglob("*.py")),
    ]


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
    """Write the model into an empty folder."""
    from dasuite.tracking.packaging import save_mlflow_model

    packages = METHODS.get(model.card.method, Method).packages
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        model.write(data := Path(scratch) / DATA_FOLDER.name)
        save_mlflow_model(data, folder, packages, model.card.about)
