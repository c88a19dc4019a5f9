"""Telling from the features whether two tables hold the same people."""

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.preprocessing import StandardScaler, normalize

# These bound the time and memory that a large table takes.
_MOST_SPEAKERS = 1000
_MOST_ROWS = 3000
# Two strangers with one number may well share a sex or a site. They are allowed to be each other's
# nearest speaker this many times as often as any other two.
_HIDDEN_GROUPS = 4
# The levels of the tests for speakers with the same name, and for those with any names.
_NAMESAKE_LEVEL = 3e-4
_ANY_NAME_LEVEL = 1e-5


def same_people(
    X_a: np.ndarray,
    speakers_a: np.ndarray,
    labels_a: np.ndarray,
    X_b: np.ndarray,
    speakers_b: np.ndarray,
) -> list[tuple[str, str]]:
    """Find the speakers of one table whose features show them to be speakers of another.

    One person's rows in the two tables lie nearer together than any two speakers of one table do.
    Strangers rarely do, and only by a little. `docs/leaks.md` gives the error rates.

    Parameters
    ----------
    X_a, X_b : ndarray of shape (n_rows, n_features)
    speakers_a, speakers_b : ndarray of str
        The speaker of each row. Equal names are a hint, and no proof.
    labels_a : ndarray
        The first table's labels, so that a shared class does not pass for a shared person.

    Returns
    -------
    list of (str, str)
        A name from each table for each person found.
    """
    namesakes = np.intersect1d(speakers_a, speakers_b)
    (rows_a, a), (rows_b, b) = _sample(speakers_a, namesakes), _sample(speakers_b, namesakes)
    names, n_a = np.r_[a.categories, b.categories], len(a.categories)
    if len(names) < 3:
        return []
    speakers = np.r_[a.codes, n_a + b.codes.astype(int)]
    scale = StandardScaler().fit_transform
    pairs = []
    # Scaling each table by itself removes a shift between them, but needs many speakers in both.
    for X in (
        scale(np.r_[X_a[rows_a], X_b[rows_b]]),
        np.r_[scale(X_a[rows_a]), scale(X_b[rows_b])],
    ):
        centres = _centres(_without_classes(X.clip(-3, 3), labels_a[rows_a]), speakers)
        distances = np.sqrt(np.maximum(2 - 2 * centres @ centres.T, 1e-12))
        np.fill_diagonal(distances, np.inf)
        chance = _chance_of_lead(distances, n_a, X.shape[1])
        pairs += _namesakes(distances, chance, names[:n_a, None] == names[n_a:])
        pairs += _under_any_name(chance)
    return sorted({(names[i], names[n_a + j]) for i, j in pairs})


def _sample(speakers: np.ndarray, namesakes: np.ndarray) -> tuple[np.ndarray, pd.Categorical]:
    """The rows to compare, and their speakers."""
    chosen = np.r_[namesakes, np.setdiff1d(speakers, namesakes)][:_MOST_SPEAKERS]
    shuffled = pd.Series(speakers).sample(frac=1, random_state=0)
    sample = shuffled[shuffled.isin(chosen)].groupby(shuffled).head(_MOST_ROWS // len(chosen))
    return sample.index.to_numpy(), pd.Categorical(sample)


def _without_classes(X: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Subtract each row's class mean. The rows after the labelled ones take the nearest mean."""
    codes = pd.factorize(labels)[0]
    means = pd.DataFrame(X[: len(codes)]).groupby(codes).mean().to_numpy()
    nearest = np.argmin(np.sum(means**2, axis=1) - 2 * X[len(codes) :] @ means.T, axis=1)
    return X - means[np.r_[codes, nearest]]


def _centres(X: np.ndarray, speakers: np.ndarray) -> np.ndarray:
    """Each speaker's mean at unit length, shrunk along the axes that vary within a speaker."""
    centres = pd.DataFrame(X).groupby(speakers).mean().to_numpy()
    residuals = (X - centres[speakers])[:: 1 + len(X) // 500]
    # The axes come from the rows' inner products, which is far quicker than an SVD of a wide
    # table. A tall table is first cut to a square one with the same axes.
    if len(residuals) > X.shape[1]:
        residuals = np.linalg.qr(residuals, mode="r")
    variances, weights = np.linalg.eigh(residuals @ residuals.T)
    ridge = variances.sum() / X.shape[1] + 1e-9
    total = ridge + variances.clip(min=0)
    # This is the shrinkage `1 - sqrt(ridge / total)` over the variance, which may be zero.
    shrinkage = 1 / (total + np.sqrt(ridge * total))
    return normalize(
        centres - (centres @ residuals.T @ weights * shrinkage) @ weights.T @ residuals
    )


def _chance_of_lead(distances: np.ndarray, n_a: int, n_features: int) -> np.ndarray:
    """For each pair across the tables, how often a nearest stranger leads the next by as much.

    The ratio of the two distances, to the power of the data's dimension, is uniform. The speakers
    within each table are strangers, so they give a lower bound on that dimension.
    """
    tables = (distances[:n_a, :n_a], distances[n_a:, n_a:])
    nearest = [np.sort(table)[:, :2] for table in tables if len(table) > 2]
    dimension = 1.0
    if nearest:
        leads = np.diff(np.log(np.concatenate(nearest)))
        dimension = min(stats.gamma.ppf(0.05, len(leads)) / (leads.sum() + 1e-9), n_features - 1)
    second = np.sort(distances)[:, 1]
    ratios = distances[:n_a, n_a:] / np.minimum(second[:n_a, None], second[n_a:])
    return np.minimum(ratios, 1) ** dimension


def _namesakes(
    distances: np.ndarray, chance: np.ndarray, same_name: np.ndarray
) -> list[tuple[int, int]]:
    """The namesakes that are among each other's nearest speakers, if too many for chance."""
    i, j = np.nonzero(same_name)
    nearer = distances[[i, len(same_name) + j]] <= distances[i, len(same_name) + j][:, None]
    rank = nearer.sum(axis=2).mean(axis=0)
    # Within a group of similar people, a namesake is the fifth nearest as often as the nearest.
    per_rank = np.sum((rank > 2) & (rank <= 6)) / 4 / max(len(rank), 1)
    per_rank = min(max(per_rank, _HIDDEN_GROUPS / (len(distances) - 1)), 0.5)
    p_values = np.where(rank <= 3, per_rank * rank * chance[i, j], 1).clip(max=1)
    found = _too_small(p_values, len(p_values), _NAMESAKE_LEVEL)
    found |= found.any() & (rank <= 2)
    return list(zip(i[found], j[found], strict=True))


def _under_any_name(chance: np.ndarray) -> list[tuple[int, int]]:
    """The speakers with a match far nearer than any other, if there are several such."""
    p_values = chance.min(axis=1)
    found = _too_small(np.where(p_values < 0.01, p_values, 1), min(chance.shape), _ANY_NAME_LEVEL)
    if found.sum() < 2:
        return []
    # Where nearly every speaker has a match, the narrow matches are real too.
    if np.sum(p_values < 1) > 0.8 * min(chance.shape):
        found = p_values < 1
    return list(zip(np.flatnonzero(found), chance.argmin(axis=1)[found], strict=True))


def _too_small(p_values: np.ndarray, n_tests: int, level: float) -> np.ndarray:
    """The smallest p-values, if together they are significant: the Berk-Jones test."""
    ordered = np.sort(p_values)[:n_tests]
    tails = stats.binom.sf(np.arange(len(ordered)), n_tests, ordered)
    return p_values <= (ordered[tails.argmin()] if (tails < level).any() else -1)
