"""Sparse codes by orthogonal matching pursuit, and K-SVD (Aharon, Elad and Bruckstein, 2006)."""

import numpy as np

_TWINS = 0.9  # two atoms this alike share the work of one


def sparse_codes(signals: np.ndarray, atoms: np.ndarray, nonzero: int) -> np.ndarray:
    """Signals × atoms. All signals take each step together; scikit-learn's go one by one."""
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
    noise = 1e-3 * rng.normal(size=(count, signals.shape[1]))  # so that no atom starts at zero
    atoms = _unit(signals[rng.choice(len(signals), count, replace=len(signals) < count)] + noise)
    for _ in range(rounds):
        codes = sparse_codes(signals, atoms, nonzero)
        errors = signals - codes @ atoms
        worst = np.argsort(-np.vecdot(errors, errors))
        for place in range(count):
            users = np.flatnonzero(codes[:, place])
            left = errors[users] + np.outer(codes[users, place], atoms[place])
            if len(users) and np.abs(atoms[:place] @ atoms[place]).max(initial=0) < _TWINS:
                # The leading right singular vector of what this atom is left to explain.
                atoms[place] = np.linalg.eigh(left.T @ left)[1][:, -1]
                errors[users] = left - np.outer(left @ atoms[place], atoms[place])
            else:  # an idle or twin atom starts again from a badly explained signal
                atoms[place] = _unit(signals[worst[place % len(worst)]] + noise[place])
    return atoms


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)
