"""The sweep file as typed models."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import Field, PrivateAttr, ValidationError, field_validator, model_validator

from dasuite.config.base import Model, OneOrMore
from dasuite.config.document import Document, Place
from dasuite.config.extraction import Extraction
from dasuite.errors import InputError
from dasuite.text import unknown

FORMAT = 1


class CorpusSpec(Model):
    table: OneOrMore[Path] = Field(min_length=1)
    where: dict[str, OneOrMore[str]] = Field(default_factory=dict)
    labels: dict[str, str] = Field(default_factory=dict)
    name: str | None = Field(default=None, min_length=1, max_length=200)

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, given: Any) -> Any:
        return {"table": given} if isinstance(given, str | Path) else given


class StudySpec(Model):
    method: str
    view: OneOrMore[str] = Field(default=["all"], min_length=1)
    trials: int | None = Field(default=None, ge=1, le=100_000)
    params: dict[str, Any] = Field(default_factory=dict)
    members: list[dict[str, Any]] = Field(default_factory=list)


class SweepConfig(Model):
    """A sweep file. `docs/sweep-files.md` describes each key."""

    format: int = FORMAT
    name: str = Field(min_length=1, max_length=200)
    source: OneOrMore[CorpusSpec] = Field(min_length=1)
    target: OneOrMore[CorpusSpec] = Field(min_length=1)
    positive: str | None = None
    select: str = "consensus"
    folds: int = Field(default=3, ge=2)
    seed: OneOrMore[Annotated[int, Field(ge=0, lt=2**31)]] = Field(default=[0], min_length=1)
    clips: OneOrMore[str] = Field(default=["each"], min_length=1)
    features: OneOrMore[str] = Field(default_factory=list)
    ignore: OneOrMore[str] = Field(default_factory=list)
    extraction: Extraction = Field(default_factory=Extraction)
    studies: OneOrMore[StudySpec] = Field(min_length=1)

    _document: Document | None = PrivateAttr(None)

    @field_validator("format")
    @classmethod
    def _readable(cls, version: int) -> int:
        if version > FORMAT:
            raise ValueError(f"format {version} needs a newer dasuite; this one reads {FORMAT}.")
        return version

    @classmethod
    def load(cls, given: "str | Path | Mapping[str, Any] | SweepConfig") -> "SweepConfig":
        """Check a sweep file, or its content as a dict, and make its table paths absolute."""
        if isinstance(given, SweepConfig):
            config, folder = given, Path.cwd()
        elif isinstance(given, Mapping):
            config, folder = cls._checked(given, None), Path.cwd()
        else:
            document = Document.read(Path(given))
            data = document.data()
            key = next((key for key in data if key.lower() == "name"), "name")
            data[key] = data.get(key) or document.path.stem
            config, folder = cls._checked(data, document), document.path.parent
        if (encoder := folder / portable(config.extraction.text_model)).is_dir():
            extraction = config.extraction.model_copy(update={"text_model": str(encoder.resolve())})
            config = config.model_copy(update={"extraction": extraction})
        return config.with_paths(lambda path: (folder / portable(str(path))).resolve())

    @classmethod
    def _checked(cls, data: Mapping[str, Any], document: Document | None) -> "SweepConfig":
        try:
            config = cls.model_validate(data)
        except ValidationError as error:
            # A misspelt key also shows as a missing one; its own message says more.
            faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
            lines = [_located(document, fault["loc"], _cause(fault)) for fault in faults[:10]]
            raise InputError("\n".join(lines)) from None
        config._document = document
        return config

    @property
    def file(self) -> Path | None:
        return self._document.path if self._document else None

    @property
    def tables(self) -> list[Path]:
        return [path for spec in (*self.source, *self.target) for path in spec.table]

    def error(self, place: Place, cause: str) -> InputError:
        return InputError(_located(self._document, place, cause))

    def with_paths(self, change: Callable[[Path], Path]) -> Self:
        def changed(specs: list[CorpusSpec]) -> list[CorpusSpec]:
            return [s.model_copy(update={"table": list(map(change, s.table))}) for s in specs]

        update = {"source": changed(self.source), "target": changed(self.target)}
        return self.model_copy(update=update)

    def original_text(self) -> str:
        return self._document.text if self._document else self.to_yaml()

    def to_yaml(self) -> str:
        """The shortest file that says the same, with the settings that fix a result spelt out."""
        whole = self.model_dump(mode="json")
        given = self.model_dump(mode="json", exclude_defaults=True)
        always = ("format", "select", "folds", "seed")
        data = {key: given.get(key, whole[key]) for key in whole if key in given or key in always}
        for side in ("source", "target"):
            for spec in data[side]:
                spec["table"] = _single([Path(path).as_posix() for path in spec["table"]])
            data[side] = _single([s["table"] if _is_bare(s) else s for s in data[side]])
        data["seed"] = _single(data["seed"])
        for study, spec in zip(data["studies"], self.studies, strict=True):
            rest = {key: study.pop(key) for key in list(study) if key not in ("method", "view")}
            study |= {"view": _single(spec.view)} | rest
        return yaml.safe_dump(data, sort_keys=False, allow_unicode=True, default_flow_style=None)


def portable(path: str) -> Path:
    """A path as typed on any system."""
    return Path(path.replace("\\", "/")).expanduser()


def _single(items: list[Any]) -> Any:
    return items[0] if len(items) == 1 else items


def _is_bare(spec: dict[str, Any]) -> bool:
    return list(spec) == ["table"] and isinstance(spec["table"], str)


def _located(document: Document | None, place: Place, cause: str) -> str:
    keys = ".".join(step for step in place if isinstance(step, str))
    origin = f"{document.path}, line {document.line(place)}" if document else "sweep config"
    return f"{origin} ({keys}): {cause}" if keys else f"{origin}: {cause}"


def _cause(fault: Any) -> str:
    place, kind = fault["loc"], fault["type"]
    if kind == "extra_forbidden":
        parts: dict[str, type[Model]] = {
            "source": CorpusSpec,
            "target": CorpusSpec,
            "studies": StudySpec,
            "extraction": Extraction,
        }
        model = parts[place[0]] if len(place) > 1 else SweepConfig
        return unknown("key", place[-1], model.model_fields)
    if kind == "missing":
        return f"`{place[-1]}:` is missing."
    if kind == "value_error":
        return str(fault["ctx"]["error"])
    expected = "Input should be `key: value` pairs" if kind == "model_type" else fault["msg"]
    return f"{expected.replace('Input should be', 'expected')}; got {fault['input']!r:.80}."
