"""Optuna's part, the cache, and the jobs."""

import contextlib
import functools
import os

import numpy as np
import optuna
import pytest
from helpers import config_for, planned, refusal, small_pair
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

import dasuite
from dasuite.cache import cached, derive_key
from dasuite.records import Trial
from dasuite.samplers import SAMPLERS
from dasuite.search import runner
from dasuite.search import trials as trial_jobs
from dasuite.search.sampler import Search
from dasuite.space import list_values
from dasuite.steps import KNN, Domain, Pipeline, Step
from dasuite.workers import WorkerDied, Workers
from dasuite.workers.handles import ROLE
from dasuite.workers.pool import Pool


def study_of(n_trials=300, sampler=None, **params):
    tables = small_pair(160)
    wide = [table.join(table.iloc[:, 4:].pow(2).add_suffix(" squared")) for table in tables]
    study = {"method": "sa", "trials": n_trials, "sampler": sampler, "params": params}
    [(plan, _)] = planned(config_for(*wide, studies=[study]))
    return plan.study


def search(study, recorded=(), at_once=None):
    """Run a study on a made-up score. With `at_once`, it is restarted after so many trials."""
    done, searcher = list(recorded), Search(study, recorded)
    while batch := searcher.ask(32):
        for params in batch[::-1][:at_once]:
            score = -abs(params["dim"] - 20) - abs(params.get("k", 0) - 9)
            done.append(Trial(params=params, metrics={"score": score}))
            searcher.tell(done[-1])
        searcher = Search(study, done) if at_once else searcher
    return done


def points(trials):
    return sorted(tuple(map(str, trial.params.values())) for trial in trials)


def test_a_space_that_fits_the_budget_is_run_whole_and_once():
    study = study_of(dim=range(1, 4), k=[1, 5], classifier=["knn", "svm"])
    trials = search(study)
    assert study.space.size == len(trials) == len(set(points(trials))) == 3 * (2 + 5)


def test_optuna_is_asked_for_and_told_every_trial_of_a_grid_in_a_shuffled_order(monkeypatch):
    told = []

    def tell(study, trial, value, state, real=optuna.Study.tell):
        told.append((trial.params["dim"], trial.params["k"], value))
        return real(study, trial, value, state)

    monkeypatch.setattr(optuna.Study, "tell", tell)
    studies = [{"method": "sa", "params": {"dim": [1, 2, 3], "k": range(1, 25)}}]
    monkeypatch.setattr(runner, "_FEWEST_A_ROUND", 32)  # So small a grid would be one round.
    table = dasuite.sweep(config_for(studies=studies), workers=0, quiet=True).trials
    assert sorted(told) == sorted(table[["dim", "k", "score"]].itertuples(index=False, name=None))
    dims, ks, _ = zip(*told[:32], strict=True)
    assert min(np.bincount(dims)[1:]) >= 6
    assert np.mean(ks) == pytest.approx(12.5, abs=3)


@settings(max_examples=5)
@given(st.integers(20, 35))
def test_tpe_never_repeats_a_point_even_in_a_nearly_full_space(budget):
    study = study_of(budget, dim=range(1, 12, 2), k=range(1, 7))
    trials = search(study)
    assert len(trials) == len(set(points(trials))) == budget
    assert all(trial.params in study.space for trial in trials)


def test_tpe_homes_in_and_is_extended_as_if_it_had_not_stopped():
    whole = search(study_of(48, dim=range(1, 29)))
    scores = [trial.metrics["score"] for trial in whole]
    assert np.mean(scores[-16:]) > np.mean(scores[:8]) + 5
    shorter = search(study_of(20, dim=range(1, 29)))
    assert points(search(study_of(48, dim=range(1, 29)), shorter)) == points(whole)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_every_sampler_repeats_nothing_and_resumes_on_the_same_way(sampler):
    study = study_of(60, sampler, dim=range(1, 9), k=range(1, 7), classifier=["knn", "svm"])
    whole = search(study)
    assert study.sampler == sampler
    assert len(set(points(whole))) == len(whole) == 60
    assert all(t.params in study.space and ("k" in t.params) != ("C" in t.params) for t in whole)
    assert points(search(study, at_once=7)) == points(whole)


