"""Timing a whole process, with the peak memory of it and its children."""

import contextlib
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    largest: float

    def __str__(self) -> str:
        return f"{self.seconds:6.1f} s  {self.gigabytes:.2f} GB"


def measure(command: Sequence[str | Path], folder: Path) -> Cost:
    """Memory is the sum of resident sizes, which counts shared libraries once a process."""
    peak, largest, ended = 0, 0, threading.Event()

    def watch(process: psutil.Popen) -> None:
        nonlocal peak, largest
        while not ended.wait(0.25):
            with contextlib.suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                sizes = [member.memory_info().rss for member in family]
                peak, largest = max(peak, sum(sizes)), max(largest, *sizes)

    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        process = psutil.Popen(command, cwd=folder, stdout=log, stderr=subprocess.STDOUT)
        threading.Thread(target=watch, args=(process,)).start()
        status = process.wait()
        seconds = time.perf_counter() - started
        ended.set()
        if status:
            log.seek(0)
            raise SystemExit(f"{command} failed:\n{log.read().decode()[-3000:]}")
    return Cost(seconds, peak / 1e9, largest / 1e9)
