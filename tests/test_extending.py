"""A step, a method, a protocol and a rule, each added from outside."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from helpers import ROOT, artifact, cli, config_for, small_pair
from sklearn.neighbors import KNeighborsClassifier

import dasuite
from dasuite.evaluation.predictions import read_probabilities
from dasuite.evaluation.selection import RULES, Rule
from dasuite.protocols import PROTOCOLS, CrossCorpus


def test_the_manuals_method_sweeps_on_workers_exports_and_predicts():
    [example] = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.S
    )
    exec(example, {"__name__": "__main__"})
    studies = [{"method": "match-quantile", "params": {"k": 3, "scale": "none"}}]
    sweep = dasuite.sweep(config_for(studies=studies), workers=1, quiet=True)
    assert list(sweep.trials["quantile"]) == [0.25, 0.5, 0.75]

    source, target = small_pair()
    X_source, X_target = (
        table.iloc[:, 4:] - table.iloc[:, 4:].median() for table in (source, target)
    )
    expected = KNeighborsClassifier(3).fit(X_source, source["label"]).predict(X_target)
    answers = artifact(sweep, sweep.trials["run_id"][1]).query("domain == 'target'")
    assert list(answers["prediction"]) == list(expected)

    dasuite.export("test", "best.yaml", model="model", quiet=True)
    stored = sweep.store.read(sweep.studies["run_id"][0], "predictions.csv")
    picked = read_probabilities(stored)["target"]
    predicted = dasuite.predict("model", "target.csv", quiet=True)
    np.testing.assert_array_equal(predicted.filter(like="p_"), picked)
    assert "method: match-quantile" in Path("best.yaml").read_text()
    assert "quantile=" in cli("show", "test").stdout  # There, it is not registered.


def test_a_protocol_and_a_rule_are_one_registration_each(monkeypatch):
    class CountingSpeakers(CrossCorpus):
        def evaluate(self, method, source, target):
            evaluation = super().evaluate(method, source, target)
            return evaluation._replace(metrics={"target/speakers": len(set(target.speakers))})

    monkeypatch.setitem(PROTOCOLS, "cross-corpus", CountingSpeakers)
    monkeypatch.setitem(RULES, "nearest", Rule("domain/after", lambda ranked, _: ranked[-1:]))
    sweep = dasuite.sweep(config_for(select="nearest"), workers=0, quiet=True)
    pd.testing.assert_series_equal(
        sweep.studies.loc[0, ["domain/after", "target/speakers"]],
        pd.Series({"domain/after": sweep.trials["domain/after"].min(), "target/speakers": 10}),
        check_dtype=False,
        check_names=False,
    )
