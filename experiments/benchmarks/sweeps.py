"""Whole sweeps beside the plain script: whole processes, each with an empty store."""

import sys
import tempfile
from pathlib import Path

import yaml
from measure import dasuite_command, measure
from real_pairs import DATA
from tables import SHAPES, write_simulated

ROUTES = {
    "command line": dasuite_command("sweep", "../sweep.yaml"),
    "Python API": [sys.executable, "-c", "import dasuite; dasuite.sweep('../sweep.yaml')"],
}
OFFICE = [DATA.resolve() / "office-caltech" / f"{name}.csv" for name in ("amazon", "caltech")]
# Each has its tables (none: the small simulated ones), method, trials and ranges.
WORK = {
    "grid": (None, "sa", 300, {"dim": (1, 10, 1), "k": (1, 30, 1)}),
    "tpe": (None, "sa", 300, {"dim": (1, 50, 1), "k": (1, 50, 1)}),
    "office": (OFFICE, "sa", 60, {"dim": (20, 80, 20), "k": (1, 29, 2)}),
    "dann": (None, "dann", 10, {"feature_dim": (50, 500, 50)}),
}


def compare(name: str, scratch: Path) -> None:
    tables, method, trials, ranges = WORK[name]
    tables = tables or write_simulated(scratch, *SHAPES["small"])
    params = {
        key: dict(zip(("low", "high", "step"), own, strict=True)) for key, own in ranges.items()
    }
    params |= {"fusion": "concat", "preset": "plain"} if method == "dann" else {}
    study = {"method": method, "trials": trials, "params": params}
    config = {"source": str(tables[0]), "target": str(tables[1]), "studies": [study]}
    (scratch / "sweep.yaml").write_text(yaml.safe_dump(config))
    spans = [f"{key}={':'.join(map(str, own))}" for key, own in ranges.items()]
    script = Path(__file__).with_name("plain_sweep.py").resolve()
    plain = measure(
        [sys.executable, script, *tables, method, str(trials), *spans], scratch / "plain"
    )
    print(f"{name}: {trials} {method} trials, {' '.join(spans)}\n  {'plain script':24}{plain}")
    for route, command in ROUTES.items():
        cost = measure(command, scratch / route)
        print(f"  {'dasuite, ' + route:24}{cost}  {plain.seconds / cost.seconds:.1f}x", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or WORK:
        with tempfile.TemporaryDirectory() as scratch:
            compare(name, Path(scratch))
