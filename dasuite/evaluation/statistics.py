"""Intervals and tests that treat the speaker, not the clip, as the unit.

Arguments are class codes, and speaker codes from 0 with none skipped.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

ALPHA = 0.05
VERDICT_ALPHA = ALPHA / 3  # A verdict asks three questions: chance, and the two baselines.
DRAWS = 4999
_CELLS_AT_ONCE = 2**22
# We assume this correlation between a speaker's clips. It matters only if speakers differ in size.
_WORKING_CORRELATION = 0.04


class Estimate(NamedTuple):
    """A value with its standard error, and the degrees of freedom of that error."""

    value: float
    error: float
    freedom: float

    @property
    def interval(self) -> tuple[float, float]:
        """Student's 95% interval of a difference of shares. It excludes 0 just when p < 0.05."""
        margin = self.error * float(stdtrit(self.freedom, 1 - ALPHA / 2))
        return max(self.value - margin, -1.0), min(self.value + margin, 1.0)

    @property
    def p_value(self) -> float:
        """The two-sided p-value against a true value of 0."""
        return float(2 * stdtr(self.freedom, -abs(self.value) / max(self.error, 1e-300)))


def uar_interval(
    labels: np.ndarray, speakers: np.ndarray, answers: np.ndarray, inflation: float = 1
) -> tuple[float, float]:
    """Return Wilson's 95% interval, for as many independent clips as would give the same error.

    Each class needs two speakers. `inflation` multiplies the variance, here and below.
    """
    uar, error, freedom = _class_mean(labels, speakers, answers == labels)
    # Where all speakers score alike, nothing shows that a speaker's clips count as more than one.
    clips = uar * (1 - uar) / error**2 if error else speakers.max() + 1
    pull = inflation * float(stdtrit(freedom, 1 - ALPHA / 2)) ** 2 / clips
    margin = math.sqrt(pull * uar * (1 - uar) + pull**2 / 4)
    low, high = (float((uar + pull / 2 + sign * margin) / (1 + pull)) for sign in (-1, 1))
    return min(max(low, 0.0), uar), max(min(high, 1.0), uar)


def gain(
    labels: np.ndarray,
    speakers: np.ndarray,
    answers: np.ndarray,
    baseline: np.ndarray,
    inflation: float = 1,
) -> Estimate:
    """Estimate the UAR of `answers` minus that of `baseline`. Each class needs two speakers."""
    won = (answers == labels).astype(float) - (baseline == labels)
    value, error, freedom = _class_mean(labels, speakers, won)
    if not error:  # All speakers agree, so take the error that gives the sign test's p-value.
        error = abs(value / float(stdtrit(freedom, 0.5 ** min(speakers.max() + 1, 100))))
    return Estimate(value, error * math.sqrt(inflation), freedom)


def gain_over_corpora(gains: np.ndarray) -> Estimate | None:
    """Estimate the mean of one gain for each corpus, as the paired t-test does, if they vary."""
    if len(set(gains)) < 2:
        return None
    error = gains.std(ddof=1) / math.sqrt(len(gains))
    return Estimate(float(gains.mean()), float(error), len(gains) - 1)


def _class_mean(labels: np.ndarray, speakers: np.ndarray, values: np.ndarray) -> Estimate:
    """Estimate the mean over classes of each class's mean, with errors clustered by speaker.

    Residuals are corrected for leverage, and the degrees of freedom are Satterthwaite's, as Bell
    and McCaffrey (2002) propose. So a class of three speakers is not trusted like one of thirty.
    Where all speakers have the same labels, this is the t-test on the speakers' means.
    """
    support, totals = _by_speaker(labels, speakers), _by_speaker(labels, speakers, values)
    sizes = support.sum(axis=0)
    means, leverage = totals.sum(axis=0) / sizes, support / sizes
    # Under the working correlation, each speaker adds `part` to the variance of each class's mean.
    part = support * (1 + _WORKING_CORRELATION * (support - 1)) / sizes**2
    whole = part.sum(axis=0)
    shrunk = part * (1 - 2 * leverage) + leverage**2 * whole
    correction = np.sqrt(np.divide(part, shrunk, out=np.zeros_like(part), where=support > 0))
    residuals = (correction * (totals - support * means) / sizes).mean(axis=1)

    # The residuals' covariance is diag(diagonal) + left @ right.T, which is too large to form.
    diagonal = (correction**2 * part).sum(axis=1)
    lever, spread = correction * leverage, correction * part
    left, right = np.hstack([lever, spread]), np.hstack([lever * whole - spread, -lever])
    rest, inner = (left * right).sum(axis=1), right.T @ left
    squares = diagonal @ (diagonal + 2 * rest) + (inner * inner.T).sum()
    freedom = (diagonal + rest).sum() ** 2 / squares
    error = float(np.linalg.norm(residuals))
    return Estimate(float(means.mean()), error if error > 1e-12 else 0.0, float(freedom))