def test_a_sampler_is_named_as_optuna_names_it_and_must_suit_the_study():
    assert study_of(5, "NSGAIISampler").sampler == "nsga-ii"
    endless = {"classifier": "svm", "C": {"low": 0.01, "high": 10, "log": True}}
    assert len(search(study_of(20, **endless))) == 20
    studies = [{"method": "sa", "sampler": "grid", "params": endless}]
    assert "grid lists the space" in refusal(config_for(studies=studies))
    within = config_for(studies=[{"method": "sa", "trials": 5}]) | {"target": "source.csv"}
    assert planned(within)[0][0].study.sampler == "random"
    within["studies"][0]["sampler"] = "tpe"
    assert "steered by the labels that test its result" in refusal(within)


def test_a_step_that_decimals_cannot_spell_stays_inside_its_range():
    thirds = {"classifier": "svm", "dim": 2, "C": {"low": 1, "high": 2, "step": 1 / 3}}
    values = list(list_values(study_of(**thirds).space.searched["C"]))
    assert values == pytest.approx([1, 4 / 3, 5 / 3, 2])
    assert [len(search(study_of(n, **thirds))) for n in (3, 4)] == [3, 4]


def test_only_what_has_a_key_is_cached():
    calls = []

    def doubled(key, array):
        return cached(derive_key("doubled", key), lambda: calls.append(key) or 2 * array)

    assert doubled("a", np.ones(3)) is doubled("a", np.ones(3))
    assert [doubled(None, np.full(1, n)).item() for n in (1, 2)] == [2, 4]
    assert calls == ["a", None, None]
    with pytest.raises(ValueError, match="read-only"):
        doubled("a", np.ones(3))[0] = 5


def test_trials_share_one_svd_a_corpus_and_one_tsne_a_dimension(monkeypatch):
    calls = []
    for module, name in ((np.linalg, "eigh"), (trial_jobs, "embed")):

        def counting(*args, real=getattr(module, name), name=name):  # noqa: B008
            calls.append((name, args[0].shape[1]))
            return real(*args)

        monkeypatch.setattr(module, name, counting)

    assert dasuite.sweep(config_for(), workers=0, quiet=True).studies["trials"][0] == 6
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


def test_members_may_set_different_parameters_and_a_new_one_starts_the_grid_anew():
    dasuite.register("tree", DecisionTreeClassifier())

    def trials(**study):
        config = config_for(studies=[{"method": "tree", **study}])
        return dasuite.sweep(config, workers=0, quiet=True).results[0].trials

    members = [{"max_depth": 2}, {"min_samples_leaf": 3}]
    found = [{k: v for k, v in t.params.items() if k != "scale"} for t in trials(members=members)]
    assert sorted(found, key=str) == members
    assert len(trials(params={"max_depth": [1, 2]})) == 2
    wider = trials(params={"max_depth": [1, 2], "min_samples_leaf": [2, 5]})
    assert sorted(t.params["min_samples_leaf"] for t in wider) == [2, 2, 5, 5]
    both = {"method": "tree", "params": {"max_features": [1, 1.0]}}
    assert "a study of its own" in refusal(config_for(studies=[both]))


def test_a_step_that_is_no_dataclass_is_cached_by_its_attributes():
    class FirstColumns(Step):
        def __init__(self, n):
            self.n = n

        def transform(self, domain):
            return domain.X[:, : self.n]

    source = Domain(np.eye(4), "source", np.arange(4) % 2, key="four rows")
    for n in (1, 3):
        pipeline = Pipeline([FirstColumns(n), KNN(1)]).fit(source, source.as_target())
        assert pipeline.transform(source).X.shape == (4, n)
