"""A sweep file's studies, checked and expanded before any table is read."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from dasuite.config.document import Place
from dasuite.config.sweep import StudySpec, SweepConfig
from dasuite.evaluation.selection import rule_named
from dasuite.features.attributes import check_calculators
from dasuite.methods import METHODS
from dasuite.methods.recipe import Recipe
from dasuite.space import Choice, Parameter, Point, Space, Values, fixed
from dasuite.text import find_name, name_key, unknown

FUSION = Parameter("fusion", str, fixed("early"), options=("early", "late"))


@dataclass(frozen=True)
class Outline:
    """One method on one view. `place` is where the sweep file asks for it."""

    place: Place
    spec: StudySpec
    method: str
    view: str
    late: bool


def checked(config: SweepConfig) -> SweepConfig:
    """The config with its rule in canonical spelling, or an error for a bad rule or calculator."""
    try:
        rule = rule_named(config.select)
    except ValueError as error:
        raise config.error(["select"], str(error)) from error
    if config.extraction.calculators:
        try:
            check_calculators(config.extraction.calculators)
        except ValueError as error:
            raise config.error(["extraction", "calculators"], str(error)) from error
    return config.model_copy(update={"select": rule})


def outlines(config: SweepConfig) -> Iterator[Outline]:
    for number, spec in enumerate(config.studies):
        place: Place = ["studies", number]
        method = find_name(spec.method, METHODS)
        if method is None:
            raise config.error([*place, "method"], unknown("method", spec.method, METHODS))
        fusions = FUSION.default
        if METHODS[method].fuses_late and (key := find_name("fusion", spec.params)):
            fusions = _parsed(config, [*place, "params", key], FUSION, spec.params[key])
            rest = {name: value for name, value in spec.params.items() if name != key}
            spec = spec.model_copy(update={"params": rest})
        for view in dict.fromkeys(spec.view):
            for fusion in fusions if "+" in view else FUSION.default:
                yield Outline(place, spec, method, view, fusion == "late")


def build_space(config: SweepConfig, outline: Outline, recipe: Recipe) -> Space:
    parameters = recipe.parameters
    given = _given(config, [*outline.place, "params"], outline, recipe, outline.spec.params)
    values = {p.name: given.get(p.name, p.default) for p in parameters}
    members: list[Point] = []
    for number, member in enumerate(outline.spec.members):
        place = [*outline.place, "members", number]
        own = Space(parameters, values | _given(config, place, outline, recipe, member))
        if own.size != 1:
            loose = ", ".join(own.applicable().searched)
            raise config.error(place, f"a member needs one value for each of: {loose}.")
        if (point := next(iter(own))) in members:
            raise config.error(place, "this member is listed twice.")
        members.append(point)
    if members:
        taken = {p.name: [m[p.name] for m in members if p.name in m] for p in parameters}
        values = {name: Choice(tuple(dict.fromkeys(own))) for name, own in taken.items() if own}
        return Space([p for p in parameters if p.name in values], values, members)
    space = Space(parameters, values).applicable()
    for parameter in parameters:
        if parameter.when and parameter.name in given and parameter.name not in space.values:
            switch, options = parameter.when
            cause = f"{parameter.name} applies only with `{switch}: {' or '.join(options)}`."
            raise config.error([*outline.place, "params", parameter.name], cause)
    return space


def _given(
    config: SweepConfig, place: Place, outline: Outline, recipe: Recipe, params: Mapping[str, Any]
) -> dict[str, Values]:
    """Under late fusion `dim` sets every modality's, and `audio.dim` overrides it for one."""
    found: dict[str, Values] = {}
    for key in sorted(params, key=lambda key: "." in key):
        wanted = name_key(key)
        meant = [p for p in recipe.parameters if wanted in (p.name.lower(), _bare(p.name).lower())]
        if not meant and "." in key and not recipe.late and _has_late_study(config, outline):
            continue
        if not meant:
            names = [p.name for p in recipe.parameters]
            names += ["fusion"] if recipe.estimator.fuses_late else []
            cause = unknown(f"{outline.method} parameter", key, dict.fromkeys(names))
            raise config.error([*place, key], cause)
        found |= {p.name: _parsed(config, [*place, key], p, params[key]) for p in meant}
    return found


def _bare(name: str) -> str:
    return name.rpartition(".")[2]


def _has_late_study(config: SweepConfig, outline: Outline) -> bool:
    return any(other.late and other.place == outline.place for other in outlines(config))


def _parsed(config: SweepConfig, place: Place, parameter: Parameter, given: Any) -> Values:
    try:
        return parameter.values(given)
    except ValueError as error:
        raise config.error(place, str(error)) from error
