"""A table that is returned, and written too if a file is named."""

from pathlib import Path
from typing import TYPE_CHECKING

from dasuite.console import Reporter
from dasuite.tables.write import write_table
from dasuite.text import counted

if TYPE_CHECKING:
    import pandas as pd


def written(table: "pd.DataFrame", output: str | Path | None, reporter: Reporter) -> "pd.DataFrame":
    if output is not None:
        write_table(table, Path(output))
        reporter.say(f"Wrote {counted(len(table), 'clip')} to {output}.")
    return table
