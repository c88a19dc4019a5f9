"""Run every benchmark, or those named. Each is also a script of its own, beside this one."""

import argparse
import subprocess
import sys
from pathlib import Path

SPEED = [
    "sweeps",
    "fits",
    "networks",
    "features",
    "scale",
    "extraction",
    "faces",
    "speech",
    "libraries",
]
QUALITY = [
    "adaptation",
    "selection",
    "dann_accuracy",
    "dann_defaults",
    "encoders",
    "people",
    "intervals",
    "noise",
    "soak",
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"default: {' '.join(SPEED + QUALITY)}")
    names = parser.parse_args().names or SPEED + QUALITY
    for name in set(names) - {*SPEED, *QUALITY}:
        parser.error(f"there is no benchmark {name!r}")
    failed = []
    for name in names:
        print(f"\n## {name}", flush=True)
        if subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")]).returncode:
            failed.append(name)
    sys.exit(f"Failed: {' '.join(failed)}" if failed else 0)
