"""What every output opens with: the recommended model, how good it is, and how to export it."""

import shlex
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dasuite.evaluation.statistics import ALPHA
from dasuite.naming import pick_text, with_caveats
from dasuite.records import Pick
from dasuite.results.recommended import Recommended
from dasuite.text import listing

if TYPE_CHECKING:
    from dasuite.results.sweep import SweepResult


@dataclass(frozen=True)
class Answer:
    """Plain sentences on one pair of corpora."""

    recommended: Recommended
    pair: str
    model: str
    quality: str
    shares: str
    command: str


def answers(sweep: "SweepResult") -> list[Answer]:
    found = []
    for recommended in sweep.recommended:
        result, pick, study = recommended.result, recommended.pick, recommended.result.study
        peeked = ", by an oracle that read the target's labels" if pick.rule == "oracle" else ""
        caveats = recommended.caveats + ([] if result.unfinished else sweep.state)
        words = ["dasuite", "export", sweep.name, "-o", "best.yaml", "--model", "model"]
        words += ["--target", study.target] * sweep.has_several_targets
        words += ["--source", study.source] * sweep.has_several_sources(study.target)
        words += ["--select", sweep.select] if sweep.select else []
        estimate = zip(study.classes, pick.assessment.shares.get("estimate", ()), strict=False)
        found.append(
            Answer(
                recommended,
                pair=f"{study.source} → {study.target}",
                model=with_caveats(f"{study.name} ({pick_text(study, pick)}){peeked}", caveats),
                quality=quality(pick, is_final=not sweep.unfinished),
                shares=listing(f"{name} {share:.0%}" for name, share in estimate),
                command=shlex.join(words),
            )
        )
    return found


def quality(pick: Pick, is_final: bool) -> str:
    """How a pick does on the target against no adaptation, and how sure that is."""
    if "target/uar" not in pick.metrics:
        return (
            "Its quality on the target is unknown, since the target has no labels. The source's "
            "score is no forecast: label some target rows to find out."
        )
    uar, baseline = pick.metrics["target/uar"], pick.metrics["baseline/uar"]
    intervals = pick.assessment.intervals if is_final else {}
    text = f"On the target, its mean recall over the classes (UAR) is {uar:.3f}"
    if "target" in intervals:
        text += " (95% interval {:.3f} to {:.3f})".format(*intervals["target"])
    if not pick.assessment.adapts:
        return f"{text}. It uses no adaptation."
    text += f", against {baseline:.3f} for the same classifier without adaptation."
    if "gain/baseline" not in intervals:
        return f"{text} No sound test of that difference can be made."
    low, high = intervals["gain/baseline"]
    finding = "could be luck"
    if pick.assessment.p_values["baseline"] <= ALPHA and pick.rule != "oracle":
        finding = f"is a clear {'gain' if uar > baseline else 'loss'}"
    return f"{text} The difference {finding} (95% interval {low:+.3f} to {high:+.3f})."
