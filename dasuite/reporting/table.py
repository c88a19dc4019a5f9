"""One table of the report, in its three forms."""

import re
from dataclasses import dataclass

import pandas as pd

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


def latex(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(_LATEX))


@dataclass(frozen=True)
class ReportTable:
    """`data` keeps every digit, for the CSV. `header` and `rows` are as a reader sees them."""

    name: str
    caption: str
    data: pd.DataFrame
    header: list[str]
    rows: list[list[str]]
    note: str = ""

    @property
    def numeric(self) -> list[bool]:
        columns = zip(*self.rows, strict=True)
        return [all(map(_NUMERIC.fullmatch, column)) for column in columns]

    def to_latex(self) -> str:
        head, *body = (" & ".join(map(latex, row)) + r" \\" for row in (self.header, *self.rows))
        alignment = "".join("r" if numeric else "l" for numeric in self.numeric)
        lines = [
            r"% Needs \usepackage{booktabs}.",
            r"\begin{table}",
            r"\centering\small",
            rf"\caption{{{latex(f'{self.caption}. {self.note}')}}}",
            rf"\begin{{tabular}}{{{alignment}}}",
            *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"
