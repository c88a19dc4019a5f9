"""No method leaks under any protocol, and no pick is scored on the rows that made it."""

import io
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, artifact, config_for, small_pair
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import dasuite
from dasuite.domain import Domain
from dasuite.evaluation.metrics import uar
from dasuite.evaluation.predictions import Annotations
from dasuite.evaluation.selection import RULES
from dasuite.methods import DANN, METHODS, Aligner, Framed, LateFusion, SubspaceAlignment
from dasuite.methods.network import Network
from dasuite.methods.user import UserMethod
from dasuite.protocols import PROTOCOLS
from dasuite.steps import Step

sys.path.append(str(ROOT / "experiments" / "benchmarks"))
from noise import noise_corpus

N_ROWS, VIEWS = 48, {"first": 30, "second": 30}


@dataclass(eq=False)
class ProjectOnLabels(Step):
    """With more features than rows it fits any labels that it sees, so a leak would score 1."""

    reads_labels = True

    def fit(self, source, target):
        self.direction_ = np.linalg.lstsq(source.X, 2.0 * source.labels - 1)[0]
        return self

    def transform(self, domain):
        assert domain.y is None
        return domain.X @ self.direction_[:, np.newaxis]


class Supervised(Aligner):
    def alignment(self):
        return [ProjectOnLabels()]


def quick(method):
    return (
        clone(method).set_params(feature_dim=4, epochs=4) if isinstance(method, Network) else method
    )


EVERY = {
    **{name: quick(method) for name, method in METHODS.items()},
    "dann on frames": quick(DANN(encoders=["conv1d", "scnn"], fusion="concat")),
    "late fusion": LateFusion([SubspaceAlignment(), Supervised()], None),
    "a step that reads labels": Supervised(),
    "a user's estimator": UserMethod(estimator=KNeighborsClassifier(1)),
}


def noise(method, seed):
    rng = np.random.default_rng(seed)
    X, time = rng.normal(size=(N_ROWS, 60)), np.arange(3) / 2
    shapes = {"mel": (40,), "texture": (48, 48), "shape": (68, 2), "relations": (25,)}
    clips = [
        {"time": time} | {part: rng.random((3, *shape)) for part, shape in shapes.items()}
        for _ in X
    ]
    views = method.frame_views()
    return Framed.of(X, **dict.fromkeys(views, clips)) if views else X


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.parametrize("protocol_name", PROTOCOLS)
def test_no_method_leaks_under_any_protocol(name, protocol_name):
    """On noise. A fold's answers must not change by a bit when its own labels are turned round."""
    method, folds = EVERY[name], np.arange(N_ROWS) // 4 % 2
    views = {"all": 60} if len(method.frame_views()) == 1 else VIEWS
    y, speakers = np.random.default_rng(0).permutation(N_ROWS) % 2, list(map(str, range(N_ROWS)))
    key = (name, protocol_name)  # The cache is in use, as it is in a sweep.

    def evaluate(labels):
        source = Domain(noise(method, 1), "source", labels, views=views, key=key)
        other = Domain(noise(method, 2), views=views, key=(key, "target"))
        protocol_type = PROTOCOLS[protocol_name]
        target = other if protocol_type.applies_to(source, other) else source.as_target()
        rows = Annotations(name="noise", ids=speakers, speakers=speakers, labels=labels.tolist())
        return protocol_type(rows, folds, 0, has_choice=True).evaluate(method, source, target)

    first, second = evaluate(y), evaluate(np.where(folds == 0, 1 - y, y))
    np.testing.assert_array_equal(*(e.predictions.source[folds == 0] for e in (first, second)))
    assert first.metrics.get("without_fold_1/score") == second.metrics.get("without_fold_1/score")
    assert not np.array_equal(*(e.predictions.source[folds == 1] for e in (first, second)))
    assert uar(y, first.predictions.source.argmax(axis=1)) == pytest.approx(0.5, abs=0.22)


