"""Timing a whole process, with the peak memory of it and its children."""

import contextlib
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    largest: float

    def __str__(self) -> str:
        return f"{self.seconds:6.1f} s  {self.gigabytes:.2f} GB"


class _Watch(contextlib.AbstractContextManager["_Watch"]):
    """Memory is the sum of resident sizes, which counts shared pages once a process."""

    def __init__(self, process: psutil.Process) -> None:
        self._process, self._ended, self._started = process, threading.Event(), time.perf_counter()
        self._peak = self._largest = 0
        threading.Thread(target=self._watch).start()

    def __exit__(self, *_: object) -> None:
        self.cost = Cost(time.perf_counter() - self._started, self._peak / 1e9, self._largest / 1e9)
        self._ended.set()

    def _watch(self) -> None:
        while not self._ended.wait(0.25 if self._peak else 0.001):
            with contextlib.suppress(psutil.Error):
                family = [self._process, *self._process.children(recursive=True)]
                sizes = [member.memory_info().rss for member in family]
                self._peak, self._largest = max(self._peak, sum(sizes)), max(self._largest, *sizes)


def measure(command: Sequence[str | Path], folder: Path, status: int = 0) -> Cost:
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=subprocess.STDOUT)
        with _Watch(psutil.Process(process.pid)) as watch:
            process.wait()
        if process.returncode != status:
            log.seek(0)
            raise SystemExit(f"{command} failed:\n{log.read().decode()[-3000:]}")
    return watch.cost


def in_process(call: Callable[[], object]) -> Cost:
    """The same for a call in this process, whose imports may be paid for already."""
    with _Watch(psutil.Process()) as watch:
        call()
    return watch.cost


def dasuite_command(*words: object) -> list[str]:
    return [sys.executable, "-m", "dasuite", *map(str, words)]
