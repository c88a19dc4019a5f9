import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dasuite import InputError
from dasuite.corpora.table import CorpusTable
from dasuite.tables.write import guard, unguard, write_table

CLEAN = "id,label,a,b\n007,no,1.5,-2\nNA,yes,0.25,3e2\n"


def read(text, name="t.csv"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return contents(name)


def contents(name):
    corpus = CorpusTable.read(Path(name))
    return (
        list(corpus.ids),
        list(corpus.labels),
        corpus.table.numbers(corpus.ready_features).tolist(),
    )


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        'id,label,a,b\n007,no,"1,5",-2\nNA,yes,"0,25",3e2\n',
        "My study, March\n\n" + CLEAN,
        "My study,,,\n,,,\n" + CLEAN.replace("\nNA", "\n,,,\n\nNA") + ",,,\n",
        CLEAN.replace("id,label", " ID , Label"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("-2", "−2"),
        ",id,label,a,b\n0,007,no,1.5,-2\n1,NA,yes,0.25,3e2\n",
        "Unnamed: 0,id,label,a,b\n0,007,no,1.5,-2\n1,NA,yes,0.25,3e2\n",
        "a,label,b,id,meta.age,notes,empty\n1.5,no,-2,007,31,fine,\n0.25,yes,300,NA,45,,\n",
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(text):
    assert read(text) == (["007", "NA"], ["no", "yes"], [[1.5, -2], [0.25, 300]])


def test_excel_and_parquet_read_like_csv():
    frame = pd.DataFrame({"ID": ["007", "NA"], "label": ["no", "yes"], "a": [1.5, 0.25]})
    frame["b"] = [-2, 300]
    frame.to_excel("t.xlsx", index=False, startrow=2)
    frame.set_axis([5, 9]).to_parquet("t.parquet")
    assert contents("t.xlsx") == contents("t.parquet") == read(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\nid,a\nx,1\n\ny,oops\nz,3\n", "t.csv, row 6, column 'a': 'oops' is not a number"),
        ('id,a\nx,"1,234"\ny,"2,345"\n', "row 2, column 'a': '1,234' is not a number"),
        ("id;a\nx;1,5\ny;2,5\nz;1.234\n", "row 4, column 'a': '1.234' is not a number"),
        ("id,a\nx,5%\ny,7%\n", "row 2, column 'a': '5%' is not a number"),
        ("id,a\nx,1\ny,inf\n", "row 3, column 'a': inf is infinite"),
        ("id,a\nx,1\nx,2\n", "row 3, column 'id': 'x' is also the id of row 2"),
        ("id,a,a\nx,1,2\n", "2 columns named 'a'"),
        ("id,a\nx,1,5\ny,2\n", "row 2: column 3 has a value but no name"),
        ("id,a\nx,1\ny,2,3,4\n", "line 3"),
        ("id,a\nx,1\ny,2\nTotal,3\n", "row 4, column 'id': 'Total' is a summary"),
        ("id,a\n", "no rows"),
        ("", "is empty"),
        ("id,a\n怒、,1\n".encode("shift_jis"), "not UTF-8, UTF-16 or Windows-1252"),
        ("id,audio\nx,gone.wav\n", "row 2, column 'audio': no such file"),
    ],
)
def test_a_bad_table_is_refused_with_its_place_and_cause(text, message):
    with pytest.raises(InputError) as caught:
        read(text)
    assert message in str(caught.value)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
def test_a_damaged_binary_table_is_refused(name):
    with pytest.raises(InputError, match="not a readable"):
        read(CLEAN, name)


def test_ids_default_to_the_file_name_then_the_row_number():
    Path("a").mkdir()
    for name in ("a/x.wav", "x.wav", "y.wav"):
        Path(name).touch()
    assert read("label,audio\nu,a\\x.wav\nu,x.wav\nv,y.wav\n")[0] == ["x#1", "x#2", "y"]
    assert read("label,a\nu,1\n\nv,2\n")[0] == ["1", "2"]


NAMES = st.text("ab=+-@'\",; é<0", min_size=1, max_size=6).filter(lambda s: s == s.strip())


@given(
    st.dictionaries(NAMES, st.floats(-1e50, 1e50), min_size=1, max_size=5),
    st.sampled_from(["t.csv", "t.tsv", "t.parquet"]),
)
def test_what_we_write_we_read_back(rows, name):
    write_table(pd.DataFrame({"id": list(rows), "a": list(rows.values())}), Path(name))
    ids, _, values = contents(name)
    assert ids == list(rows)
    assert np.ravel(values).tolist() == list(rows.values())


@given(st.text())
def test_guarded_text_never_starts_a_formula_and_comes_back(text):
    assert unguard(guard(text)) == text
    assert not guard(text).startswith(("=", "@"))


@given(
    separator=st.sampled_from([",", ";", "\t"]),
    newline=st.sampled_from(["\n", "\r\n"]),
    above=st.lists(st.sampled_from(["", "My study", "Exported 3 March"]), max_size=3),
    order=st.permutations(range(4)),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    pad=st.sampled_from(["", " "]),
    mark=st.sampled_from(["", "\ufeff"]),
    gap=st.integers(1, 3),
)
def test_any_mix_of_habits_reads_alike(separator, newline, above, order, case, pad, mark, gap):
    rows = [line.split(",") for line in CLEAN.splitlines()]
    rows[0][:2] = map(case, rows[0][:2])
    lines = [(pad + separator + pad).join(row[place] for place in order) for row in rows]
    lines = [line.replace(".", "," if separator == ";" else ".") for line in lines]
    lines.insert(gap, separator * 3)
    ids, labels, values = read(mark + newline.join([*above, *lines]))
    step = 1 if order.index(2) < order.index(3) else -1
    assert (ids, labels, [row[::step] for row in values]) == read(CLEAN)


@given(st.text('id,label;\t\n\r"1.e-x\0', max_size=60))
def test_any_text_is_read_or_refused_by_name(text):
    try:
        ids, labels, values = read(text)
    except InputError as error:
        assert str(error).startswith("t.csv")
    else:
        assert len(set(ids)) == len(labels) == len(values) > 0


def test_tables_beyond_the_limits_are_refused_before_they_are_read():
    Path("wide.csv").write_text(",".join(f"c{n}" for n in range(100_001)) + "\n")
    Path("tall.csv").write_text("a\n" + "1\n" * 5_000_001)
    Path("line.csv").write_text("a" * 2**24)
    with Path("huge.csv").open("wb") as file:
        file.truncate(2**32 + 1)
    pd.DataFrame({"a": np.zeros(5_000_001, bool)}).to_parquet("tall.parquet")
    with zipfile.ZipFile("bomb.xlsx", "w") as workbook:
        workbook.writestr("sheet.xml", "")
        workbook.infolist()[0].file_size = 2**31 - 2
    for path in Path().glob("*.*"):
        with pytest.raises(InputError, match="limit"):
            contents(path)