def test_a_target_cannot_hold_labels_and_a_step_gets_none_unless_it_says_so():
    with pytest.raises(TypeError, match="A target has no labels"):
        Domain(np.zeros((2, 2)), "target", np.arange(2))

    class Undeclared(ProjectOnLabels):
        reads_labels = False

    class Cheat(Aligner):
        def alignment(self):
            return [Undeclared()]

    with pytest.raises(ValueError, match="Only a step with `reads_labels = True`"):
        Cheat().fit(np.eye(6), np.arange(6) % 2)


def within(table, **keys):
    return dasuite.sweep(config_for(table, table, **keys), workers=0, quiet=True)


def test_a_pick_within_one_corpus_is_scikit_learns_nested_cross_validation():
    table, ks = small_pair(96, signal=0.4)[0], [15, 9, 5, 3, 1]
    sweep = within(table, studies=[{"method": "knn", "params": {"k": ks}}], select="source-cv")
    X, y, [stored] = table.iloc[:, 4:].to_numpy(), table["label"].to_numpy(str), sweep.results
    reported = artifact(sweep, stored.run_id).query("domain == 'target'")["prediction"].to_numpy()
    picks = set()
    for held_out, inner in zip(stored.protocol.folds, stored.protocol.inner_folds, strict=True):
        # Each row's weight makes the sum over folds the UAR of the pooled answers.
        size = pd.Series(y[~held_out]).value_counts()
        search = GridSearchCV(
            make_pipeline(StandardScaler(), KNeighborsClassifier()),
            {"kneighborsclassifier__n_neighbors": ks},
            scoring=lambda model, X, y, n=size: round(sum((model.predict(X) == y) / n[y]), 9),
            cv=PredefinedSplit(np.argmax(inner, axis=0)),
        ).fit(X[~held_out], y[~held_out])
        assert list(reported[held_out]) == list(search.predict(X[held_out]))
        picks.add(search.best_index_)
    assert len(picks) > 1
    assert sweep.studies["target/uar"][0] == pytest.approx(balanced_accuracy_score(y, reported))


def test_under_every_rule_noise_within_one_corpus_stays_at_chance():
    """`experiments/benchmarks/noise.py` does this with 200 corpora and 300 trials."""
    studies, found = [{"method": "sa", "params": {"dim": [3, 9], "k": range(1, 9)}}], []
    for seed in range(6):
        noise_corpus(seed).to_csv(f"{seed}.csv", index=False)
    pairs = [dict.fromkeys(["source", "target"], f"{seed}.csv") for seed in range(6)]
    config = {"name": "noise", "pairs": pairs, "studies": studies, "select": "circular"}
    trials = dasuite.sweep(config, workers=0, quiet=True).trials
    for rule in RULES:
        found.append(dasuite.show("noise", select=rule).studies["target/uar"].mean())
    assert found == pytest.approx([0.5] * len(RULES), abs=0.05)
    assert max(found) < trials.groupby("study")["target/uar"].max().mean() - 0.04
    assert trials["circular/uar"].max() < 0.75


def test_a_class_that_an_inner_fold_lacks_is_no_fault():
    table = small_pair(48)[0]
    table.loc[[0, 47], "label"] = "rare"
    sweep = within(table, studies=[{"method": "knn", "params": {"classifier": ["logistic"]}}])
    assert list(sweep.studies.loc[0, ["trials", "failed"]]) == [5, 0]
    answers = pd.read_csv(io.BytesIO(sweep.store.read(sweep.results[0].run_id, "predictions.csv")))
    np.testing.assert_allclose(answers.filter(like="p_").sum(axis=1), 1)


def test_a_config_exported_from_within_one_corpus_is_marked_as_optimistic():
    within(small_pair(48)[0], studies=[{"method": "knn", "params": {"k": [1, 3]}}])
    dasuite.export("test", "best.yaml", quiet=True)
    again = dasuite.sweep("best.yaml", workers=0, quiet=True)
    assert "[optimistic" in again.studies["study"][0]
    assert "p/chance" not in again.studies
