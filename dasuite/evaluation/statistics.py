"""Intervals and tests that treat the speaker, not the clip, as the unit.

Arguments are class codes, and speaker codes from 0 with none skipped.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

ALPHA = 0.05
DRAWS = 4999
_CELLS_AT_ONCE = 2**22


def _by_speaker(
    labels: np.ndarray, speakers: np.ndarray, weights: np.ndarray | float = 1
) -> np.ndarray:
    """The number of clips, or the sum of their `weights`, as speakers × the classes that occur."""
    codes = np.unique(labels, return_inverse=True)[1]
    table = np.zeros((speakers.max() + 1, codes.max() + 1))
    np.add.at(table, (speakers, codes), weights)
    return table


def _chunks(width: int) -> Iterator[int]:
    """`DRAWS` in pieces that fit in memory."""
    step = max(1, _CELLS_AT_ONCE // width)
    return (min(step, DRAWS - done) for done in range(0, DRAWS, step))


def bootstrap_uars(
    labels: np.ndarray, speakers: np.ndarray, answers: Sequence[np.ndarray], seed: int
) -> np.ndarray:
    """Each model's UAR on the same resamples of speakers. One that lacks a class is dropped."""
    rng = np.random.default_rng(seed)
    support = _by_speaker(labels, speakers)
    hits = np.array([_by_speaker(labels, speakers, own == labels) for own in answers])
    count, uars = len(support), []
    for draws in _chunks(count):
        drawn = rng.integers(count, size=(draws, count)) + count * np.arange(draws)[:, np.newaxis]
        times = np.bincount(drawn.ravel(), minlength=draws * count).reshape(draws, count) * 1.0
        times = times[(times @ support > 0).all(axis=1)]
        uars.append((times @ hits / (times @ support)).mean(axis=2))
    return np.hstack(uars)


def interval(resampled: np.ndarray) -> tuple[float, float]:
    low, high = np.quantile(resampled, [ALPHA / 2, 1 - ALPHA / 2])
    return float(low), float(high)


def fewest_speakers(labels: np.ndarray, speakers: np.ndarray) -> int:
    """The number of speakers of the class that has fewest."""
    return int(np.count_nonzero(_by_speaker(labels, speakers), axis=0).min())


def paired_p(
    labels: np.ndarray, speakers: np.ndarray, ours: np.ndarray, theirs: np.ndarray
) -> float:
    """A two-sided t-test of the difference in UAR, clustered by speaker. A class needs two.

    Where all speakers have the same labels, it is the paired t-test on their UARs. Otherwise the
    residuals are corrected for each speaker's leverage, and the degrees of freedom count speakers
    by their weight in the UAR, so that a class of three speakers is not trusted like one of thirty.
    """
    from scipy.special import stdtr

    support = _by_speaker(labels, speakers)
    won = _by_speaker(labels, speakers, (ours == labels) * 1.0 - (theirs == labels))
    sizes = support.sum(axis=0)
    gains, leverage = won.sum(axis=0) / sizes, support / sizes
    residuals = ((won - support * gains) / sizes / np.sqrt(1 - leverage)).mean(axis=1)
    gain, error = abs(gains.mean()), np.linalg.norm(residuals)
    if error < 1e-12:  # every speaker agrees, which leaves the sign test
        return 1.0 if gain < 1e-12 else 2.0 ** (1 - len(support))
    weights = (leverage / sizes).sum(axis=1)
    freedom = max(1, weights.sum() ** 2 / (weights**2).sum() - 1)
    return float(2 * stdtr(freedom, -gain / error))


def chance_p(labels: np.ndarray, speakers: np.ndarray, answers: np.ndarray, seed: int) -> float:
    """One-sided: how often permuted labels give a UAR as high.

    A speaker with several labels has them shuffled among their own clips. Speakers with one label
    trade it with each other, whole.
    """
    rng = np.random.default_rng(seed)
    classes = max(labels.max(), answers.max()) + 1
    single = np.count_nonzero(_by_speaker(labels, speakers), axis=1) == 1
    whole, mixed = np.flatnonzero(single[speakers]), np.flatnonzero(~single[speakers])
    mixed = mixed[np.argsort(speakers[mixed], kind="stable")]
    _, first, owner = np.unique(speakers[whole], return_index=True, return_inverse=True)
    answered, present = answers[np.r_[whole, mixed]], np.unique(labels)

    def uars(truths: np.ndarray) -> np.ndarray:
        cells = truths + classes * np.arange(len(truths))[:, np.newaxis]
        support, hits = (
            np.bincount(own, minlength=classes * len(truths)).reshape(-1, classes)[:, present]
            for own in (cells.ravel(), cells[truths == answered])
        )
        return (hits / support).mean(axis=1)

    observed, as_high = uars(labels[np.r_[whole, mixed]][np.newaxis])[0] - 1e-12, 0
    for draws in _chunks(len(labels)):
        traded = rng.permuted(np.tile(labels[whole][first], (draws, 1)), axis=1)[:, owner]
        shuffled = labels[mixed][np.argsort(speakers[mixed] + rng.random((draws, len(mixed))))]
        as_high += int((uars(np.hstack([traded, shuffled])) >= observed).sum())
    return (as_high + 1) / (DRAWS + 1)


def mcnemar_p(labels: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> float:
    """McNemar's test with continuity correction. It takes clips as independent."""
    only_ours = int(((ours == labels) & (theirs != labels)).sum())
    only_theirs = int(((ours != labels) & (theirs == labels)).sum())
    if not only_ours + only_theirs:
        return 1.0
    chi_squared = (abs(only_ours - only_theirs) - 1) ** 2 / (only_ours + only_theirs)
    return math.erfc(math.sqrt(chi_squared / 2))


def holm(p_values: Sequence[float] | np.ndarray) -> np.ndarray:
    """Holm's adjusted p-values. A NaN stays one, and does not count as a test."""
    given = np.asarray(p_values, dtype=float)
    order = np.argsort(given)[: int((~np.isnan(given)).sum())]
    adjusted = np.full(len(given), np.nan)
    steps = given[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(steps), 1)
    return adjusted
