"""Merged cells, small files that expand without bound, and a damaged feature cache."""

import json
import sqlite3
import subprocess
import sys
import tarfile
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, openface_frames, small_pair, voice, write_wav
from hypothesis import given, settings
from hypothesis import strategies as st
from workbooks import write_ods, write_workbook

import dasuite
from dasuite.config.extraction import Extraction
from dasuite.console import Reporter
from dasuite.corpora.extract import clip_frames, feature_table
from dasuite.corpora.table import CorpusTable
from dasuite.features.batch import BatchExtractor
from dasuite.workers import Workers

FORMATS = ["xlsx", "ods", "xls"]
ROWS = [["id", "label", "a"], ["x", "no", 1.5], ["y", "yes", 2]]


def cells_of(rows, top=0):
    return {(top + r, c): value for r, row in enumerate(rows) for c, value in enumerate(row)}


def read(path):
    return CorpusTable.read(Path(path)).table.cells.reset_index(drop=True)


def like_csv(rows):
    pd.DataFrame(rows).to_csv("plain.csv", header=False, index=False)
    return read("plain.csv")


@pytest.mark.parametrize("ending", FORMATS)
@settings(max_examples=15)
@given(
    heights=st.lists(st.integers(1, 4), min_size=2, max_size=5),
    header=st.sampled_from([["speaker", "label", "a", "b", "c"], ["who", "what", "a", "b", "c"]]),
    titled=st.booleans(),
)
def test_merged_cells_read_as_if_filled(ending, heights, header, titled):
    top = 2 * titled
    rows, merged = [header], [(0, 0, 0, 4)] * titled
    for person, height in enumerate(heights):
        first, last = top + len(rows), top + len(rows) + height - 1
        merged += [(first, 0, last, 0), (first, 1, last, 1), (first, 3, last, 4)]
        rows += [[f"s{person}", "yes", first + n + 0.5, person, person] for n in range(height)]
    cells = cells_of(rows, top) | ({(0, 0): "My study"} if titled else {})
    for first, left, last, right in merged:
        covered = [(r, c) for r in range(first, last + 1) for c in range(left, right + 1)]
        for address in covered[1:]:
            cells.pop(address, None)
    found = read(write_workbook(f"t.{ending}", cells, merged))
    pd.testing.assert_frame_equal(found, like_csv(rows))


@pytest.mark.parametrize("ending", FORMATS)
def test_a_header_merged_down_or_across_is_read_once(ending):
    rows = [["id", "label", "a", "b", "c"], ["x", "no", 1, 2, 3], ["y", "yes", 4, 5, 6]]
    tall = cells_of(rows[:1]) | cells_of(rows[1:], top=2)
    grouped = cells_of(rows, top=1) | {(0, 0): "id", (0, 2): "sound"}
    del grouped[1, 0]
    wide = {(r, 2 * c): value for (r, c), value in cells_of(rows).items()}
    for cells, merged in [
        (tall, [(0, c, 1, c) for c in range(5)]),
        (grouped, [(0, 0, 1, 0), (0, 2, 0, 4)]),
        (wide, [(r, c, r, c + 1) for r, c in wide]),
    ]:
        found = read(write_workbook(f"t.{ending}", cells, merged))
        pd.testing.assert_frame_equal(found, like_csv(rows), check_dtype=False)


@pytest.mark.parametrize("ending", FORMATS)
def test_a_stray_space_near_the_table_changes_nothing(ending):
    path = write_workbook(f"t.{ending}", cells_of(ROWS) | {(900, 200): " "})
    pd.testing.assert_frame_equal(read(path), like_csv(ROWS))


_CAPPED = """
import resource, sys
from pathlib import Path
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
import dasuite
from dasuite.corpora.table import CorpusTable
for name in sys.argv[1:]:
    try:
        if name.endswith(".yaml"):
            dasuite.SweepConfig.load(name)
        print(len(CorpusTable.read(Path(name)).ids), "rows")
    except dasuite.InputError as error:
        print(str(error).splitlines()[0])
"""


