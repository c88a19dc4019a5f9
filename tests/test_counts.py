"""Sparse counts are found from the source's features, and scaled as counts."""

import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler, scale

from dasuite.domain import Domain
from dasuite.networks.frames import Framed
from dasuite.steps import KNN, Pipeline
from dasuite.steps.counts import ScaleWithCounts


def fitted(X, X_target=None, rule="per-domain", widths=None):
    step = ScaleWithCounts(rule, widths or (X.shape[1],))
    return step.fit(Domain(X, "source"), Domain(X if X_target is None else X_target))


def words(seed, n_rows=600):
    return np.random.default_rng(seed).poisson(0.3, (n_rows, 6)).astype(float)


def test_only_a_view_of_sparse_counts_is_treated_as_counts():
    rng, counts = np.random.default_rng(0), words(0)
    others = np.hstack([rng.poisson(3, (600, 2)), counts[:, :3] * rng.choice([-1, 1], (600, 3))])
    counts[:, :2] = 0
    counts[:4, 0] = counts[:5, 1] = 9
    X = np.hstack([counts, others])
    step = fitted(X, widths=(6, 2, 3))
    roots = scale(np.sqrt(counts[:, 1:]), with_std=False)
    expected = np.hstack([np.zeros((600, 1)), roots, scale(others)])
    np.testing.assert_allclose(step.transform(Domain(X)), expected, atol=1e-12)
    restored = ScaleWithCounts("per-domain", (6, 2, 3)).restore(step.state())
    framed = restored.transform(Domain(Framed(X, {})))
    np.testing.assert_allclose(framed.vectors, expected, atol=1e-12)


def test_a_column_in_other_units_among_indicators_is_still_standardised():
    income = np.random.default_rng(0).uniform(1e4, 1e5, (600, 1))
    X = np.hstack([np.eye(5)[np.arange(600) % 5]] * 3 + [income])
    scaled = fitted(X).transform(Domain(X))
    np.testing.assert_allclose(scaled[:, -1:], scale(np.sqrt(income)))
    np.testing.assert_allclose(scaled[:, :-1], X[:, :-1] - 0.2)


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_unit_of_the_counts_does_not_matter(unit):
    X, X_target = words(0), words(1)
    expected = fitted(X, X_target).transform(Domain(X_target))
    scaled = fitted(unit * X, unit * X_target).transform(Domain(unit * X_target))
    np.testing.assert_allclose(scaled, expected)


@pytest.mark.parametrize("rule", ["per-domain", "source", "centre", "none"])
def test_each_rule_subtracts_its_own_mean(rule):
    X, X_target = words(0), words(1)
    centre = StandardScaler(with_mean=rule != "none", with_std=False)
    centre.fit(np.sqrt(X if rule == "source" else X_target))
    scaled = fitted(X, X_target, rule).transform(Domain(X_target))
    np.testing.assert_allclose(scaled, centre.transform(np.sqrt(X_target)))


@pytest.mark.parametrize("n_rows", [4, 100])
def test_a_small_source_loses_only_the_columns_that_it_never_uses(n_rows):
    step = fitted(4 * np.eye(n_rows, n_rows + 1), rule="none")
    row = step.transform(Domain(np.full((1, n_rows + 1), -4.0)))
    np.testing.assert_array_equal(row, [[-2] * n_rows + [0]])


def test_a_cached_target_is_not_shared_between_sources():
    target, y = Domain(words(1), key="words of the target"), np.arange(600) % 2
    for n_used in (6, 3):
        source = Domain(words(0) * (np.arange(6) < n_used), "source", y, key=f"{n_used} words")
        pipeline = Pipeline([ScaleWithCounts("per-domain", (6,)), KNN(1)]).fit(source, target)
        assert pipeline.transform(target).X.any(axis=0).sum() == n_used
