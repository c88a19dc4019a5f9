"""What a dry run shows of a sweep's plans."""

from collections import Counter

import pandas as pd

from dasuite.evaluation.predictions import Annotations
from dasuite.naming import with_caveats
from dasuite.planning.plan import PlannedStudy
from dasuite.text import counted, listing


def corpus_lines(plans: list[PlannedStudy]) -> list[str]:
    """For each corpus, the clips of the study that has most of them."""
    fullest: dict[str, tuple[Annotations, list[str]]] = {}
    every = ((rows, p.truth.classes) for p in plans for rows in (p.truth.source, p.truth.target))
    for clips, classes in every:
        if clips.name not in fullest or len(clips.ids) > len(fullest[clips.name][0].ids):
            fullest[clips.name] = clips, [*classes, "unlabelled"]
    return [
        f"{name}: {len(clips.ids):,} clips of {counted(len(set(clips.speakers)), 'speaker')}; "
        f"{listing(f'{n} {classes[code]}' for code, n in sorted(Counter(clips.labels).items()))}."
        for name, (clips, classes) in fullest.items()
    ]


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