def under_a_memory_cap(*names):
    """What becomes of each file in a process that has 2 GB of address space."""
    if sys.platform != "linux":
        pytest.skip("only Linux enforces RLIMIT_AS")
    one_thread = ["env", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"]
    command = [*one_thread, sys.executable, "-c", _CAPPED, *map(str, names)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout.splitlines()


def test_a_far_cell_is_named_and_a_huge_merged_range_is_cut_to_the_table():
    near, expected = cells_of(ROWS), {}
    for ending, row, column, name in [
        ("xlsx", 99_999, 999, "ALL100000"),
        ("xlsx", 1_048_575, 16_383, "XFD1048576"),
        ("ods", 99_999, 999, "ALL100000"),
        ("ods", 1_048_575, 16_383, "XFD1048576"),
        ("xls", 65_535, 255, "IV65536"),
    ]:
        far = write_workbook(f"far-{name}.{ending}", near | {(row, column): "x"})
        expected[far] = f"{far}, cell {name}: far from the other cells"
        expected[write_workbook(f"merged-{name}.{ending}", near, [(2, 2, row, column)])] = "2 rows"
    two = write_workbook("two.xlsx", near | {(0, 999): " ", (99_999, 0): " "})
    expected[two] = "two.xlsx, cell A100000 or ALL1: far"
    for start, answer in zip(expected.values(), under_a_memory_cap(*expected), strict=True):
        assert answer.startswith(start)


def test_one_long_text_cannot_be_repeated_without_bound():
    long = "x" * 30_000
    rows = [["id", "note"], ["first", long], *([f"r{n}"] for n in range(20_000))]
    write_workbook("merged.xlsx", cells_of(rows), [(1, 1, 20_001, 1)])
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    row = '<table:table-row table:number-rows-repeated="{}">{}</table:table-row>'
    write_ods("repeated.ods", row.format(1, cell.format("a")), row.format(10**5, cell.format(long)))
    write_ods("spaces.ods", row.format(1, cell.format('<text:s text:c="2000000000"/>')))
    with (
        zipfile.ZipFile(write_workbook("small.xlsx", cells_of(ROWS))) as small,
        zipfile.ZipFile("shared.xlsx", "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        shared = '<row><c t="s"><v>0</v></c></row>' * 10**5
        parts = {name: small.read(name) for name in small.namelist()} | {
            "xl/sharedStrings.xml": f"<sst><si><t>{long}</t></si></sst>",
            "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{shared}</sheetData></worksheet>",
        }
        for name, content in parts.items():
            archive.writestr(name, content)
    head = "target: t.csv\nstudies: [{method: knn}]\n"
    Path("value.yaml").write_text(f"{head}source: [&a {long * 3}{', *a' * 20_000}]")
    Path("key.yaml").write_text(f"{head}source: [&a {{? {long * 3} : 1}}{', *a' * 20_000}]")
    names = ["merged.xlsx", "repeated.ods", "spaces.ods", "shared.xlsx", "value.yaml", "key.yaml"]
    answers = under_a_memory_cap(*names)
    assert all("its text is repeated over too many cells" in answer for answer in answers[:4])
    assert answers[1].startswith("repeated.ods, sheet 2, cell A100000")
    for name, answer in zip(names[4:], answers[4:], strict=True):
        assert answer.startswith(f"{name}, line 3: with its aliases expanded")


@pytest.mark.parametrize(
    ("calculator", "arguments", "message"),
    [
        ("agg_autocorrelation", {"f_agg": "info", "maxlag": 3}, "unknown `f_agg` 'info'"),
        ("agg_linear_trend", {"f_agg": "dumps", "attr": "slope", "chunk_len": 5}, "`f_agg`"),
        ("change_quantiles", {"f_agg": ["mean"], "ql": 0, "qh": 1, "isabs": True}, "`f_agg`"),
        ("linear_trend", {"attr": "__class__"}, "unknown `attr`"),
        ("fft_aggregated", {"aggtype": "x"}, "unknown `aggtype`"),
        ("augmented_dickey_fuller", {"attr": "pvalue", "autolag": "x"}, "unknown `autolag`"),
        ("quantile", {"q": "half"}, "`q` must be a number"),
        ("number_cwt_peaks", {"n": 5000}, "limit of ±100;"),
        ("permutation_entropy", {"tau": 1e-7, "dimension": 3}, "`tau` must be a whole number"),
        ("number_peaks", {"n": 10**12}, "limit"),
        ("binned_entropy", {"max_bins": 10**10}, "limit"),
        ("partial_autocorrelation", {"lag": 10**10}, "limit"),
        ("friedrich_coefficients", {"m": 9000, "r": 30, "coeff": 0}, "limit"),
        ("cwt_coefficients", {"widths": [2, 10**9], "w": 2, "coeff": 0}, "limit"),
        ("cwt_coefficients", {"widths": [2] * 6000, "w": 2, "coeff": 0}, "limit of 5,000"),
    ],
)
def test_calculator_arguments_are_checked_wherever_they_come_from(calculator, arguments, message):
    extraction = {"calculators": {calculator: [arguments]}}
    sweep = {"source": "t.csv", "target": "t.csv", "studies": [{"method": "knn"}]}
    Path("sweep.yaml").write_text(json.dumps(sweep | {"extraction": extraction}))
    with pytest.raises(dasuite.InputError, match=f"sweep.yaml, line 1 .*{message}"):
        dasuite.sweep("sweep.yaml")
    small_pair()[0].assign(**{"meta.extraction": json.dumps(extraction)}).to_csv("t.csv")
    with pytest.raises(dasuite.InputError, match=f"row 2, column 'meta.extraction'.*{message}"):
        _ = CorpusTable.read(Path("t.csv")).extractions


def test_every_argument_of_tsfreshs_own_full_set_is_allowed():
    from tsfresh.feature_extraction.settings import ComprehensiveFCParameters

    full = json.loads(json.dumps(dict(ComprehensiveFCParameters())))
    assert Extraction(calculators=full).calculators == full


def test_a_function_of_tsfresh_that_is_no_calculator_is_never_called():
    openface_frames().to_csv("f.csv")
    Path("c.csv").write_text("openface\nf.csv\n")
    unchecked = Extraction(calculators={"set_property": {"value": 1}})
    with pytest.raises(dasuite.InputError, match="unknown tsfresh calculator 'set_property'"):
        CorpusTable.read(Path("c.csv")).feature_names(unchecked)


def test_a_received_models_calculators_are_checked():
    with tarfile.open(ROOT / "tests/samples/format-1.tar.xz") as archive:
        archive.extractall(filter="data")
    path = min(Path().rglob("model.json"))
    card = json.loads(path.read_text())
    card["extraction"]["calculators"] = {"agg_autocorrelation": [{"f_agg": "info", "maxlag": 3}]}
    path.write_text(json.dumps(card))
    small_pair()[1].to_csv("t.csv")
    with pytest.raises(dasuite.InputError, match="unknown `f_agg` 'info'"):
        dasuite.predict(path.parts[0], "t.csv", workers=0)


def test_a_damaged_cache_gives_the_same_features_and_is_mended(monkeypatch, tmp_path):
    monkeypatch.setenv("DASUITE_CACHE", str(tmp_path / "cache"))
    names = [write_wav(f"{n}.wav", voice(120 + 20 * n, 0.3)).name for n in range(4)]
    Path("c.csv").write_text("\n".join(["audio", *names]))
    corpus, path = CorpusTable.read(Path("c.csv")), tmp_path / "cache/features.db"

    def flipped(content, at):
        return content[:at] + bytes([content[at] ^ 0x10]) + content[at + 1 :]

    def update(change):
        with closing(sqlite3.connect(path)) as db, db:
            db.create_function("flipped", 2, flipped)
            db.execute(f"UPDATE clips SET {change} WHERE rowid > 1")

    with Workers(1) as workers:
        extractor = BatchExtractor(Extraction(), workers, Reporter(quiet=True))

        def extracted():
            frames = [clip["mel"] for clip in clip_frames(corpus, "mel", extractor).values()]
            return np.array(frames).tobytes(), feature_table(corpus, ["mel"], extractor).to_csv()

        expected, whole = extracted(), path.read_bytes()
        rng = np.random.default_rng(0)
        for damage in [
            b"garbage" * 1000,
            *(whole[:length] for length in (0, 50, 5000, len(whole) // 2, len(whole) - 100)),
            # The header, the schema, the heads of the pages, and anywhere.
            *(flipped(whole, at) for at in (16, 18, 19, 47, *range(3700, 4096, 19))),
            *(flipped(whole, page + at) for page in range(4096, 24_000, 4096) for at in (0, 4, 8)),
            *(flipped(whole, at) for at in rng.integers(len(whole), size=20)),
            "vector = flipped(vector, 30)",
            "vector = substr(vector, 1, 84)",
            "vector = (SELECT vector FROM clips WHERE rowid = 1)",
            "sequences = flipped(sequences, 900)",
            "sequences = NULL",
            "lacking = '{'",
        ]:
            path.write_bytes(damage if isinstance(damage, bytes) else whole)
            if isinstance(damage, str):
                update(damage)
            assert extracted() == expected
        monkeypatch.setattr(Workers, "submit", None)
        assert extracted() == expected
