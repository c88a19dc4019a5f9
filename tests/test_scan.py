from pathlib import Path

import pytest
from helpers import openface_frames

import dasuite
from dasuite.corpora.table import CorpusTable


def scan(pattern, *names, **options):
    for name in names:
        path = Path("data", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(openface_frames(seconds=0.1).to_csv() if name.endswith("csv") else name)
    table = dasuite.scan("data", pattern, "tables/corpus.csv", **options)
    assert list(CorpusTable.read(Path("tables/corpus.csv")).ids) == list(table["id"])
    return table.to_dict("records")


@pytest.mark.parametrize(
    ("pattern", "name", "label", "speaker"),
    [
        ("trial_{label}_{n}.mp4", "Clips/Deceptive/Trial_lie_001.MP4", "lie", None),
        ("03-01-{label}-*-{speaker:2}.wav", "Actor_07/03-01-05-01-02-01-07.wav", "05", "07"),
        ("{speaker:2}{sentence:3}{label:1}?.wav", "wav/03a01Fa.wav", "F", "03"),
        ("{speaker}_{sentence}_{label}_{level}.wav", "1001_DFA_ANG_XX.wav", "ANG", "1001"),
        ("{label}\\**/{speaker} (*).mov", "calm/day 1/Zoë (2).mov", "calm", "Zoë"),
    ],
)
def test_the_manuals_patterns(pattern, name, label, speaker):
    [row] = scan(pattern, name)
    assert (row["id"], row["label"], row.get("speaker")) == (Path(name).stem, label, speaker)


def test_companions_are_paired_and_the_rest_is_named(capsys):
    names = ["v/a_1.mp4", "v/b_2.mp4", "v/stray.mp4", "v/._a_1.mp4", "sound/a_1.wav", "c_3.wav"]
    rows = scan("{label}_{n}.*", *names, "faces/A_1.csv", "faces/z_9.csv", "words/b_2.txt")
    by_id = {row["id"]: row for row in rows}
    assert set(by_id) == {"a_1", "b_2", "c_3"}
    assert (by_id["a_1"]["audio"], by_id["a_1"]["openface"]) == (
        "../data/sound/a_1.wav",
        "../data/faces/A_1.csv",
    )
    assert by_id["b_2"]["transcript"] == "words/b_2.txt"
    said = capsys.readouterr().err
    for part in ("2 clips with no openface: c_3, b_2", "z_9.csv", "stray.mp4", "no {speaker}"):
        assert part in said


def test_namesakes_pair_within_their_own_folder():
    names = "x/1.mp4", "y/1.mp4", "w/1.mp4", "text/x/1.txt", "text/y/1.txt"
    rows = scan("{label}/*.mp4", *names)
    pairs = {row["id"]: row["transcript"] for row in rows}
    assert pairs == {"w/1.mp4": "", "x/1.mp4": "text/x/1.txt", "y/1.mp4": "text/y/1.txt"}


def test_mistakes_are_explained_and_an_edited_table_is_kept():
    with pytest.raises(dasuite.InputError, match=r"no recording matches .* a_1\.mp4"):
        scan("{label}-{n}.mp4", "a_1.mp4")
    with pytest.raises(dasuite.InputError, match="is not a field"):
        scan("{label_{n}.mp4")
    scan("{label}_{n}.mp4")
    with Path("tables/corpus.csv").open("a") as table:
        table.write("an edit")
    with pytest.raises(dasuite.InputError, match="--force"):
        scan("{label}_*.mp4")
    assert "n" not in scan("{label}_*.mp4", force=True)[0]
