"""MLflow's runs and their files, with its failures as errors that name the store."""

import contextlib
import re
import sqlite3
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, cast

import filelock
import platformdirs
import requests
from mlflow import MlflowClient, MlflowException
from mlflow.entities import Run, ViewType
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository
from sqlalchemy.exc import SQLAlchemyError

from dasuite.errors import InputError
from dasuite.memo import fingerprint
from dasuite.tables.write import replacing
from dasuite.tracking.database import prepare_database
from dasuite.tracking.location import Location


class Connection:
    def __init__(self, create: bool) -> None:
        self.location = location = Location.current()
        self.interrupted = False
        self._runs: dict[str, tuple[str, str]] = {}  # run id: its experiment and artifact URI
        with self.explained():
            if not self.answers():
                raise InputError(f"No server answers at {location}, the MLFLOW_TRACKING_URI.")
            if location.database and not (create or location.database.exists()):
                raise InputError(
                    f"No runs in {location}. Run `dasuite sweep` here first, or change to the "
                    "folder where it ran."
                )
            with self.lock("schema"):  # two first sweeps must not both build it
                if location.database:
                    prepare_database(location.database, location.artifacts)
                client = MlflowClient(location.uri)
        self.client = cast(MlflowClient, _Explained(client, self.explained))

    @contextlib.contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            self.interrupted = True  # its transaction may still hold the database's lock
            raise
        except (MlflowException, SQLAlchemyError, sqlite3.Error, OSError) as error:
            cause = re.sub(r"://\S*@", "://", str(error)).partition("\n")[0][:500]
            raise OSError(
                f"The store at {self.location} failed: {cause}\nFinished trials are kept. Once "
                "that is mended, the same command goes on."
            ) from error

    def answers(self) -> bool:
        """MLflow's client waits minutes, which suits a restart but not a wrong address."""
        try:
            if self.location.is_server:
                requests.get(f"{self.location}/health", timeout=15)
        except requests.RequestException as error:
            return isinstance(error, requests.exceptions.SSLError)  # MLflow has its own settings
        return True

    def lock(self, name: str) -> filelock.BaseFileLock:
        home = self.location.folder or platformdirs.user_state_path("dasuite")
        scope = None if self.location.folder else self.location.uri
        return filelock.FileLock(home / ".locks" / fingerprint(scope, name))

    def search(
        self, experiment: str, condition: str, view: int = ViewType.ACTIVE_ONLY
    ) -> Iterator[Run]:
        token = None
        while page := self.client.search_runs([experiment], condition, view, page_token=token):
            for run in page:
                self.remember(run)
                yield run
            if not (token := page.token):
                break

    def remember(self, run: Run) -> str:
        self._runs[run.info.run_id] = run.info.experiment_id, run.info.artifact_uri
        return run.info.run_id

    def expect_beside(self, known: str, run_id: str) -> None:
        """Save asking where a run's files are, when they lie beside another's."""
        experiment, uri = self._runs[known]
        if uri.endswith(f"/{known}/artifacts"):
            self._runs[run_id] = experiment, uri.replace(known, run_id)

    def experiment_of(self, run_id: str) -> str:
        return self._runs[run_id][0]

    def read(self, run_id: str, name: str) -> bytes:
        artifacts = self._artifacts(run_id)
        with self.explained():
            if isinstance(artifacts, LocalArtifactRepository):  # an ensemble reads hundreds
                return Path(artifacts.artifact_dir, name).read_bytes()
            with tempfile.TemporaryDirectory() as folder:
                return Path(artifacts.download_artifacts(name, folder)).read_bytes()

    def write(self, run_id: str, files: Mapping[str, bytes]) -> None:
        artifacts = self._artifacts(run_id)
        with self.explained():
            if isinstance(artifacts, LocalArtifactRepository):  # MLflow would overwrite in place
                _write_whole(Path(artifacts.artifact_dir), files)
                return
            with tempfile.TemporaryDirectory() as folder:
                _write_whole(Path(folder), files)
                artifacts.log_artifacts(folder)

    def _artifacts(self, run_id: str) -> ArtifactRepository:
        if run_id not in self._runs:
            self.remember(self.client.get_run(run_id))
        return get_artifact_repository(self._runs[run_id][1], self.location.uri)


class _Explained:
    def __init__(self, client: MlflowClient, explained: Callable[[], Any]) -> None:
        self._client, self._explained = client, explained

    def __getattr__(self, name: str) -> Any:
        return self._explained()(getattr(self._client, name))


def _write_whole(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        with replacing(folder / name) as draft:
            draft.write_bytes(content)
