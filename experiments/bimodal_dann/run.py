"""The five experiments of the bimodal DANN on any two corpus tables: a sweep and a report each."""

import argparse
import sys
from pathlib import Path
from typing import Any

import dasuite
from dasuite.printing import result_lines

sys.path.append(str(Path(__file__).parents[1]))
from corpus_arguments import corpus, pair, parser_for, run

Spec = dict[str, Any]
PUBLISHED_DIMENSION = 300


def arguments() -> argparse.Namespace:
    parser = parser_for(__doc__, ("first", "second"), "bimodal-dann")
    parser.add_argument("--only", type=int, nargs="+", choices=range(1, 6), default=range(1, 6))
    parser.add_argument("--folds", type=int, default=10)
    parser.add_argument("--seeds", type=int, default=10, help="for the fifth experiment")
    parser.add_argument("--dims", type=int, nargs="+", default=list(range(50, 501, 50)))
    parser.add_argument("--preset", choices=("compact", "plain", "paper"), default="compact")
    parser.add_argument("--epochs", type=int, default=100)
    parser.add_argument(
        "--subset",
        type=pair,
        action="append",
        default=[],
        metavar="COLUMN=VALUE",
        help="a part of both corpora for the ablation, such as sex=F; default: both directions",
    )
    parser.add_argument("--dry-run", action="store_true", help="list the studies, and run none")
    return parser.parse_args()


def pooled(first: Spec, second: Spec) -> Spec:
    tables = list(dict.fromkeys([first["table"], second["table"]]))
    ours, theirs = first["where"], second["where"]
    differing = [name for name in ours | theirs if ours.get(name) != theirs.get(name)]
    if differing and (len(tables) > 1 or len(differing) > 1 or ours.keys() != theirs.keys()):
        raise dasuite.InputError(
            "The fifth experiment pools the corpora, so they need the same filters, or to be parts "
            "of one table that differ in one column. Save each corpus as a table of its own."
        )
    where = {name: list(dict.fromkeys(ours[name] + theirs[name])) for name in ours}
    return {"table": tables, "where": where, "labels": first["labels"] | second["labels"]}


def experiment(number: int, args: argparse.Namespace) -> tuple[str, Spec]:
    first, second = corpus(args, "first"), corpus(args, "second")

    def study(method: str, view: str, **params: Any) -> Spec:
        usual = {"preset": args.preset, "epochs": args.epochs, "feature_dim": PUBLISHED_DIMENSION}
        return {"method": method, "view": view, "params": usual | params}

    def pairs(*listed: tuple[Spec, Spec]) -> list[Spec]:
        return [{"source": source, "target": target} for source, target in listed]

    def within(spec: Spec, column: str, value: str) -> Spec:
        return spec | {"where": spec["where"] | {column: [value]}}

    whole, across = study("dann", "mel+face"), pairs((first, second))
    if number == 1:
        studies = [study("dann", "mel+face", feature_dim=args.dims) | {"trials": len(args.dims)}]
        return "dimension", dict.fromkeys(("source", "target"), (first, second)) | {
            "studies": studies
        }
    if number == 2:
        return "tsne", {"pairs": across, "studies": [whole]}
    if number == 3:
        both = study("dann", "mel+face", fusion="hadamard"), whole
        return "modalities", {
            "pairs": across,
            "studies": [study("dann", "mel"), study("dann", "face"), *both],
        }
    if number == 4:
        subsets = [(within(first, *own), within(second, *own)) for own in args.subset]
        return "ablation", {
            "pairs": pairs(*subsets or [(first, second), (second, first)]),
            "studies": [
                study("dann", "mel", encoder="conv1d", fusion="concat"),
                study("dann", "mel+face", encoder="conv1d", fusion="concat"),
                study("dann", "mel", encoder="conv1d", fusion="attention"),
                whole,
            ],
        }
    rivals = {"dscnn-net": "mel", "ghostnet": "face", "dnn": "text"}
    return "rivals", {
        "pairs": pairs(*((own, own) for own in (first, second, pooled(first, second)))) + across,
        "seed": list(range(args.seeds)),
        "studies": [whole, *(study(method, view) for method, view in rivals.items())],
    }


def main() -> None:
    args = arguments()
    common = {"positive": args.positive, "select": args.select, "folds": args.folds}
    sweeps = {
        f"{number}-{title}": {"name": f"{args.name}-{number}-{title}", "clips": "common"}
        | common
        | own
        for number in args.only
        for title, own in [experiment(number, args)]
    }
    # A mistake in the last experiment should not show only after hours of the first.
    for config in sweeps.values():
        planned = dasuite.sweep(config, dry_run=True, quiet=not args.dry_run)
        if args.dry_run:
            print(config["name"], planned.to_string(index=False), sep="\n")
    for title, config in {} if args.dry_run else sweeps.items():
        print(result_lines(dasuite.sweep(config), detail=True), flush=True)
        print(dasuite.report(config["name"], Path(args.output or args.name) / title), flush=True)


if __name__ == "__main__":
    run(main)