def _by_speaker(
    labels: np.ndarray, speakers: np.ndarray, weights: np.ndarray | float = 1
) -> np.ndarray:
    """Count the clips, or sum their `weights`, in a table of speakers × classes that occur."""
    codes = np.unique(labels, return_inverse=True)[1]
    table = np.zeros((speakers.max() + 1, codes.max() + 1))
    np.add.at(table, (speakers, codes), weights)
    return table


def _chunks(width: int) -> Iterator[int]:
    """Split the number `DRAWS` into pieces that fit in memory."""
    step = max(1, _CELLS_AT_ONCE // width)
    return (min(step, DRAWS - done) for done in range(0, DRAWS, step))


def fewest_speakers(labels: np.ndarray, speakers: np.ndarray) -> int:
    """Count the speakers of the class that has fewest."""
    return int(np.count_nonzero(_by_speaker(labels, speakers), axis=0).min())


def chance_p(
    labels: np.ndarray, speakers: np.ndarray, answers: np.ndarray, seed: int, inflation: float = 1
) -> float:
    """Return how often permuted labels give a UAR as high, which is a one-sided p-value.

    The labels of a speaker who has several are shuffled among that speaker's clips. Speakers who
    have one label exchange it with each other, for all their clips at once.
    """
    rng = np.random.default_rng(seed)
    classes = max(labels.max(), answers.max()) + 1
    single = np.count_nonzero(_by_speaker(labels, speakers), axis=1) == 1
    whole, mixed = np.flatnonzero(single[speakers]), np.flatnonzero(~single[speakers])
    mixed = mixed[np.argsort(speakers[mixed], kind="stable")]
    _, first, speaker_ids = np.unique(speakers[whole], return_index=True, return_inverse=True)
    answered, present = answers[np.r_[whole, mixed]], np.unique(labels)

    def uars(truths: np.ndarray) -> np.ndarray:
        cells = truths + classes * np.arange(len(truths))[:, np.newaxis]
        support, hits = (
            np.bincount(kept, minlength=classes * len(truths)).reshape(-1, classes)[:, present]
            for kept in (cells.ravel(), cells[truths == answered])
        )
        return (hits / support).mean(axis=1)

    observed, permuted = uars(labels[np.r_[whole, mixed]][np.newaxis])[0], []
    for draws in _chunks(len(labels)):
        traded = rng.permuted(np.tile(labels[whole][first], (draws, 1)), axis=1)[:, speaker_ids]
        shuffled = labels[mixed][np.argsort(speakers[mixed] + rng.random((draws, len(mixed))))]
        permuted.append(uars(np.hstack([traded, shuffled])))
    null = np.concatenate(permuted)
    null = null.mean() + math.sqrt(inflation) * (null - null.mean())
    return (int((null >= observed - 1e-12).sum()) + 1) / (DRAWS + 1)


def mcnemar_p(
    labels: np.ndarray, answers: np.ndarray, baseline: np.ndarray, inflation: float = 1
) -> float:
    """Return McNemar's p-value with continuity correction. It takes clips as independent."""
    won = int(((answers == labels) & (baseline != labels)).sum())
    lost = int(((answers != labels) & (baseline == labels)).sum())
    if not won + lost:
        return 1.0
    chi_squared = (abs(won - lost) - 1) ** 2 / (inflation * (won + lost))
    return math.erfc(math.sqrt(chi_squared / 2))


def holm(p_values: Sequence[float] | np.ndarray) -> np.ndarray:
    """Adjust p-values by Holm's method. A NaN stays NaN, and does not count as a test."""
    given = np.asarray(p_values, dtype=float)
    order = np.argsort(given)[: int((~np.isnan(given)).sum())]
    adjusted = np.full(len(given), np.nan)
    steps = given[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(steps), 1)
    return adjusted
