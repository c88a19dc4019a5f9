"""An exported model's folder as an MLflow model."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import mlflow.pyfunc

import dasuite
from dasuite.records import NOTICE

_NEEDED = "mlflow numpy scipy pandas scikit-learn pydantic pyyaml cachetools cloudpickle optuna"


def save_mlflow_model(data: Path, folder: Path, extras: Sequence[str], about: str) -> None:
    """Save the model with dasuite's source, so that serving installs no package of that name."""
    packages = [*_NEEDED.split(), *extras]
    mlflow.pyfunc.save_model(
        folder,
        loader_module="dasuite.exporting.model",
        data_path=str(data),
        code_paths=[str(Path(dasuite.__file__).parent)],
        pip_requirements=[f"{name}=={version(name)}" for name in packages],
        uv_project_path=data,  # By default MLflow copies in the current folder's uv project.
        metadata={"about": about, "notice": NOTICE},
    )
