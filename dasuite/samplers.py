"""The samplers that a study can name: those of Optuna's that need no other package."""

from collections.abc import Callable
from typing import NamedTuple

from optuna import samplers

from dasuite.space import Space, list_values

BATCH = 8  # A sampler that learns is asked for this many trials at a time.
MAX_GRID = 100_000
# The default for a space that fits its budget: every point is enqueued, in a seeded order.
SHUFFLED_GRID = "shuffled grid"


class Sampler(NamedTuple):
    """`build` takes the space and a seed. `lists_space` says that it needs a finite one."""

    build: Callable[[Space, int], samplers.BaseSampler]
    reads_scores: bool = False
    lists_space: bool = False


def _grid(space: Space, seed: int) -> samplers.GridSampler:
    values = {name: list(list_values(d)) for name, d in space.searched.items()}
    return samplers.GridSampler(values, seed)


SAMPLERS = {
    "tpe": Sampler(lambda _, seed: samplers.TPESampler(seed=seed, n_startup_trials=BATCH), True),
    "nsga-ii": Sampler(lambda _, seed: samplers.NSGAIISampler(seed=seed), True),
    "nsga-iii": Sampler(lambda _, seed: samplers.NSGAIIISampler(seed=seed), True),
    "random": Sampler(lambda _, seed: samplers.RandomSampler(seed)),
    "qmc": Sampler(lambda _, seed: samplers.QMCSampler(scramble=True, seed=seed)),
    "grid": Sampler(_grid, lists_space=True),
    "brute-force": Sampler(lambda _, seed: samplers.BruteForceSampler(seed), lists_space=True),
}
