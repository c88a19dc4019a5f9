"""The experiment of Mathur and Matarić on any two corpus tables: nine models, and their report."""

import argparse
import sys
from pathlib import Path
from typing import Any

import dasuite
from dasuite.printing import result_lines

SINGLE_VIEWS = ["audio", "mfcc", "egemaps", "visual", "fau", "gaze", "pose"]
SEARCH = {"dim": {"low": 1, "high": 10}, "k": {"low": 1, "high": 30}}


def pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, got {text!r}")
    return key, value


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    repeated: dict[str, Any] = {"type": pair, "action": "append", "default": []}
    for side in ("source", "target"):
        parser.add_argument(side, type=Path, help=f"the {side}'s corpus table")
        parser.add_argument(f"--{side}-where", metavar="COLUMN=VALUE", **repeated)
        parser.add_argument(f"--{side}-label", metavar="OLD=NEW", **repeated)
    parser.add_argument("--positive", help="the positive class, where there are two")
    parser.add_argument("--name", default="subspace-alignment", help="the MLflow experiment")
    parser.add_argument("--select", default="source-cv", help="default: the published rule")
    parser.add_argument("--views", nargs="+", default=[*SINGLE_VIEWS, "audio+visual"])
    parser.add_argument("--trials", type=int, default=300, help="a study's budget")
    parser.add_argument("--output", "-o", type=Path, help="the report's folder; default: NAME")
    return parser.parse_args()


def corpus(given: dict[str, Any], side: str) -> dict[str, Any]:
    where: dict[str, list[str]] = {}
    for column, value in given[f"{side}_where"]:
        where.setdefault(column, []).append(value)
    return {"table": given[side], "where": where, "labels": dict(given[f"{side}_label"])}


def main() -> None:
    args = arguments()
    params = {**SEARCH, "fusion": ["early", "late"]}
    result = dasuite.sweep(
        {
            "name": args.name,
            "source": corpus(vars(args), "source"),
            "target": corpus(vars(args), "target"),
            "positive": args.positive,
            "select": args.select,
            "studies": [
                {"method": "sa", "view": args.views, "trials": args.trials, "params": params}
            ],
        }
    )
    print(result_lines(result))
    print(dasuite.report(args.name, args.output or args.name))


if __name__ == "__main__":
    try:
        main()
    except dasuite.InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
