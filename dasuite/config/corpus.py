"""A corpus as the sweep file describes it, and the name that it is shown under."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from dasuite.config.base import Model, OneOrMore
from dasuite.text import name_key

_GENERIC_FILE_NAMES = ("corpus", "features", "data", "table")
_LONGEST_NAME = 200


class _Reading(Model):
    """How rows are read. A corpus says this for all its tables, and a table for itself."""

    table: Any
    where: dict[str, OneOrMore[str]] = Field(default_factory=dict)
    labels: dict[str, str] = Field(default_factory=dict)
    columns: dict[str, Annotated[str, Field(min_length=1)]] = Field(default_factory=dict)

    @field_validator("columns")
    @classmethod
    def _lower_case(cls, columns: dict[str, str]) -> dict[str, str]:
        return {name_key(name): header for name, header in _each_once(columns, "column").items()}


class TableSpec(_Reading):
    table: Path

    def reserved_name(self, column: str) -> str:
        """The key of a column's name, after `columns` has renamed it."""
        renamed = {name_key(header): name for name, header in self.columns.items()}
        return renamed.get(name_key(column), name_key(column))


def _path_or_table(given: Any) -> Any:
    """Choosing here keeps pydantic from reporting a mistake once for each form."""
    if isinstance(given, str | Path):
        return given
    spec = TableSpec.model_validate(given)
    return spec if spec.where or spec.labels or spec.columns else spec.table


class CorpusSpec(_Reading):
    table: OneOrMore[Annotated[Path | TableSpec, BeforeValidator(_path_or_table)]] = Field(
        min_length=1
    )
    name: str | None = Field(default=None, min_length=1, max_length=_LONGEST_NAME)
    shares: dict[str, Annotated[float, Field(allow_inf_nan=False, ge=0, le=1e15)]] = Field(
        default_factory=dict
    )

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, given: Any) -> Any:
        return {"table": given} if isinstance(given, str | Path) else given

    @field_validator("shares", mode="before")
    @classmethod
    def _without_percent_signs(cls, shares: Any) -> Any:
        if not isinstance(shares, Mapping) or "%" not in str(list(shares.values())):
            return shares
        typed = {name: str(share).strip() for name, share in shares.items()}
        if not all(share.endswith("%") or not share.strip("0.") for share in typed.values()):
            raise ValueError("write every share with `%`, or none.")
        return {name: share.removesuffix("%").strip() for name, share in typed.items()}

    @field_validator("shares")
    @classmethod
    def _can_be_normalised(cls, shares: dict[str, float]) -> dict[str, float]:
        if shares and not any(shares.values()):
            raise ValueError("every share is 0.")
        return _each_once(shares, "class")

    @property
    def paths(self) -> list[Path]:
        return [item if isinstance(item, Path) else item.table for item in self.table]

    @property
    def tables(self) -> list[TableSpec]:
        """Each table, with the corpus's settings merged into the table's."""
        items = (TableSpec(table=item) if isinstance(item, Path) else item for item in self.table)
        return list(map(self._merged, items))

    def _merged(self, inner: TableSpec) -> TableSpec:
        # A table's label map comes first, so that the corpus's can merge the classes it gives.
        outer_labels = {name_key(old): new for old, new in self.labels.items()}
        labels = {old: outer_labels.get(name_key(new), new) for old, new in inner.labels.items()}
        replaced = set(map(name_key, labels))
        labels |= {old: new for old, new in self.labels.items() if name_key(old) not in replaced}
        merged = inner.model_copy(update={"columns": self.columns | inner.columns})
        # A table's condition on a column replaces the corpus's, whose values it may not have.
        replaced = set(map(merged.reserved_name, inner.where))
        where = {k: v for k, v in self.where.items() if merged.reserved_name(k) not in replaced}
        return merged.model_copy(update={"labels": labels, "where": where | inner.where})

    @classmethod
    def pool(cls, corpora: Sequence["CorpusSpec"], name: str) -> Self:
        """One corpus of all these corpora's tables, each read as before."""
        return cls(
            table=[table for each in corpora for table in each.tables], name=_shortened(name)
        )

    def with_paths(self, change: Callable[[Path], Path]) -> Self:
        items = [
            path if isinstance(item, Path) else item.model_copy(update={"table": path})
            for item, path in zip(self.table, map(change, self.paths), strict=True)
        ]
        return self.model_copy(update={"table": items})


def corpus_name(spec: CorpusSpec, others: Sequence[CorpusSpec] = ()) -> str:
    """A name such as `rlt[sex=F]`, which is short but differs from those of `others`."""
    if spec.name:
        return spec.name
    paths = list(dict.fromkeys(path for each in (*others, spec) for path in each.paths))
    names = dict(zip(paths, distinct_names(paths), strict=True))
    tables = (
        names[item] if isinstance(item, Path) else names[item.table] + _conditions(item, "({})")
        for item in spec.table
    )
    return _shortened("+".join(tables) + _conditions(spec, "[{}]"))


def distinct_names(paths: Sequence[Path]) -> list[str]:
    """The shortest kind of name that tells these files apart."""
    short = [
        path.parent.name if path.stem.lower() in _GENERIC_FILE_NAMES else path.stem
        for path in paths
    ]
    longer = [f"{path.parent.name}/{path.name}" for path in paths]
    numbered = [f"{name}#{number}" for number, name in enumerate(short, 1)]
    return next(names for names in (short, longer, numbered) if len(set(names)) == len(paths))


def _conditions(spec: _Reading, brackets: str) -> str:
    text = ", ".join(f"{column}={'|'.join(values)}" for column, values in spec.where.items())
    return text and brackets.format(text)


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"


def _each_once(by_name: dict[str, Any], what: str) -> dict[str, Any]:
    if len(set(map(name_key, by_name))) < len(by_name):
        raise ValueError(f"a {what} is given twice, in different case.")
    return by_name
