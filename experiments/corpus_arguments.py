"""The command-line arguments that name two corpora, and the way an experiment ends on bad input."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import dasuite


def pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, got {text!r}")
    return key, value


def parser_for(description: str | None, sides: Sequence[str], name: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    repeated: dict[str, Any] = {"type": pair, "action": "append", "default": []}
    for side in sides:
        parser.add_argument(side, type=Path, help=f"the {side} corpus table")
        parser.add_argument(f"--{side}-where", metavar="COLUMN=VALUE", **repeated)
        parser.add_argument(f"--{side}-label", metavar="OLD=NEW", **repeated)
    parser.add_argument("--positive", help="the positive class, where there are two")
    parser.add_argument("--name", default=name, help="the MLflow experiment")
    parser.add_argument("--select", default="source-cv", help="default: the published rule")
    parser.add_argument("--output", "-o", type=Path, help="the report's folder; default: NAME")
    return parser


def corpus(args: argparse.Namespace, side: str) -> dict[str, Any]:
    where: dict[str, list[str]] = {}
    for column, value in getattr(args, f"{side}_where"):
        where.setdefault(column, []).append(value)
    labels = dict(getattr(args, f"{side}_label"))
    return {"table": getattr(args, side), "where": where, "labels": labels}


def run(main: Callable[[], None]) -> None:
    try:
        main()
    except dasuite.InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
