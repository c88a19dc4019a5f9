"""Real servers on loopback, for the tests and benchmarks of clusters and of a team's store."""

import contextlib
import http.client
import http.server
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil

POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
LIGHT = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_DISABLE_TELEMETRY": "true"}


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
        server = stack.enter_context(Service(command, port, cwd=folder, env=os.environ | LIGHT))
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


@contextlib.contextmanager
def light_server():
    """`mlflow server` on SQLite. Yield its port."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "mlflow", "server", "--workers", 1, "--host", "127.0.0.1"]
        command += ["--backend-store-uri", "sqlite:///mlflow.db", "--port", port := free_port()]
        with Service(command, port, cwd=folder, env=os.environ | LIGHT):
            yield port


class Proxy(http.server.ThreadingHTTPServer):
    """Passes requests to the server on `port`, with the fault that `fault(request)` names.

    The faults are "drop" before the server sees a request, "mute" once it has carried it out,
    "cut" halfway through its answer, and "database", the answer of a server that has lost its own.
    """

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.port, self.fault = port, lambda request: None
        self.uri = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Relay(http.server.BaseHTTPRequestHandler):
    def relay(self):
        # Only an empty file is sent without a length, as the last chunk alone.
        last_chunk = len(b"0\r\n\r\n") if "Transfer-Encoding" in self.headers else 0
        body = self.rfile.read(int(self.headers.get("Content-Length", last_chunk)))
        fault = self.server.fault((self.command, self.path, body))
        if fault == "drop":
            return
        status, answer = 503, b'{"error_code": "TEMPORARILY_UNAVAILABLE", "message": "no database"}'
        if fault != "database":
            with contextlib.closing(
                http.client.HTTPConnection("127.0.0.1", self.server.port)
            ) as to:
                to.request(self.command, self.path, body, dict(self.headers))
                response = to.getresponse()
                status, answer = response.status, response.read()
        if fault != "mute":
            self.send_response_only(status)
            self.send_header("Content-Length", len(answer))
            self.end_headers()
            self.wfile.write(answer[: len(answer) // 2] if fault == "cut" else answer)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay
