"""The demo's files: two simulated corpora and two sweep files to edit."""

from dasuite.corpora.simulate import simulate_pair
from dasuite.tables.write import frame_text

TWO_LINES = "source: simulated-lab.csv\ntarget: simulated-court.csv\n"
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


def demo_files() -> dict[str, str]:
    """The text of each file, by its name."""
    lab, court = map(frame_text, simulate_pair())
    sweeps = {"simulated-defaults.yaml": TWO_LINES, "sweep.yaml": SWEEP_FILE}
    return {"simulated-lab.csv": lab, "simulated-court.csv": court, **sweeps}
