"""A few hundred features that stand for a kernel, so that no n × n matrix is needed."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.linalg
from sklearn.utils import gen_batches

from dasuite.domain import Domain
from dasuite.steps.base import Step

_COMPONENTS, _LANDMARKS, _ROWS_TO_FIT = 256, 600, 4000
_LOCAL_COMPONENTS = 32  # The Gaussian reads only these, since noise evens out all distances.
# A constant coordinate, as long as ten average features. It keeps a short row's length readable.
_CONSTANT_FEATURES = 10
_JITTER, _ROWS_AT_ONCE = 1e-4, 512


@dataclass(eq=False)
class KernelFeatures(Step):
    """Nyström features of a linear plus a Gaussian kernel, on rows of about unit length.

    Both corpora give the principal components on which the kernel is computed, and its landmarks.
    `gamma` is the Gaussian's inverse width, and `seed` fixes the sample of rows.
    """

    gamma: float
    seed: int

    def fit(self, source: Domain, target: Domain) -> Self:
        from sklearn.utils.extmath import randomized_svd

        rng = np.random.default_rng(self.seed)
        corpora = map(Domain.read, (source, target))
        sample = [X[rng.permutation(len(X))[: _ROWS_TO_FIT // 2]] for X in corpora]
        rows = rng.permutation(np.vstack(sample))
        self.floor_ = np.asarray(_CONSTANT_FEATURES * np.mean(rows**2) or 1.0)
        rows = self._unit_rows(rows)
        # Single precision halves the time, and any basis near the leading one would do.
        axes = randomized_svd(rows.astype(np.float32), _COMPONENTS, n_iter=2, random_state=0)[2]
        self.components_ = axes.T
        self.landmarks_ = rows[:_LANDMARKS] @ self.components_
        kernel = self._kernel(self.landmarks_)
        root = np.linalg.cholesky(kernel + _JITTER * np.eye(len(kernel)))
        self.whitening_ = scipy.linalg.solve_triangular(root, np.eye(len(root)), lower=True).T
        return self

    def transform(self, domain: Domain) -> np.ndarray:
        features = np.empty((len(domain.X), len(self.landmarks_)))
        for rows in gen_batches(len(features), _ROWS_AT_ONCE):
            components = self._unit_rows(domain.X[rows]) @ self.components_
            features[rows] = self._kernel(components) @ self.whitening_
        return features

    def _unit_rows(self, X: np.ndarray) -> np.ndarray:
        return X / np.sqrt(np.vecdot(X, X) + self.floor_)[:, np.newaxis]

    def _kernel(self, rows: np.ndarray) -> np.ndarray:
        leading = rows[:, :_LOCAL_COMPONENTS], self.landmarks_[:, :_LOCAL_COMPONENTS]
        squares = [np.vecdot(points, points) for points in leading]
        distances = np.add.outer(*squares) - 2 * leading[0] @ leading[1].T
        gaussian = np.exp(-self.gamma * distances / np.mean(2 * squares[1]).clip(1e-9))
        return (rows @ self.landmarks_.T + gaussian) / 2
