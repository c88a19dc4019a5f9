"""The words that fit a study's data, so that a table of patients gets no clips or speakers."""

import re
from collections.abc import Iterable
from typing import Self

from pydantic import BaseModel, ConfigDict

_LYING = "A research tool: not fit to judge whether a person is lying."
_DECEPTION = re.compile(r"decept|deceiv|deceit|truth|honest|bluff|(\b|_)(lies?|liars?|lying)(\b|_)")
_PERSON = re.compile("speaker|patient|subject|participant|respondent|customer|client|student|user")


class Words(BaseModel):
    """What to call a study's rows and the people behind them.

    Attributes
    ----------
    row : str
        "clip" for recordings and their features, and otherwise "row". `rows` is its plural.
    group : str
        What folds keep together and tests take as independent, such as "speaker" or "patient".
        Where no table names any, it is the same as `row`. `groups` is its plural.
    notice : str
        The notice about lying, for recordings and for labels about deception. Otherwise empty.
    """

    model_config = ConfigDict(frozen=True)

    row: str = "row"
    group: str = "row"
    notice: str = ""

    @classmethod
    def fitting(cls, classes: Iterable[str], is_recorded: bool, group_column: str | None) -> Self:
        """`group_column` is the user's name for the `speaker` column, if there is one."""
        row = group = "clip" if is_recorded else "row"
        if group_column:
            person = _PERSON.search(group_column.lower())
            group = person[0] if person else "speaker" if is_recorded else "group"
        needs_notice = is_recorded or any(_DECEPTION.search(name.lower()) for name in classes)
        return cls(row=row, group=group, notice=_LYING * needs_notice)

    @property
    def rows(self) -> str:
        return f"{self.row}s"

    @property
    def groups(self) -> str:
        return f"{self.group}s"

    @property
    def has_groups(self) -> bool:
        return self.group != self.row
