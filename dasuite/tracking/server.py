"""A light MLflow server on loopback."""

import contextlib
import http.client
import os
import socket
import subprocess
import sys
import tempfile
import time
from importlib.metadata import entry_points
from pathlib import Path
from typing import Self

import psutil

from dasuite.errors import InputError
from dasuite.tracking.location import FOLDER, Location, sqlite_uri

HOST = "127.0.0.1"
_SECONDS_TO_START = 120


def _choose_port(asked: int | None, usual: int) -> int:
    """Return the port that was asked for or, by default, the first free one from `usual`."""
    for port in [asked] if asked else range(usual, min(usual + 100, 2**16)):
        with socket.socket() as probe:
            if probe.connect_ex((HOST, port)):
                return port
    raise InputError(f"Port {asked or usual} is in use. Name another with --port.")


class Server:
    """A context manager that starts the server, and ends it with its child processes."""

    def __init__(self, location: Location, port: int | None) -> None:
        self.location, self.port = location, _choose_port(port, location.ui_port)

    def __enter__(self) -> Self:
        command = [sys.executable, "-P", "-m", "mlflow", "server", "--no-serve-artifacts"]
        database = self.location.database
        command += ["--backend-store-uri", sqlite_uri(database) if database else self.location.uri]
        command += ["--default-artifact-root", str(Path(FOLDER).resolve()), "--workers", "1"]
        command += ["--host", HOST, "--port", str(self.port)]
        if entry_points(group="mlflow.app", name="dasuite"):  # A bare checkout has none.
            command += ["--app-name", "dasuite"]
        # Its job runner, which serves GenAI features only, takes a dozen processes and 2 GB.
        unused = "MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "MLFLOW_ENABLE_AI_GATEWAY"
        environment = os.environ | dict.fromkeys(unused, "false")
        self._log = tempfile.TemporaryFile()
        # Uvicorn imports from its current folder whatever Python is told, so it gets an empty one.
        self._folder = tempfile.TemporaryDirectory(prefix="dasuite-", ignore_cleanup_errors=True)
        self._process = subprocess.Popen(
            command, cwd=self._folder.name, env=environment, stdout=self._log, stderr=self._log
        )
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            for child in psutil.Process(self._process.pid).children(recursive=True):
                child.terminate()
        self._process.terminate()
        self._process.wait()
        self._log.close()
        self._folder.cleanup()

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + _SECONDS_TO_START
        while not _answers(self.port):
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise self._failure("did not start")
            time.sleep(0.1)
        self.location.remember_ui_port(self.port)

    def wait(self) -> None:
        """Return on Ctrl-C, which is how the UI is meant to end."""
        with contextlib.suppress(KeyboardInterrupt):
            self._process.wait()
            raise self._failure("stopped")

    def _failure(self, what: str) -> OSError:
        self._log.seek(0)
        tail = self._log.read()[-2000:].decode(errors="replace")
        return OSError(f"The MLflow server on port {self.port} {what}:\n{tail}")


def _answers(port: int) -> bool:
    with contextlib.closing(http.client.HTTPConnection(HOST, port, timeout=2)) as connection:
        try:
            connection.request("GET", "/health")
            return connection.getresponse().status == 200
        except OSError:
            return False
