"""A sweep file's studies, checked and expanded before any table is read."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from dasuite.config.document import Place
from dasuite.config.sweep import StudySpec, SweepConfig, parts_of
from dasuite.evaluation.selection import rule_named
from dasuite.features.attributes import check_calculators
from dasuite.methods import METHODS
from dasuite.methods.foreign import REGISTERED, Foreign, Registered
from dasuite.methods.recipe import Recipe
from dasuite.space import Choice, Parameter, Point, Space, Values, fixed
from dasuite.text import find_name, name_key, unknown

MAX_STUDIES = 2000
FUSION = Parameter("fusion", str, fixed("early"), options=("early", "late"))


@dataclass(frozen=True)
class Outline:
    """One method on one view. `place` is where the sweep file asks for it.

    Its `spec` has the parameters that apply to this view, with a preset's spelt out.
    """

    place: Place
    spec: StudySpec
    method: str
    view: str
    late: bool
    foreign: Registered | None

    def recipe(self, widths: Mapping[str, int] | None = None, seed: int = 0) -> Recipe:
        modalities = widths or dict.fromkeys(parts_of(self.view), 1)
        return Recipe(self.method, modalities, self.late, seed, self.foreign)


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


def check_studies(config: SweepConfig) -> None:
    for outline in itertools.islice(outlines(checked(config)), MAX_STUDIES):
        build_space(config, outline, outline.recipe())


def outlines(config: SweepConfig, stored: bool = False) -> Iterator[Outline]:
    """A `stored` study's space is known even where its estimator is not registered."""
    for number, spec in enumerate(config.studies):
        place: Place = ["studies", number]
        method = spec.method if stored else find_name(spec.method, [*METHODS, *REGISTERED])
        if method is None:
            cause = unknown("method", spec.method, [*METHODS, *REGISTERED])
            raise config.error([*place, "method"], f"{cause} `dasuite.register` adds your own.")
        foreign = None if method in METHODS else _foreign(config, place, spec, method, stored)
        estimator, params = METHODS.get(method, Foreign), dict(spec.params)
        preset = Parameter("preset", str, fixed("compact"), options=tuple(estimator.presets))
        fusions = _taken(config, place, FUSION, params if estimator.fuses_late else {})
        presets = _taken(config, place, preset, params if estimator.presets else {})
        entry = [
            Outline(place, spec, method, view, fusion == "late", foreign)
            for view in dict.fromkeys(spec.view or [estimator.view])
            for fusion in (fusions if "+" in view else FUSION.default)
        ]
        try:
            known = [outline.recipe().parameters for outline in entry]
        except ValueError as error:
            raise config.error([*place, "view"], f"{method} {error}") from error
        # One entry may ask for several views, and a parameter may belong to only some of them.
        strays = [key for key in params if not any(_meant(own, key) for own in known)]
        for (outline, own), name in itertools.product(zip(entry, known, strict=True), presets):
            given = {k: v for k, v in params.items() if k in strays or _meant(own, k)}
            unset = {
                key: value
                for key, value in estimator.presets.get(str(name), {}).items()
                if _meant(own, key) and not find_name(key, given)
            }
            yield replace(outline, spec=spec.model_copy(update={"params": unset | given}))


def build_space(config: SweepConfig, outline: Outline, recipe: Recipe) -> Space:
    parameters = recipe.parameters
    given = _given(config, [*outline.place, "params"], recipe, outline.spec.params)
    values = {p.name: given.get(p.name, p.default) for p in parameters}
    members: list[Point] = []
    for number, member in enumerate(outline.spec.members):
        place = [*outline.place, "members", number]
        own = Space(parameters, values | _given(config, place, recipe, member))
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


def _foreign(
    config: SweepConfig, place: Place, spec: StudySpec, method: str, stored: bool
) -> Registered:
    names = dict.fromkeys(key for own in (spec.params, *spec.members) for key in own)
    if stored:
        return Registered("", b"", tuple(names))
    known = [own.name for own in REGISTERED[method].parameters]
    for key in names.keys() - known:
        raise config.error([*place, "params", key], unknown(f"{method} parameter", key, known))
    return REGISTERED[method].only(names)


def _taken(config: SweepConfig, place: Place, switch: Parameter, params: dict[str, Any]) -> Values:
    """Take out of `params` a parameter of which each value is a study of its own."""
    key = find_name(switch.name, params)
    return (
        _parsed(config, [*place, "params", key], [switch], params.pop(key))[switch.name]
        if key
        else switch.default
    )


def _given(
    config: SweepConfig, place: Place, recipe: Recipe, params: Mapping[str, Any]
) -> dict[str, Values]:
    found: dict[str, Values] = {}
    for key in sorted(params, key=lambda key: "." in key):
        if not (meant := _meant(recipe.parameters, key)):
            names = [p.name for p in recipe.parameters]
            names += ["fusion"] if recipe.estimator.fuses_late else []
            names += ["preset"] if recipe.estimator.presets else []
            cause = unknown(f"{recipe.method} parameter", key, dict.fromkeys(names))
            if _meant(list(recipe.estimator.parameters), key):
                cause = f"{key} does not apply to the view {'+'.join(recipe.modalities)!r}."
            raise config.error([*place, key], cause)
        found |= _parsed(config, [*place, key], meant, params[key])
    return found


def _meant(parameters: list[Parameter], key: str) -> list[Parameter]:
    """`dim` sets every modality's, and `audio.dim` overrides it for one."""
    return [
        parameter
        for parameter in parameters
        if name_key(key) in (parameter.name.lower(), parameter.name.lower().rpartition(".")[2])
    ]


def _parsed(
    config: SweepConfig, place: Place, meant: list[Parameter], given: Any
) -> dict[str, Values]:
    """For those of `meant` that can take it: `encoder: conv1d` is for speech, and not the face."""
    found, faults = {}, []
    for parameter in meant:
        try:
            found[parameter.name] = parameter.values(given)
        except ValueError as fault:
            faults.append(str(fault))
    if not found:
        raise config.error(place, faults[0])
    return found
