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


def joined(sheet, pattern="{speaker}/*.wav", names=("07/001.wav", "07/2.wav", "12/a.b.wav")):
    Path("sheet.csv").write_text(sheet)
    return scan(pattern, *names, join="sheet.csv", force=True)


@pytest.mark.parametrize(
    "sheet",
    [
        "Label,File Name\nsad,001.WAV\ncalm,2.wav\nsad,A.b.wav\n",
        "age;clip;label\n2;1;sad\n1;2;calm\n40;a.b;sad\n",
        "audio,label,speaker\nC:\\old\\07\\001.mp3,sad,7\n07/2.wav,calm,7\n/x/12/a.b.wav,sad,12\n",
        ",label\n001.wav,sad\n2.wav,calm\n2.wav,calm\na.b.wav,sad\n",
    ],
)
def test_a_sheet_is_joined_by_file_name_however_it_is_spelt(sheet):
    rows = joined(sheet)
    assert [(row["id"], row["label"]) for row in rows] == [
        ("001", "sad"),
        ("2", "calm"),
        ("a.b", "sad"),
    ]
    assert rows[0]["audio"] == "../data/07/001.wav"


def test_a_sheet_of_speakers_is_joined_by_that_field_and_the_rest_is_named(capsys):
    rows = joined("Participant ID,sex\n7,F\n9,M\n")
    assert [(row["speaker"], row["sex"]) for row in rows] == [("07", "F"), ("07", "F"), ("12", "")]
    said = capsys.readouterr().err
    assert "1 clip not in sheet.csv: a.b" in said
    assert "1 row of sheet.csv with no clip: 9" in said


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("file,label\nother.wav,sad\n", "no column holds the recordings' names"),
        ("file,label\n1.wav,sad\n001,calm\n", "row 3, column 'file': '001' is also in row 2"),
        ("file,label\n2.wav,sad\n", "'2.wav' fits 07/2.wav, 12/2.wav"),
        ("file,speaker\n1.wav,8\n", "row 2, column 'speaker': says '8'"),
        ("a,b\n1,2\n2,1\n", "any of a, b could name the files"),
    ],
)
def test_a_sheet_that_does_not_fit_is_refused(sheet, message):
    with pytest.raises(dasuite.InputError, match=message):
        joined(sheet, names=["07/001.wav", "07/2.wav", "12/2.wav"])
