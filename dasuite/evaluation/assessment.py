"""What a reviewer would ask of one pick: intervals, tests, class shares and plain notices."""

from collections.abc import Iterator, Mapping

import numpy as np

from dasuite.evaluation import statistics
from dasuite.evaluation.predictions import Annotations, GroundTruth, Predictions
from dasuite.records import Assessment
from dasuite.text import counted

BASELINES = {"baseline": "the baseline", "scaled": "scaling alone"}
_SHARE_GAP = 0.2
_ENOUGH_SPEAKERS = 5


def assess(
    truth: GroundTruth, predictions: Predictions, metrics: Mapping[str, float], seed: int
) -> Assessment:
    answers = {part: own.argmax(axis=1) for part, own in predictions._asdict().items()}
    codes = {"source": truth.source.codes, "target": answers["target"]}
    codes["baseline"] = answers["baseline"]
    found = Assessment(shares={part: _shares(own, truth).tolist() for part, own in codes.items()})
    found.notices += _warnings(truth, answers, metrics)

    _, labels, speakers = labelled(truth.source)
    [resampled] = statistics.bootstrap_uars(labels, speakers, [answers["source"]], seed)
    found.intervals["source"] = statistics.interval(resampled)
    rows, labels, speakers = labelled(truth.target)
    if len(rows):
        on_target = {part: answers[part][rows] for part in ("target", *BASELINES)}
        _test_target(found, labels, speakers, on_target, seed)
    return found


def labelled(clips: Annotations) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows that have a label, their labels, and their speakers as codes."""
    rows = np.flatnonzero(clips.codes >= 0)
    speakers = np.unique(np.array(clips.speakers)[rows], return_inverse=True)[1]
    return rows, clips.codes[rows], speakers


def _test_target(
    found: Assessment,
    labels: np.ndarray,
    speakers: np.ndarray,
    answers: dict[str, np.ndarray],
    seed: int,
) -> None:
    ours, commonest = answers["target"], np.full_like(labels, np.bincount(labels).argmax())
    found.commonest = float(np.mean(commonest == labels))
    for name, theirs in {**{b: answers[b] for b in BASELINES}, "commonest": commonest}.items():
        found.p_values[f"mcnemar/{name}"] = statistics.mcnemar_p(labels, ours, theirs)
    if found.commonest == 1:
        found.notices.append("No AUC and no test against chance: the target has one class.")
    else:
        found.p_values["chance"] = statistics.chance_p(labels, speakers, ours, seed)
    fewest = statistics.fewest_speakers(labels, speakers)
    if fewest < _ENOUGH_SPEAKERS:
        outcome = "the intervals are too narrow" if fewest > 1 else "no interval or paired test"
        found.notices.append(f"A target class has only {counted(fewest, 'speaker')}: {outcome}.")
    if fewest < 2:
        return
    adapted, *plain = statistics.bootstrap_uars(labels, speakers, list(answers.values()), seed)
    found.intervals["target"] = statistics.interval(adapted)
    for name, resampled in zip(BASELINES, plain, strict=True):
        found.intervals[f"gain/{name}"] = statistics.interval(adapted - resampled)
        found.p_values[name] = statistics.paired_p(labels, speakers, ours, answers[name])


def _shares(codes: np.ndarray, truth: GroundTruth) -> np.ndarray:
    return np.bincount(codes, minlength=len(truth.classes)) / len(codes)


def _warnings(
    truth: GroundTruth, answers: dict[str, np.ndarray], metrics: Mapping[str, float]
) -> Iterator[str]:
    for part, who in (("target", "The model"), ("baseline", "The baseline")):
        if len(set(answers[part])) == 1:
            yield f"{who} answers {truth.classes[answers[part][0]]!r} for every target clip."
    better = [
        f"{metrics[f'{name}/uar']:.3f} for {meaning}"
        for name, meaning in BASELINES.items()
        if metrics.get(f"{name}/uar", 0) > metrics.get("target/uar", 0) + 1e-9
    ]
    if better:
        ours = metrics["target/uar"]
        yield f"Adaptation is worse than none: UAR {ours:.3f}, against {' and '.join(better)}."
    yield from _class_share_warning(truth, answers)


def _class_share_warning(truth: GroundTruth, answers: dict[str, np.ndarray]) -> Iterator[str]:
    """Centring each corpus by itself pulls the predicted shares toward the source's."""
    source, adapted = _shares(truth.source.codes, truth), _shares(answers["target"], truth)
    known = truth.target.codes[truth.target.codes >= 0]
    # Where nearly every clip has a label, the labels settle what the baseline only suggests.
    settled = len(known) >= 0.9 * len(truth.target.ids)
    other = _shares(known if settled else answers["baseline"], truth)
    gaps = np.abs(other - source)
    if not settled:
        gaps = np.minimum(gaps, np.abs(other - adapted))
    code = int(gaps.round(9).argmax()) if truth.positive is None else truth.positive
    if gaps[code] <= max(_SHARE_GAP, 1 / np.sqrt(len(truth.target.ids))):
        return
    name = truth.classes[code]
    opening = (
        f"The class shares differ: {name!r} is {source[code]:.0%} of the source and "
        f"{other[code]:.0%} of the target."
        if settled
        else f"The class shares may differ, or the shift may mislead the baseline: {name!r} is "
        f"{source[code]:.0%} of the source, and {other[code]:.0%} of the baseline's answers."
    )
    yield (
        f"{opening} Centring each corpus by itself assumes equal shares; the model calls "
        f"{adapted[code]:.0%} {name!r}."
    )
