"""Fitting a pick again, and saving it as a model."""

import tempfile
from collections import ChainMap
from pathlib import Path

import dasuite
from dasuite.config.sweep import SweepConfig
from dasuite.evaluation.predictions import prediction_columns
from dasuite.exporting.model import DATA_FOLDER, TARGET_SCALING, Card, Model, write_model
from dasuite.parameters import Params
from dasuite.planning.objective import Objective
from dasuite.planning.plan import PlannedStudy
from dasuite.records import Pick
from dasuite.steps.base import State
from dasuite.steps.impute import filled
from dasuite.steps.scale import scaling_of
from dasuite.workers import Workers


def model_files() -> list[str]:
    """The files that `save_model` writes: MLflow's own, the model's data, and dasuite's source."""
    package = Path(dasuite.__file__).parent
    return [
        *("MLmodel", "conda.yaml", "python_env.yaml", "requirements.txt"),
        *(f"{DATA_FOLDER.as_posix()}/{name}" for name in ("model.json", "arrays.npz")),
        *(f"code/{file.relative_to(package.parent).as_posix()}" for file in package.rglob("*.py")),
    ]


def save_model(plan: PlannedStudy, pick: Pick, about: str, workers: Workers, folder: Path) -> None:
    """Fit the pick on all rows, and write it into an empty folder."""
    # The worker imports this module, and has no use for MLflow.
    from dasuite.tracking.packaging import save_mlflow_model, signature

    [target] = SweepConfig.model_validate(plan.study.config).target
    card = Card(
        about=about,
        notice=plan.truth.words.notice,
        members=[member.params for member in pick.members],
        target_columns=dict(ChainMap(*(table.columns for table in target.tables))),
        extraction=plan.extraction,
        view=plan.data.table.view,
        categories=plan.data.table.categories,
        **plan.study.model_dump(
            include={"method", "revision", "fusion", "seed", "classes", "target"}
        ),
    )
    # On a worker, so that the fit has the same threads, and so the same bits, as its trial had.
    arrays, whole_columns = workers.run(_fit, plan.objective, card.members)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        write_model(card, arrays, data := Path(scratch) / DATA_FOLDER.name)
        model = Model(data)
        # MLflow refuses whole numbers for a column of doubles, and counts are read as those.
        is_whole = dict(zip(plan.data.table.names, whole_columns, strict=True))
        inputs = {name: "any" if is_whole.get(name, True) else "double" for name in model.needed}
        inputs |= dict.fromkeys(model.views, "any")
        optional = ["speaker"] if model.known_speakers else []
        answer, *probabilities = prediction_columns(card.classes)
        outputs = {answer: "string"} | dict.fromkeys(probabilities, "double")
        packages = plan.objective.method.packages
        metadata = card.model_dump(include={"about", "notice"})
        save_mlflow_model(data, folder, packages, metadata, signature(inputs, optional, outputs))


def _fit(objective: Objective, members: list[Params]) -> tuple[State, list[bool]]:
    """The model's arrays, and which of the target's columns hold only whole numbers."""
    _, target = objective.domains.get()
    arrays = objective.fit_members(members) | {TARGET_SCALING: scaling_of(filled(target.columns))}
    return arrays, (~(target.columns % 1 > 0).any(axis=0)).tolist()
