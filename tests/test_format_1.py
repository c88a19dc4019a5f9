"""What format 1 stored beyond the sample in test_keeping.py. `samples/` says how it was written."""

import shutil

import pandas as pd
import pytest
from helpers import ROOT, runs
from mlflow import MlflowClient
from sklearn.svm import SVC

import dasuite
from dasuite.printing import result_lines

pytestmark = pytest.mark.usefixtures("in_process")

SCORES = ["pick", "source/uar", "target/uar", "target/auc", "baseline/uar", "oracle/uar"]


@pytest.fixture(autouse=True)
def _unpacked(_own_folder):
    shutil.unpack_archive(ROOT / "tests/samples/cases-of-format-1.tar.xz", ".", filter="data")


def test_studies_open_resume_and_export_with_the_same_answers(capsys):
    then = pd.read_csv("cases.csv", keep_default_na=False)
    pd.testing.assert_frame_equal(dasuite.show("cases").studies[SCORES], then[SCORES])
    dasuite.register("svc", SVC())
    for number, method in enumerate(["sa", "coral", "svc"]):
        answers = pd.read_csv(f"{method}-answers.csv")
        dasuite.export("cases", study=method, model=f"{method}-again", quiet=True)
        for model in (f"{method}-model", f"{method}-again"):
            pd.testing.assert_frame_equal(dasuite.predict(model, "target.csv"), answers, atol=1e-9)
        again = dasuite.sweep(f"{method}-best.yaml", workers=0, quiet=True)
        assert again.studies["target/auc"][0] == pytest.approx(then["target/auc"][number])
    assert "Source UAR" not in capsys.readouterr().err

    stored = dasuite.show("cases")
    client, first = MlflowClient(stored.store.location.uri), then["run_id"][0]
    described = client.get_run(first).data.tags["mlflow.note.content"]
    client.set_tag(first, "mlflow.note.content", f"{described}\n\nMy note.")
    client.update_run(first, name="mine")
    resumed = dasuite.sweep("cases.yaml", workers=0, quiet=True)
    assert list(resumed.trials["run_id"]) == list(stored.trials["run_id"])
    pd.testing.assert_frame_equal(resumed.studies, stored.studies)
    page = client.get_run(first)
    description = page.data.tags["mlflow.note.content"]
    assert (page.info.run_name, description.count("picked by")) == ("mine", 1)
    assert description.endswith("|\n\nMy note.")


def test_a_pick_within_one_corpus_opens_marked_as_optimistic_and_runs_anew():
    stored = dasuite.show("within")
    assert stored.studies["target/uar"][0] == pd.read_csv("within.csv")["target/uar"][0]
    assert "[optimistic" in result_lines(stored)
    assert "[optimistic" in runs(stored, "study")[0].info.run_name
    page = dasuite.report("within", "report", quiet=True).read_text()
    assert "optimistic" in page
    assert "there is no verdict" in page

    nested = dasuite.sweep("within.yaml", workers=0, quiet=True)
    assert "optimistic" not in nested.studies["study"][0]
    assert [run.info.run_id for run in nested.earlier] == list(stored.studies["run_id"])


def test_a_file_of_format_1_keeps_its_defaults():
    def class_weight(**keys):
        study = {"method": "knn", "params": {"classifier": "logistic", "C": 1}}
        config = {"name": "n", "source": "source.csv", "target": "target.csv", "studies": study}
        return dasuite.sweep(config | keys, workers=0, quiet=True).trials["class_weight"][0]

    assert [class_weight(format=1), class_weight(), class_weight(format=2), class_weight()] == [
        *("none", "none", "balanced", "balanced")
    ]
