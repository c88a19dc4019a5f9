"""Real servers on loopback, for the tests and benchmarks of clusters and of a team's store."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Service(contextlib.AbstractContextManager):
    def __init__(self, command, port=None, stop="kill", **options):
        self.command, self.port, self.options = list(map(str, command)), port, options
        self._stop = stop
        self.start()

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = psutil.Popen(self.command, **quiet, **self.options)
        until(lambda: not self.port or listening(self.port) or self.process.poll() is not None)
        assert self.process.poll() is None, self.command

    def stop(self):
        if self.process.poll() is None:
            children = self.process.children(recursive=True) if self._stop == "kill" else []
            for process in (self.process, *children):
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill() if self._stop == "kill" else process.send_signal(self._stop)
        self.process.wait(60)
        until(lambda: not (self.port and listening(self.port)))

    def __exit__(self, *_):
        self.stop()


@contextlib.contextmanager
def team_server():
    """`mlflow server` on PostgreSQL. Yield its address, itself and the database."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        owner = {"cwd": folder} | ({"user": "postgres"} if os.geteuid() == 0 else {})
        shutil.chown(folder, owner.get("user", os.geteuid()))
        init = [POSTGRES / "initdb", "-D", "data", "-U", "team", "-A", "trust", "--no-sync"]
        subprocess.run(init, check=True, capture_output=True, **owner)
        port = free_port()
        command = [POSTGRES / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", folder]
        database = stack.enter_context(Service(command, port, psutil.signal.SIGINT, **owner))
        command = [sys.executable, "-m", "mlflow", "server", "--workers", 1, "--host", "127.0.0.1"]
        command += ["--backend-store-uri", f"postgresql+psycopg2://team@127.0.0.1:{port}/postgres"]
        command += ["--artifacts-destination", folder / "artifacts", "--port", port := free_port()]
        light = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_DISABLE_TELEMETRY": "true"}
        server = stack.enter_context(Service(command, port, cwd=folder, env=os.environ | light))
        yield f"http://127.0.0.1:{port}", server, database


@contextlib.contextmanager
def dask_cluster(workers):
    """Yield its address, its scheduler and its workers, which run in a folder of their own."""
    with contextlib.ExitStack() as stack:
        folder, port = stack.enter_context(tempfile.TemporaryDirectory()), free_port()
        dask, address = [sys.executable, "-m", "dask"], f"tcp://127.0.0.1:{port}"
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [*dask, "scheduler", "--port", port, *local]
        scheduler = stack.enter_context(Service(command, port, cwd=folder))
        command = [*dask, "worker", address, *local, "--nthreads", 1, "--no-nanny"]
        command += ["--memory-limit", 0, "--local-directory", folder]
        crew = [stack.enter_context(Service(command, cwd=folder)) for _ in range(workers)]
        yield address, scheduler, crew
