"""A study as Optuna sees it. Optuna is asked for every trial, and told every score."""

import itertools
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

import optuna
from optuna.distributions import CategoricalDistribution, IntDistribution
from optuna.trial import TrialState

from dasuite.parameters import Distribution, Params, Value
from dasuite.records import Study, Trial
from dasuite.results.optuna_study import frozen_trial, quiet_optuna
from dasuite.samplers import BATCH, SAMPLERS, SHUFFLED_GRID

_ATTEMPTS = 3
_BEST_KEPT, _LATEST_KEPT = 100, 300

_Key = frozenset[tuple[str, Value]]


class Search:
    """Proposes a study's missing trials, and never one twice.

    To resume, it asks again from the start with the same seed, and answers from the `recorded`
    trials. So any sampler goes on exactly as if it had not been stopped.
    """

    def __init__(self, study: Study, recorded: Sequence[Trial]) -> None:
        self._study, self._n_missing = study, study.n_trials - len(recorded)
        self._to_replay = {_key(trial.params): trial for trial in recorded}
        self._pending: dict[_Key, optuna.Trial] = {}
        self._seen: set[_Key] = set()
        self._random = optuna.samplers.RandomSampler(study.seed + 1)
        self._grid = study.space.grid() if study.sampler == SHUFFLED_GRID else []
        self._grid = random.Random(study.seed).sample(self._grid, len(self._grid))
        # These two need no earlier trial, so they can be asked while trials are running.
        self._waits = study.sampler not in (SHUFFLED_GRID, "random")
        self._has_diverged = False
        with quiet_optuna():
            sampler = SAMPLERS.get(study.sampler, SAMPLERS["random"]).build(study.space, study.seed)
            self.optuna = optuna.create_study(direction="maximize", sampler=sampler)

    def ask(self, most: int) -> list[Params]:
        """The next trials to run. There are none while the sampler waits for scores."""
        if self._waits and self._pending:
            return []
        fresh: list[Params] = []
        with quiet_optuna():
            while self._n_missing > 0 and not fresh:
                if self._waits:
                    self._catch_up()
                replayed = []
                for params in itertools.islice(self._proposals(), BATCH if self._waits else most):
                    if recorded := self._to_replay.pop(_key(params), None):
                        replayed.append(recorded)
                    else:
                        fresh.append(params)
                        self._n_missing -= 1
                for trial in replayed:
                    self.tell(trial)
        self._has_diverged = True
        return fresh

    def tell(self, trial: Trial) -> None:
        self._finish(self._pending.pop(_key(trial.params)), trial.metrics.get("score"))

    def _proposals(self) -> Iterator[Params]:
        attempts = 0
        while self._n_missing > 0:
            point = self._grid.pop() if self._grid else None
            # A sampler keeps returning to a good point of a small space.
            if point is None and attempts >= _ATTEMPTS:
                point = self._unseen_at_random()
            if point is not None:
                self.optuna.enqueue_trial(point)
            trial, space = self.optuna.ask(), self._study.space
            if point is None:
                params = space.draw(partial(_suggest, trial))
            else:  # An ensemble's member may lack a parameter that another has.
                params = point
                for name in filter(point.__contains__, space.searched):
                    _suggest(trial, name, space.distributions[name])
            if _key(params) in self._seen:
                self._finish(trial, None)
                attempts += 1
                continue
            self._seen.add(_key(params))
            self._pending[_key(params)], attempts = trial, 0
            yield params

    def _unseen_at_random(self) -> Params:
        no_trial = optuna.trial.create_trial(state=TrialState.RUNNING)
        suggest = partial(self._random.sample_independent, self.optuna, no_trial)
        draws = (self._study.space.draw(suggest) for _ in itertools.count())
        return next(params for params in draws if _key(params) not in self._seen)

    def _finish(self, trial: optuna.Trial, score: float | None) -> None:
        state = TrialState.FAIL if score is None else TrialState.COMPLETE
        # At a grid's end its sampler calls `stop`, which Optuna refuses outside `optimize`.
        with quiet_optuna(), suppress(RuntimeError):
            self.optuna.tell(trial, score, state)

    def _catch_up(self) -> None:
        """Add the recorded trials that the replay has missed, and bound what TPE has to model."""
        if self._has_diverged:
            missed = self._to_replay.values()
            self.optuna.add_trials(frozen_trial(self._study.space, trial) for trial in missed)
            self._seen |= self._to_replay.keys()
            self._to_replay = {}
        scored = self.optuna.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
        if self._study.sampler == "tpe" and len(scored) > 2 * _BEST_KEPT + _LATEST_KEPT:
            best = sorted(scored[:-_LATEST_KEPT], key=lambda trial: -(trial.value or 0))
            self.optuna = optuna.create_study(direction="maximize", sampler=self.optuna.sampler)
            self.optuna.add_trials(best[:_BEST_KEPT] + scored[-_LATEST_KEPT:])


def _key(params: Params) -> _Key:
    return frozenset(params.items())


def _suggest(trial: optuna.Trial, name: str, distribution: Distribution) -> Value:
    if isinstance(distribution, CategoricalDistribution):
        return trial.suggest_categorical(name, distribution.choices)  # type: ignore[return-value]
    if isinstance(distribution, IntDistribution):
        return trial.suggest_int(name, **vars(distribution))
    high = distribution.high + 1e-9 * (distribution.step or 0)  # As in `span`, for the last step.
    return trial.suggest_float(
        name, distribution.low, high, step=distribution.step, log=distribution.log
    )
