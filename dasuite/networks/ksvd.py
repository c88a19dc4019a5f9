"""Sparse codes by orthogonal matching pursuit, and K-SVD (Aharon, Elad and Bruckstein, 2006)."""

import numpy as np

_MAX_COHERENCE = 0.9  # Two atoms with a larger cosine count as duplicates.


def sparse_codes(signals: np.ndarray, atoms: np.ndarray, nonzero: int) -> np.ndarray:
    """Codes of shape (n_signals, n_atoms), for all signals at once, unlike in scikit-learn."""
    gram, products = atoms @ atoms.T, signals @ atoms.T
    solvable = gram + 10 * np.finfo(gram.dtype).eps * np.eye(len(atoms), dtype=gram.dtype)
    codes, every = np.zeros_like(products), np.arange(len(signals))[:, np.newaxis]
    chosen = np.empty((len(signals), 0), dtype=int)
    for step in range(nonzero):
        unexplained = np.abs(products - codes @ gram if step else products)
        unexplained[every, chosen] = -1
        chosen = np.column_stack([chosen, unexplained.argmax(axis=1)])
        among = solvable[chosen[:, :, np.newaxis], chosen[:, np.newaxis]]
        codes[every, chosen] = np.linalg.solve(among, products[every, chosen, np.newaxis])[..., 0]
    return codes


def ksvd(
    signals: np.ndarray, count: int, nonzero: int, rounds: int, rng: np.random.Generator
) -> np.ndarray:
    """`count` atoms of unit length, of which each signal is about a sum of `nonzero`."""
    noise = 1e-3 * rng.normal(size=(count, signals.shape[1]))  # No atom may start at zero.
    atoms = _unit(signals[rng.choice(len(signals), count, replace=len(signals) < count)] + noise)
    for _ in range(rounds):
        codes = sparse_codes(signals, atoms, nonzero)
        errors = signals - codes @ atoms
        worst = np.argsort(-np.vecdot(errors, errors))
        for index in range(count):
            users = np.flatnonzero(codes[:, index])
            residual = errors[users] + np.outer(codes[users, index], atoms[index])
            if len(users) and np.abs(atoms[:index] @ atoms[index]).max(initial=0) < _MAX_COHERENCE:
                # The new atom is the residual's leading right singular vector.
                atoms[index] = np.linalg.eigh(residual.T @ residual)[1][:, -1]
                errors[users] = residual - np.outer(residual @ atoms[index], atoms[index])
            else:  # An unused or duplicate atom restarts from a badly explained signal.
                atoms[index] = _unit(signals[worst[index % len(worst)]] + noise[index])
    return atoms


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)
