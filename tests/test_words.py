"""Outputs speak of the user's own data."""

import pytest
from helpers import config_for, planned, small_pair, write_recordings

import dasuite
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
    result = dasuite.sweep(config_for(studies=[svm]), workers=0, quiet=True)
    [row] = result.studies.to_dict("records")
    assert (row["study"], row["method"]) == ("svm all", "knn")
    assert result.find("knn") is result.find("knn all") is result.find("svm")
    assert "p/scaled" in row
    assert "p/baseline" not in row
