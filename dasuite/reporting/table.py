"""One table of the report, in its three forms."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from dasuite.printing import cell
from dasuite.tables.write import frame_text

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After the end of a row, LaTeX would read these two as its options.
    "[": "{[}",
    "*": "{*}",
    "→": r"$\rightarrow$",
    "±": r"$\pm$",
    "×": r"$\times$",
    "†": r"$\dagger$",
    "‡": r"$\ddagger$",
    "²": r"$^2$",
}
_NUMERIC = re.compile(r"[-+<]?[\d.]+(e[-+]\d+)?%?([ *†‡].*)?|-")
_MOST_IN_A_COLUMN = 6  # A table of more columns needs the whole width of a two-column paper.


def latex(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(_LATEX))


@dataclass(frozen=True)
class ReportTable:
    """A table as a reader sees it, and its data.

    Attributes
    ----------
    name : str
        Its files' name. Tables of one name share their files.
    data : DataFrame
        Every row and digit, for the CSV.
    pair, about : str
        The pair of corpora and the study that it is about, which the page says in its headings.
    groups : sequence of str
        For each row, the heading that it stands under.
    bold : collection of (row, column)
    """

    name: str
    caption: str
    data: pd.DataFrame
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    pair: str = ""
    about: str = ""
    groups: Sequence[str] = ()
    bold: Collection[tuple[int, int]] = ()

    @property
    def numeric(self) -> list[bool]:
        columns = zip(*self.rows, strict=True)
        return [all(map(_NUMERIC.fullmatch, column)) for column in columns]

    def heading(self, row: int) -> str:
        """The heading that comes before this row, if one does."""
        is_first = self.groups and (not row or self.groups[row] != self.groups[row - 1])
        return self.groups[row] if is_first else ""

    def to_latex(self) -> str:
        body = []
        for row, cells in enumerate(self.rows):
            if heading := latex(self.heading(row)):
                body.append(rf"\multicolumn{{{len(cells)}}}{{l}}{{\emph{{{heading}}}}} \\")
            marked = (
                rf"\textbf{{{text}}}" if (row, column) in self.bold else text
                for column, text in enumerate(map(latex, cells))
            )
            body.append(" & ".join(marked) + r" \\")
        head = " & ".join(map(latex, self.header)) + r" \\"
        alignment = "".join("r" if numeric else "l" for numeric in self.numeric)
        kind = "table*" if len(self.header) > _MOST_IN_A_COLUMN else "table"
        caption = ", ".join(filter(None, [self.caption, self.about or self.pair]))
        lines = [
            rf"\begin{{{kind}}}",
            r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{latex(f'{caption}. {self.note}')}}}",
            rf"\begin{{tabular}}{{{alignment}}}",
            *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}",
            rf"\end{{{kind}}}",
        ]
        return "\n".join(lines) + "\n"


def frame_table(
    name: str, caption: str, data: pd.DataFrame, note: str = "", most: int | None = None
) -> ReportTable:
    """A table that shows its data's first rows as they are."""
    return ReportTable(name, caption, data, list(data.columns), text_rows(data[:most]), note)


def text_rows(data: pd.DataFrame) -> list[list[str]]:
    return [list(map(cell, row)) for row in data.to_numpy(dtype=object).tolist()]


def table_files(tables: Iterable[ReportTable]) -> Iterator[tuple[str, bytes]]:
    """Yield one CSV and one LaTeX file for each kind of table, however many pairs there are."""
    kinds = defaultdict(list)
    for table in tables:
        kinds[table.name].append(table)
    for name, of_kind in kinds.items():
        pairs = [table.pair for table in of_kind for _ in range(len(table.data))]
        data = pd.concat([table.data for table in of_kind])
        if any(pairs):
            data.insert(0, "pair", pairs, allow_duplicates=True)
        yield f"tables/{name}.csv", frame_text(data).encode()
        source = "\n".join([r"% Needs \usepackage{booktabs}.", *(t.to_latex() for t in of_kind)])
        yield f"tables/{name}.tex", source.encode()
