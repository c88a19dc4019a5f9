"""What a running job tells its user. It goes to standard error; results go to standard output."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

from dasuite.text import printable

_SECONDS_BETWEEN_LOG_LINES = 15


class Reporter:
    def __init__(self, quiet: bool = False) -> None:
        self._console = Console(
            stderr=True, quiet=quiet, markup=False, emoji=False, highlight=False, soft_wrap=True
        )

    def say(self, message: str) -> None:
        self._console.print(printable(message))

    @contextmanager
    def progress(self, title: str, total: int) -> Iterator[Callable[[int], None]]:
        """Yield a function that advances a bar or, without a terminal, prints occasional lines."""
        interactive = self._console.is_terminal or self._console.is_jupyter
        bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(elapsed_when_finished=True),
            console=self._console,
            refresh_per_second=4,
            disable=not (interactive and total),
        )
        task = bar.add_task(printable(title), total=total)
        last_line = time.monotonic()

        def advance(steps: int) -> None:
            nonlocal last_line
            bar.advance(task, steps)
            done = int(bar.tasks[0].completed)
            due = done == total or time.monotonic() - last_line > _SECONDS_BETWEEN_LOG_LINES
            if steps and due and not interactive:
                self.say(f"{title}: {done}/{total}")
                last_line = time.monotonic()

        with bar:
            yield advance


@contextmanager
def silenced() -> Iterator[None]:
    """Drop what a native library writes to standard error."""
    saved = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
