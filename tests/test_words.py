"""Outputs speak of the user's own data."""

import re

import pytest
from helpers import config_for, planned, runs, small_pair, write_recordings

import dasuite
from dasuite.printing import result_lines
from dasuite.records import Trial
from dasuite.results.edges import edge_notices
from dasuite.tracking.entries import DESCRIPTION
from dasuite.words import Words


def patients(**renamed):
    """Simulated tables with neither recordings nor deception in them."""
    tables = [table.replace({"deceptive": "ill", "truthful": "well"}) for table in small_pair()]
    return [table.rename(columns=renamed) for table in tables]


def words_of(config):
    words = planned(config)[0][0].truth.words
    return words.rows, words.groups, bool(words.notice)


def test_words_fit_the_tables():
    assert words_of(config_for()) == ("rows", "speakers", True)
    assert words_of(config_for(*patients(speaker="PatientID"))) == ("rows", "patients", False)
    alone = [table.drop(columns="speaker") for table in patients()]
    assert words_of(config_for(*alone)) == ("rows", "rows", False)
    table = str(write_recordings("voices"))
    study = {"method": "knn", "view": "pose", "params": {"k": 1}}
    voices = config_for(studies=[study], folds=2) | {"source": table, "target": table}
    assert words_of(voices) == ("clips", "speakers", True)


@pytest.mark.parametrize(
    ("label", "applies"),
    [("Lie", True), ("not_lying", True), ("Deceptive", True), ("flying", False), ("belief", False)],
)
def test_the_notice_about_lying_follows_the_labels(label, applies):
    assert bool(Words.fitting([label, "other"], False, None).notice) == applies


def test_an_svm_is_called_svm_and_is_not_tested_against_itself():
    svm = {"method": "knn", "params": {"classifier": "svm", "C": 1, "scale": "source"}}
    result = dasuite.sweep(
        config_for(*patients(speaker="patient"), studies=[svm]), workers=0, quiet=True
    )
    [row] = result.studies.to_dict("records")
    assert (row["study"], row["method"]) == ("svm all", "knn")
    assert result.find("knn") is result.find("knn all") is result.find("svm")
    assert "p/scaled" in row
    assert "p/baseline" not in row
    said = result_lines(result, detail=True) + runs(result, "study")[0].data.tags[DESCRIPTION]
    assert "It uses no adaptation." in " ".join(said.split())
    assert "tests over patients" in said
    assert not re.search("clip|speaker|lying|knn|adapted", said)


@pytest.mark.parametrize(
    ("name", "search", "picked", "edge"),
    [
        ("k", [3, 5, 9], [9], "upper"),
        ("k", [3, 5, 9], [3], "lower"),
        ("k", [3, 5, 9], [5], None),
        ("k", [3, 5, 9], [9, 5], None),
        ("k", [3, 9], [9], None),
        ("k", [1, 5, 9], [1], None),  # There is no smaller k.
        ("k", [3, 5, 9, 999], [9], None),  # The data allow no k of 999.
        ("C", {"low": 0.01, "high": 100, "log": True}, [90.0], "upper"),
        ("C", {"low": 0.01, "high": 100, "log": True}, [1.0], None),
    ],
)
def test_a_pick_at_the_edge_of_its_range_is_said_to_be(name, search, picked, edge):
    params = {name: search, "classifier": "knn" if name == "k" else "svm"}
    [(plan, _)] = planned(config_for(studies=[{"method": "knn", "params": params}]))
    notices = list(edge_notices(plan.study, [Trial(params={name: value}) for value in picked]))
    assert [f"{edge} edge" in notice for notice in notices] == [True] * bool(edge)
