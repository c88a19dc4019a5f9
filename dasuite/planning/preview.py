"""What a dry run shows of a sweep's plans."""

from collections import Counter

import pandas as pd

from dasuite.evaluation.predictions import Annotations, GroundTruth
from dasuite.naming import with_caveats
from dasuite.planning.plan import PlannedStudy
from dasuite.text import counted, listing


def corpus_lines(plans: list[PlannedStudy]) -> list[str]:
    """For each corpus, the rows of the study that has most of them."""
    fullest: dict[str, tuple[Annotations, GroundTruth]] = {}
    for rows, truth in ((r, p.truth) for p in plans for r in (p.truth.source, p.truth.target)):
        if rows.name not in fullest or len(rows.ids) > len(fullest[rows.name][0].ids):
            fullest[rows.name] = rows, truth
    return [_corpus_line(rows, truth) for rows, truth in fullest.values()]


def _corpus_line(rows: Annotations, truth: GroundTruth) -> str:
    size, classes = counted(len(rows.ids), truth.words.row), [*truth.classes, "unlabelled"]
    if truth.words.has_groups and rows.speakers != rows.ids:
        size += f" of {counted(len(set(rows.speakers)), truth.words.group)}"
    counts = sorted(Counter(rows.labels).items())
    return f"{rows.name}: {size}; {listing(f'{n} {classes[code]}' for code, n in counts)}."


def plan_table(plans: list[PlannedStudy]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "study": with_caveats(plan.study.name, plan.study.caveats),
            "source/n": len(plan.truth.source.ids),
            "target/n": len(plan.truth.target.ids),
            "classes": len(plan.truth.classes),
            "features": sum(plan.study.views.values()),
            "searched": " ".join(plan.study.space.searched),
            "search": plan.study.sampler,
            "trials": plan.study.n_trials,
        }
        for plan in plans
    )
