"""Finding feature columns that leak the label, the row or the speaker."""

import re
from collections.abc import Sequence

import pandas as pd

from dasuite.corpora.table import CorpusTable
from dasuite.errors import InputError
from dasuite.features.cues import cue_of
from dasuite.text import name_key

_FEWEST_ROWS = 6
_PERSON = re.compile(r"(speaker|subject|subj|participant|actor|person)[ _.-]?(id|no|num|number)?")


def check_columns(corpus: CorpusTable, names: Sequence[str]) -> None:
    """Refuse a source column that copies the label, or numbers the rows or the speakers."""
    unchecked = set(corpus.ready_features) - corpus.checked_columns
    names = [name for name in names if name in unchecked and not cue_of(name)]
    if not names or len(corpus.rows) < _FEWEST_ROWS:
        return
    values = pd.DataFrame(corpus.table.numbers(names), corpus.rows, names, copy=False)
    leaks = dict.fromkeys(_fixed_within(values, corpus.labels), "copies the label")
    whole_numbers = values.loc[:, ((values == values.round()) | values.isna()).all()]
    speakers = corpus.column("speaker")
    for name in _fixed_within(whole_numbers, speakers):
        if values[name].nunique() == speakers.map(name_key).nunique() > 2:
            leaks.setdefault(name, "numbers the speakers")
    for name in whole_numbers:
        if _PERSON.fullmatch(name.lower()):
            leaks.setdefault(name, "numbers the speakers")
        elif _counts_rows(pd.to_numeric(corpus.whole.cells[name], errors="coerce")) or (
            _counts_rows(values[name])
        ):
            leaks.setdefault(name, "numbers the rows")
        elif _holds_codes(values[name]):
            leaks.setdefault(name, "gives each row a long code")
    if leaks:
        found = "; ".join(f"column {name!r} {how}" for name, how in list(leaks.items())[:10])
        raise InputError(
            f"{corpus.path}: {found}. Add `ignore: [{', '.join(list(leaks)[:10])}]` to the sweep "
            "file or, for a true feature, name it in full under `features:`."
        )
    corpus.checked_columns.update(names)


def _fixed_within(values: pd.DataFrame, groups: pd.Series) -> list[str]:
    """The columns that vary, but never inside a group."""
    keys = groups.map(name_key)
    if not 2 <= keys.nunique() <= 0.75 * len(keys):
        return []
    grouped = values.groupby(keys)
    inside = (grouped.max() - grouped.min()).fillna(0).eq(0).all()
    return list(values.columns[inside & (values.max() > values.min())])


def _holds_codes(column: pd.Series) -> bool:
    """Whether each row has its own number of eight digits or more, all of one length."""
    smallest, largest = (len(f"{number:.0f}") for number in (column.min(), column.max()))
    return column.is_unique and column.min() >= 10**7 and smallest == largest


def _counts_rows(column: pd.Series) -> bool:
    numbers = column.dropna()
    if len(numbers) < _FEWEST_ROWS or not numbers.is_unique:
        return False
    in_order = numbers.is_monotonic_increasing or numbers.is_monotonic_decreasing
    return bool(in_order or numbers.max() - numbers.min() < 1.25 * len(numbers))
