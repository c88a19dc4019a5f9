"""The experiment of Mathur and Matarić on any two corpus tables: nine models, and their report."""

import sys
from pathlib import Path

import dasuite
from dasuite.printing import result_lines

sys.path.append(str(Path(__file__).parents[1]))
from corpus_arguments import corpus, parser_for, run

SINGLE_VIEWS = ["audio", "mfcc", "egemaps", "visual", "fau", "gaze", "pose"]
SEARCH = {"dim": {"low": 1, "high": 10}, "k": {"low": 1, "high": 30}}


def main() -> None:
    parser = parser_for(__doc__, ("source", "target"), "subspace-alignment")
    parser.add_argument("--views", nargs="+", default=[*SINGLE_VIEWS, "audio+visual"])
    parser.add_argument("--trials", type=int, default=300, help="a study's budget")
    args = parser.parse_args()
    params = {**SEARCH, "fusion": ["early", "late"]}
    result = dasuite.sweep(
        {
            "name": args.name,
            "source": corpus(args, "source"),
            "target": corpus(args, "target"),
            "positive": args.positive,
            "select": args.select,
            "studies": [
                {"method": "sa", "view": args.views, "trials": args.trials, "params": params}
            ],
        }
    )
    print(result_lines(result, detail=True))
    print(dasuite.report(args.name, args.output or args.name))


if __name__ == "__main__":
    run(main)
