"""The intervals, tests, class shares and notices that go with a model's scores."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy.optimize import nnls

from dasuite.evaluation import statistics
from dasuite.evaluation.metrics import confusion
from dasuite.evaluation.predictions import Annotations, GroundTruth, Predictions
from dasuite.records import Assessment
from dasuite.words import Words

BASELINES = {"baseline": "the baseline", "scaled": "scaling alone"}
_ENOUGH_SPEAKERS = 10
# A notice needs class shares that differ by this much, in the labels or else in the predictions.
_LABEL_GAP, _ANSWER_GAP = 0.2, 0.08
_SHRINKAGE = 0.2
SHARE_TITLES = {
    "source": "source labels",
    "estimate": "target, estimated",
    "target": "target, predicted",
    "baseline": "baseline, predicted",
}


def assess(
    truth: GroundTruth,
    predictions: Predictions,
    metrics: Mapping[str, float],
    seed: int,
    cross_validated: bool = False,
) -> Assessment:
    """Work out the intervals, tests, class shares and notices of one model.

    Parameters
    ----------
    truth : GroundTruth
        The labels and speakers. Where speakers are unknown, there are no intervals and no tests.
    predictions : Predictions
        The probabilities of the model and of its baselines.
    metrics : mapping
        The metrics of `predictions`.
    seed : int
        The seed of the permutation test.
    cross_validated : bool
        Whether the folds of one corpus played the target in turn. Each fold's answers then depend
        on the other folds' labels, which up to doubles every variance, so it is doubled.

    Returns
    -------
    Assessment
    """
    answers = {part: scores.argmax(axis=1) for part, scores in predictions._asdict().items()}
    codes = {"source": truth.source.codes} | {p: answers[p] for p in ("target", "baseline")}
    result = Assessment(shares={part: _shares(codes[part], truth).tolist() for part in codes})
    result.shares["estimate"] = _estimated_shares(truth, answers).tolist()
    result.adapts = predictions.adapts
    for part, who in (("target", "The model"), ("baseline", "The baseline")):
        if len(set(answers[part])) == 1:
            only = truth.classes[answers[part][0]]
            result.notices.append(f"{who} answers {only!r} for every target {truth.words.row}.")
    if result.adapts and not cross_validated:
        result.notices += _class_share_notice(truth, answers)

    rows, labels, speakers = labelled(truth.target)
    if len(rows):
        result.commonest = float(np.bincount(labels).max() / len(labels))
    if not (truth.source.speakers_known and truth.target.speakers_known):
        return result
    inflation = 2 if cross_validated else 1
    _, source_labels, source_speakers = labelled(truth.source)
    if statistics.fewest_speakers(source_labels, source_speakers) > 1:
        result.intervals["source"] = statistics.uar_interval(
            source_labels, source_speakers, answers["source"], inflation
        )
    if len(rows):
        # A model that is one of its own baselines is not tested against that one.
        rivals = (b for b in BASELINES if (getattr(predictions, b) != predictions.target).any())
        on_target = {part: answers[part][rows] for part in ("target", *rivals)}
        _test_target(result, labels, speakers, on_target, seed, inflation, truth.words)
        result.notices += _harm_notice(result.p_values, metrics) if result.adapts else ()
    return result


def labelled(clips: Annotations) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the rows that have a label, their labels, and their speakers as codes."""
    rows = np.flatnonzero(clips.codes >= 0)
    speakers = np.unique(np.array(clips.speakers)[rows], return_inverse=True)[1]
    return rows, clips.codes[rows], speakers


