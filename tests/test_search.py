"""The sampler, the memo and the workers."""

import contextlib
import functools
import os

import numpy as np
import pytest
from helpers import config_for, small_pair
from hypothesis import given, settings
from hypothesis import strategies as st

from dasuite import SweepConfig
from dasuite.console import Reporter
from dasuite.memo import freeze, shared
from dasuite.methods import SubspaceAlignment
from dasuite.records import Trial
from dasuite.search import jobs
from dasuite.search.plan import plan_sweep
from dasuite.search.sampler import next_trials
from dasuite.space import Choice, Range, Space
from dasuite.workers import WorkerDied, Workers
from dasuite.workers.handles import ROLE
from dasuite.workers.pool import Pool


def space_of(**values):
    parameters = SubspaceAlignment.parameters
    return Space(parameters, {p.name: p.default for p in parameters} | values).applicable()


def search(space, budget, done=(), at_once=None):
    done = list(done)
    while batch := next_trials(space, budget, 0, done):
        for trial in batch[::-1][:at_once]:
            trial.metrics["score"] = -abs(trial.point["dim"] - 70) - abs(
                trial.point.get("k", 0) - 9
            )
            done.append(trial)
    return done


def points(trials):
    return sorted(tuple(map(str, trial.point.values())) for trial in trials)


def test_a_space_that_fits_the_budget_is_run_whole_and_once():
    space = space_of(dim=Range(1, 3), k=Choice((1, 5)), classifier=Choice(("knn", "svm")))
    assert space.size == len(set(points(search(space, 300)))) == 3 * (2 + 5)


@settings(max_examples=5)
@given(st.integers(20, 35))
def test_tpe_never_repeats_a_point_even_in_a_nearly_full_space(budget):
    space = space_of(dim=Range(1, 12, 2), k=Range(1, 6))
    trials = search(space, budget)
    assert len(trials) == len(set(points(trials))) == budget
    assert all(trial.point in space for trial in trials)


def test_tpe_homes_in_and_goes_the_same_way_when_cut_short_or_extended():
    space = space_of(dim=Range(1, 100))
    whole = search(space, 48)
    scores = [trial.metrics["score"] for trial in whole]
    assert np.mean(scores[-16:]) > np.mean(scores[:8]) + 10
    assert points(search(space, 48, at_once=3)) == points(whole)
    assert points(search(space, 48, search(space, 20))) == points(whole)


def test_a_vast_or_endless_space_is_sampled():
    vast = space_of(dim=Range(1, 10**6), k=Range(1, 10**6))
    mixed = space_of(classifier=Choice(("knn", "svm")), C=Range(0.01, 10.0, log=True))
    for space in (vast, mixed):
        trials = search(space, 20)
        assert len(trials) == 20
        assert all(t.point in space and ("k" in t.point) != ("C" in t.point) for t in trials)


def test_only_frozen_arrays_are_memoised():
    calls = []

    @shared
    def doubled(array):
        calls.append(1)
        return 2 * array

    loose = np.ones(3)
    doubled(loose)
    loose += 1
    assert doubled(loose).tolist() == [4, 4, 4]
    assert doubled(doubled(freeze(loose))) is doubled(doubled(freeze(loose.copy())))
    assert len(calls) == 4


def test_trials_share_one_svd_a_corpus_and_one_tsne_a_dimension(monkeypatch):
    calls = []
    for module, name in ((np.linalg, "eigh"), (jobs, "embed")):

        def counting(*args, real=getattr(module, name), name=name):  # noqa: B008
            calls.append((name, args[0].shape[1]))
            return real(*args)

        monkeypatch.setattr(module, name, counting)

    with Workers(1) as workers:
        config = SweepConfig.load(config_for(*small_pair(seed=77)))
        [plan] = plan_sweep(config, workers, Reporter(quiet=True))
        trials = [Trial(point=point) for point in plan.space]
        outcomes = jobs.run_trials(plan.study, plan.problem, workers.share(plan.truth), trials)
    assert [outcome.trial.error for outcome in outcomes] == [None] * 6
    assert [calls.count(call) for call in [("eigh", 14), ("embed", 2), ("embed", 3)]] == [2, 1, 1]


def test_a_job_that_kills_its_worker_costs_no_other_job():
    with Workers(2) as workers:
        for number in range(8):
            workers.submit(number, *((os._exit, 1) if number == 3 else (abs, -number)))
        answers = dict(workers.results())
    assert isinstance(answers.pop(3), WorkerDied)
    assert answers == {number: number for number in range(8) if number != 3}


def test_with_gpus_the_pool_has_a_worker_each():
    with contextlib.closing(Pool(None)) as pool:
        role = functools.partial(os.getenv, ROLE)
        pool.use_gpus(lambda: 0)
        assert pool.submit(role).result() == "cpu"
        pool.use_gpus(lambda: 3)
        assert (pool.count, pool.submit(role).result()) == (3, "gpu")


def test_a_jobs_own_error_reaches_the_driver():
    with Workers(1) as workers, pytest.raises(ValueError, match="invalid literal"):
        workers.run(int, "x")
