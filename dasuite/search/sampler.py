"""Which points to try next: a whole grid, or a batch from Optuna's TPE."""

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from dasuite.records import Trial
from dasuite.space import Choice, Point, Range, Space, Value, Values

if TYPE_CHECKING:
    import optuna

BATCH = 8
_TPE_ATTEMPTS = 3
_BEST_TOLD, _LATEST_TOLD = 100, 300


def next_trials(space: Space, budget: int, seed: int, done: Sequence[Trial]) -> list[Trial]:
    """The trials to run now. They depend on `done` alone, so a resumed study goes the same way."""
    seen = {_key(trial.point) for trial in done}
    if space.size <= budget:
        return [Trial(point=point) for point in space if _key(point) not in seen]
    if len(done) >= budget:
        return []
    last = max((trial.asked_after for trial in done), default=0)
    history = [trial for trial in done if trial.asked_after < last]
    if len(history) == last and len(done) - last < BATCH:
        # The last batch was cut short: asking again gives its other points.
        batch = _ask(space, seed, history)
    else:
        history, batch = list(done), _ask(space, seed, done)
    fresh = [point for point in batch if _key(point) not in seen]
    return [Trial(point=point, asked_after=len(history)) for point in fresh[: budget - len(done)]]


def to_optuna(
    space: Space, trials: Sequence[Trial], metrics: bool = True, **options: Any
) -> "optuna.Study":
    """An Optuna study that holds these trials and, for a person to read, all their `metrics`."""
    import optuna

    with quiet_optuna():
        study = optuna.create_study(direction="maximize", **options)
    distributions = {name: _distribution(space.values[name]) for name in space.searched}
    for trial in sorted(trials, key=lambda t: (t.asked_after, space.complexity(t.point))):
        params = {name: value for name, value in trial.point.items() if name in distributions}
        state = optuna.trial.TrialState.FAIL if trial.error else optuna.trial.TrialState.COMPLETE
        study.add_trial(
            optuna.trial.create_trial(
                state=state,
                value=trial.metrics.get("score"),
                params=params,
                distributions={name: distributions[name] for name in params},
                user_attrs={**trial.metrics, "run_id": trial.run_id} if metrics else {},
            )
        )
    return study


def _ask(space: Space, seed: int, history: Sequence[Trial]) -> list[Point]:
    import optuna

    # A seeded sampler replays its first points, so each batch has a seed of its own.
    rng = np.random.default_rng([seed, len(history)])
    sampler = optuna.samplers.TPESampler(seed=int(rng.integers(2**31)), n_startup_trials=BATCH)
    study = to_optuna(space, _telling(history), metrics=False, sampler=sampler)
    seen = {_key(trial.point) for trial in history}

    def from_tpe() -> Point:
        trial = study.ask()
        point = _draw(space, lambda name, values: _suggest(trial, name, values))
        if _key(point) in seen:
            study.tell(trial, state=optuna.trial.TrialState.FAIL)
        return point

    batch = []
    with quiet_optuna():
        for _ in range(int(min(BATCH, space.size - len(seen)))):
            # TPE keeps returning to a good point in a small space; chance then finds a new one.
            candidates = itertools.chain(
                (from_tpe() for _ in range(_TPE_ATTEMPTS)),
                (_draw(space, lambda _, values: _random(values, rng)) for _ in itertools.count()),
            )
            batch.append(next(point for point in candidates if _key(point) not in seen))
            seen.add(_key(batch[-1]))
    return batch


def _telling(history: Sequence[Trial]) -> Sequence[Trial]:
    """The best trials and the latest, so that a long search costs no more a batch."""
    if len(history) <= _BEST_TOLD + _LATEST_TOLD:
        return history
    ranked = sorted(history, key=lambda t: (-t.metrics.get("score", -1), str(t.point)))
    return ranked[:_BEST_TOLD] + sorted(ranked[_BEST_TOLD:], key=_age)[-_LATEST_TOLD:]


def _age(trial: Trial) -> int:
    return trial.asked_after


def _key(point: Point) -> frozenset[tuple[str, Value]]:
    return frozenset(point.items())


def _draw(space: Space, choose: Any) -> Point:
    point: Point = {}
    for parameter in sorted(space.parameters, key=lambda parameter: parameter.when is not None):
        if parameter.applies(point):
            values = space.values[parameter.name]
            searched = values.size > 1
            point[parameter.name] = (
                choose(parameter.name, values) if searched else next(iter(values))
            )
    return {p.name: point[p.name] for p in space.parameters if p.name in point}


def _top(values: Range) -> int | float:
    return values.high if values.stride is None else values.at(int(values.size) - 1)


def _distribution(values: Values) -> "optuna.distributions.BaseDistribution":
    from optuna import distributions

    if isinstance(values, Choice):
        return distributions.CategoricalDistribution(values.options)
    if isinstance(values.low, int):
        step = int(values.step or 1)
        return distributions.IntDistribution(values.low, int(_top(values)), values.log, step)
    return distributions.FloatDistribution(values.low, _top(values), values.log, values.step)


def _suggest(trial: "optuna.Trial", name: str, values: Values) -> Any:
    if isinstance(values, Choice):
        return trial.suggest_categorical(name, values.options)
    if isinstance(values.low, int):
        step = int(values.step or 1)
        return trial.suggest_int(name, values.low, int(_top(values)), step=step, log=values.log)
    value = trial.suggest_float(name, values.low, _top(values), step=values.step, log=values.log)
    return values.at(round((value - values.low) / values.step)) if values.step else value


def _random(values: Values, rng: np.random.Generator) -> Value:
    if isinstance(values, Choice):
        return values.options[rng.integers(len(values.options))]
    if math.isfinite(values.size):
        return values.at(int(rng.random() * values.size))
    return float(rng.uniform(values.low, values.high))


@contextmanager
def quiet_optuna() -> Iterator[None]:
    import optuna

    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(level)