def _test_target(
    result: Assessment,
    labels: np.ndarray,
    speakers: np.ndarray,
    answers: dict[str, np.ndarray],
    seed: int,
    inflation: float,
    words: Words,
) -> None:
    adapted, commonest = answers["target"], np.full_like(labels, np.bincount(labels).argmax())
    rivals = {name: answers[name] for name in BASELINES if name in answers}
    for name, rival in (rivals | {"commonest": commonest}).items():
        result.p_values[f"mcnemar/{name}"] = statistics.mcnemar_p(labels, adapted, rival, inflation)
    if result.commonest == 1:
        result.notices.append("No AUC and no test against chance: the target has one class.")
    else:
        result.p_values["chance"] = statistics.chance_p(labels, speakers, adapted, seed, inflation)
    if statistics.fewest_speakers(labels, speakers) < 2:
        result.notices.append(
            f"A target class has only 1 {words.group}: no interval or paired test."
        )
        return
    if (count := speakers.max() + 1) < _ENOUGH_SPEAKERS:
        result.notices.append(
            f"The target has only {count} {words.groups}: the intervals are rough."
        )
    result.intervals["target"] = statistics.uar_interval(labels, speakers, adapted, inflation)
    for name, rival in rivals.items():
        gain = statistics.gain(labels, speakers, adapted, rival, inflation)
        result.intervals[f"gain/{name}"], result.p_values[name] = gain.interval, gain.p_value


def _shares(codes: np.ndarray, truth: GroundTruth) -> np.ndarray:
    return np.bincount(codes, minlength=len(truth.classes)) / len(codes)


def _estimated_shares(truth: GroundTruth, answers: dict[str, np.ndarray]) -> np.ndarray:
    """The target's shares that would give its predicted ones, were the errors as on the source.

    The nearer the model is to chance, the more the estimate stays with the predicted shares.
    """
    n_classes, predicted = len(truth.classes), _shares(answers["target"], truth)
    counts = confusion(truth.source.codes, answers["source"], n_classes)
    rates = counts / counts.sum(axis=1, keepdims=True)
    if rates.trace() - 1 < (n_classes - 1) / 2:
        return predicted  # Under halfway from chance to perfect, the correction is mostly noise.
    equations = np.vstack([rates.T, _SHRINKAGE * np.eye(n_classes)])
    shares = nnls(equations, np.r_[predicted, _SHRINKAGE * predicted])[0]
    return shares / shares.sum()


def _harm_notice(p_values: Mapping[str, float], metrics: Mapping[str, float]) -> Iterator[str]:
    uar = metrics["target/uar"]
    if better := [
        f"{metrics[f'{name}/uar']:.3f} for {meaning}"
        for name, meaning in BASELINES.items()
        if metrics[f"{name}/uar"] > uar and p_values.get(name, 1) <= statistics.VERDICT_ALPHA
    ]:
        yield f"Adaptation is worse than none: UAR {uar:.3f}, against {' and '.join(better)}."


def _class_share_notice(truth: GroundTruth, answers: dict[str, np.ndarray]) -> Iterator[str]:
    """Warn of unequal class shares, since centring pulls the predicted ones to the source's."""
    source, clips = _shares(truth.source.codes, truth), len(truth.target.ids)
    adapted, baseline, scaled = (_shares(answers[p], truth) for p in ("target", *BASELINES))
    known = truth.target.codes[truth.target.codes >= 0]
    # Where nearly every clip has a label, the labels settle what the baseline only suggests.
    if settled := len(known) >= 0.9 * clips:
        shares = _shares(known, truth)
        differ = _total_variation(shares, source) > max(_LABEL_GAP, 1 / np.sqrt(clips))
    else:
        # The two baselines are one classifier, so its bias toward some classes cancels out.
        shares, noise = baseline, 0.5 * np.sqrt((len(source) - 1) / clips)
        differ = _total_variation(shares, scaled) > max(_ANSWER_GAP, noise)
        differ &= _total_variation(shares, adapted) > _ANSWER_GAP
    if not differ:
        return
    code = np.abs(shares - source).round(9).argmax() if truth.positive is None else truth.positive
    name = truth.classes[code]
    opening = (
        f"The class shares differ: {name!r} is {source[code]:.0%} of the source and "
        f"{shares[code]:.0%} of the target."
        if settled
        else f"The class shares may differ, or the shift may mislead the baseline: {name!r} is "
        f"{source[code]:.0%} of the source, and {shares[code]:.0%} of the baseline's answers."
    )
    yield (
        f"{opening} Centring each corpus by itself assumes equal shares; the model calls "
        f"{adapted[code]:.0%} {name!r}."
    )


def _total_variation(shares: np.ndarray, other: np.ndarray) -> float:
    """Return the share of clips that must change class to turn `shares` into `other`."""
    return round(float(np.abs(shares - other).sum() / 2), 9)
