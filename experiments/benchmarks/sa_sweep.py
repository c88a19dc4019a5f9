"""A 300-trial SA sweep beside the plain script: whole processes, each with an empty store."""

import statistics
import sys
import tempfile
from pathlib import Path

from measure import measure

from dasuite.corpora.simulate import simulate_pair

SWEEP = """\
source: ../source.csv
target: ../target.csv
positive: deceptive
studies: [{method: sa, params: {dim: {low: 1, high: 10}, k: {low: 1, high: 30}}}]
"""
ROUTES = {
    "command line": [sys.executable, "-m", "dasuite", "sweep", "sweep.yaml"],
    "Python API": [sys.executable, "-c", "import dasuite; dasuite.sweep('sweep.yaml')"],
}
REPEATS = 3


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        tables = [Path(scratch) / name for name in ("source.csv", "target.csv")]
        simulated = simulate_pair(108, {"audio": 696, "visual": 372})
        for table, path in zip(simulated, tables, strict=True):
            table.to_csv(path, index=False)
        print("300 SA trials on 108 + 108 simulated clips × 1,068 features")
        script = Path(__file__).with_name("plain_sa_sweep.py").resolve()
        plain = measure([sys.executable, script, *tables], Path(scratch) / "plain")
        print(f"{'plain script':22}{plain}", flush=True)
        for route, command in ROUTES.items():
            costs = []
            for repeat in range(REPEATS):
                folder = Path(scratch) / f"{route} {repeat}"
                folder.mkdir()
                (folder / "sweep.yaml").write_text(SWEEP)
                costs.append(measure(command, folder))
            cost = statistics.median_low(costs)
            print(f"{'dasuite, ' + route:22}{cost}  {plain.seconds / cost.seconds:.1f}x")


if __name__ == "__main__":
    main()
