"""Views that are added from outside the package."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, config_for, voice, write_recordings, write_wav

import dasuite
from dasuite.features.views import EXTRACTORS, FILE_COLUMNS


@pytest.fixture(autouse=True)
def _forget_views():
    extractors, columns = dict(EXTRACTORS), list(FILE_COLUMNS)
    yield
    EXTRACTORS.clear()
    EXTRACTORS.update(extractors)
    FILE_COLUMNS[:] = columns


def test_a_view_from_outside_is_swept_exported_and_predicted_with_on_workers():
    # No worker can import a class that is defined in a function.
    class Pitch(dasuite.Extractor):
        name = "pitch"

        def feature_names(self, settings):
            return ["peak", "centroid"]

        def extract(self, recording, settings):
            sound = dasuite.read_sound(recording)
            power, hertz = np.abs(np.fft.rfft(sound)) ** 2, np.fft.rfftfreq(len(sound), 1 / 16_000)
            return [hertz[power.argmax()], np.average(hertz, weights=power)]

    dasuite.register_view(Pitch())
    source, target = write_recordings("lab"), write_recordings("court", offset=13)
    table = dasuite.extract(source, views=["pitch"], workers=2, quiet=True)
    np.testing.assert_allclose(
        table["pitch.peak"], [110 + 90 * (n % 2) + n for n in range(12)], atol=1
    )

    study = {"method": "knn", "view": "pitch", "params": {"k": 1}}
    sweep = {"name": "own", "source": source, "target": target, "folds": 2, "studies": [study]}
    dasuite.sweep(sweep, workers=2, quiet=True)
    dasuite.export("own", output="best.yaml", model="model", quiet=True)
    answers = dasuite.predict("model", target, workers=2, quiet=True)
    assert list(answers["prediction"]) == ["low", "high"] * 6

    del EXTRACTORS["pitch"]
    with pytest.raises(dasuite.InputError, match="fitted on the view 'pitch'"):
        dasuite.predict("model", target, quiet=True)


def test_the_manuals_view_gives_the_level_of_a_sound():
    manual = (ROOT / "docs/recordings.md").read_text()
    exec(manual.partition("```python")[2].partition("```")[0], {"__name__": "manual"})
    write_wav("a.wav", voice())
    Path("c.csv").write_text("audio\na.wav\n")
    [row] = dasuite.extract("c.csv", views=["level"], workers=0, quiet=True).to_dict("records")
    assert row["level.rms"] == pytest.approx(np.sqrt(np.mean(voice() ** 2)), rel=1e-3)


@dataclass
class Scaled(dasuite.Extractor):
    """The number in a file, times a factor."""

    factor: object = 1
    name, columns = "scaled", ("gauge",)

    def feature_names(self, settings):
        return ["value"]

    def extract(self, recording, settings):
        with Path("calls").open("a") as calls:
            calls.write(".")
        if not (text := recording.path.read_text()):
            raise dasuite.InputError("the gauge was off")
        factor = self.factor.read_text() if isinstance(self.factor, Path) else self.factor
        return [float(word) * float(factor) for word in text.split()]


def scaled(extractor, revision, contents=("3",)):
    """The view's values for files with these contents, and how many had to be extracted."""
    extractor.revision = revision
    dasuite.register_view(extractor)
    for index, content in enumerate(contents):
        Path(f"{index}.txt").write_text(content)
    pd.DataFrame({"Gauge": [f"{index}.txt" for index in range(len(contents))]}).to_csv(
        "c.csv", index=False
    )
    Path("calls").write_text("")
    table = dasuite.extract("c.csv", views=["scaled"], workers=0)
    return list(table["scaled.value"].fillna(-1)), len(Path("calls").read_text())


def test_a_view_is_cached_by_its_revision_its_attributes_and_its_files():
    assert [scaled(Scaled(), None) for _ in range(2)] == [([3], 1), ([3], 1)]
    assert [scaled(Scaled(), revision) for revision in (1, 1, 2)] == [([3], 1), ([3], 0), ([3], 1)]
    assert scaled(Scaled(2), 1) == ([6], 1)
    assert scaled(Scaled(2), 1, ["4"]) == ([8], 1)
    for factor, expected in [("5", ([15], 1)), ("5", ([15], 0)), ("10", ([30], 1))]:
        Path("factor").write_text(factor)
        assert scaled(Scaled(Path("factor")), 1) == expected
    with pytest.raises(dasuite.InputError, match="'scaled': `cache_key` must give JSON data"):
        scaled(Scaled(np.ones(1)), 1)


def test_a_clip_that_a_view_gets_wrong_is_left_out_with_the_reason(capsys):
    assert scaled(Scaled(), None, ["3", "", "1 2", "inf"])[0] == [3, -1, -1, -1]
    said = " ".join("".join(capsys.readouterr()).split())
    for reason in ("the gauge was off", "names 1 features but gave (2,)", "are infinite"):
        assert reason in said


@pytest.mark.parametrize(
    "members",
    [
        *({"name": name} for name in ("mel", "pose", "all", "a+b", "a.b", "Loud", "")),
        *({"columns": columns} for columns in ("audio", (), ("label",))),
        {"has_frames": True},
    ],
)
def test_a_view_that_could_not_work_is_refused(members):
    with pytest.raises(dasuite.InputError, match="view"):
        dasuite.register_view(type("Bad", (Scaled,), members)())


def test_a_sweep_on_ready_features_imports_no_library_of_extraction():
    script = (
        f"import sys, dasuite; dasuite.sweep({config_for()!r}, workers=0, quiet=True); "
        "print({'av', 'opensmile', 'tsfresh', 'onnxruntime', 'ai_edge_litert'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip() == "set()", done.stderr
