"""The demo's files: two simulated corpora and a sweep file to edit."""

from pathlib import Path

from dasuite.corpora.simulate import simulate_pair
from dasuite.tables.write import write_table, write_text

SWEEP_FILE = """\
# yaml-language-server: $schema=sweep.schema.json
# A sweep on two simulated corpora. Edit it, then run: dasuite sweep demo/sweep.yaml
name: simulated-demo
source: simulated-lab.csv       # labelled
target: simulated-court.csv     # its labels score the results, and steer nothing
positive: deceptive
studies:
  - method: sa
    view: [audio, visual, audio+visual]     # one study each
    params:
      dim: {low: 1, high: 6}
      k: [1, 3, 5, 9, 15, 21]
  - method: dann
    view: audio+visual
    params:
      feature_dim: [50, 200, 350, 500]
      epochs: 30
"""


def write_demo(folder: Path) -> Path:
    """Write whichever files are missing, so that the user's edits stay. Return the sweep file."""
    for name, table in zip(("lab", "court"), simulate_pair(), strict=True):
        if not (path := folder / f"simulated-{name}.csv").exists():
            write_table(table, path)
    if not (sweep_file := folder / "sweep.yaml").exists():
        write_text(sweep_file, SWEEP_FILE)
    return sweep_file
