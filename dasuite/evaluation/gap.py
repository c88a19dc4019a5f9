"""How far apart two corpora lie."""

import numpy as np

_MOST_ROWS = 400


def mmd(source: np.ndarray, target: np.ndarray) -> float:
    """Estimate the maximum mean discrepancy, with a Gaussian kernel of the median width.

    The result is the root of the unbiased estimate, from an even sample of a large corpus. It is 0
    where the corpora look alike, and about 1 where they lie wholly apart.
    """
    X_source, X_target = (X[:: -(-len(X) // _MOST_ROWS)] for X in (source, target))
    rows = np.vstack([X_source, X_target])
    rows -= rows.mean(axis=0)
    norms = np.vecdot(rows, rows)
    squares = np.maximum(norms[:, np.newaxis] + norms - 2 * rows @ rows.T, 0)
    kernel = np.exp(-squares / (np.median(squares) or 1.0))
    np.fill_diagonal(kernel, 0)
    n, m = len(X_source), len(X_target)
    within = kernel[:n, :n].sum() / (n * (n - 1)) + kernel[n:, n:].sum() / (m * (m - 1))
    return float(np.sqrt(max(within - 2 * kernel[:n, n:].mean(), 0)))
