"""A sweep file's `studies:`, checked and expanded before any table is read."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from dasuite.config.document import Place
from dasuite.config.sweep import StudySpec, SweepConfig, parts_of
from dasuite.evaluation.selection import rule_named
from dasuite.features.attributes import check_calculators
from dasuite.methods import METHODS, Method
from dasuite.methods.late_fusion import fused
from dasuite.parameters import Distribution, Parameter, Params, choice
from dasuite.samplers import SAMPLERS
from dasuite.space import Space, list_values
from dasuite.text import find_name, name_key, unknown

MAX_STUDIES = 2000


@dataclass(frozen=True)
class StudyEntry:
    """One method on one view, as the sweep file asks for it at `place`.

    `spec` names that method and view alone, and has a preset's parameters spelt out.
    """

    place: Place
    spec: StudySpec
    method: Method
    fusion: str | None
    space: Space

    @property
    def name(self) -> str:
        return self.spec.method[0]

    @property
    def view(self) -> str:
        return self.spec.view[0]

    def frame_views(self) -> tuple[str, ...]:
        """The views of which some trial reads frames."""
        encoders = {k: d for k, d in self.space.distributions.items() if k.endswith(".encoder")}
        cases = [{}, *({name: value} for name, d in encoders.items() for value in list_values(d))]
        methods = (self.method.with_params(params, parts_of(self.view), 0) for params in cases)
        return tuple(sorted({view for method in methods for view in method.frame_views()}))


def check_config(config: SweepConfig) -> SweepConfig:
    """The config with its rule in canonical spelling, or an error for a bad rule or calculator."""
    place = ["extraction", "calculators"]
    try:
        if config.extraction.calculators:
            check_calculators(config.extraction.calculators)
        place = ["select"]
        return config.model_copy(update={"select": rule_named(config.select)})
    except ValueError as error:
        raise config.error(place, str(error)) from error


def expand_studies(
    config: SweepConfig, methods: Mapping[str, Method] = METHODS
) -> list[StudyEntry]:
    every = (
        _expand(config, ["studies", n], spec, methods) for n, spec in enumerate(config.studies)
    )
    entries = list(itertools.islice(itertools.chain.from_iterable(every), MAX_STUDIES + 1))
    if len(entries) * config.n_pairs * len(config.seed) > MAX_STUDIES:
        raise config.error(["studies"], f"the sweep exceeds the limit of {MAX_STUDIES:,} studies.")
    return entries


def study_switches(method: Method) -> list[Parameter]:
    """Parameters of which each value is a study of its own. The first option is the default."""
    switches = {"fusion": ("early", "late") * method.fuses_late, "preset": tuple(method.presets)}
    return [
        Parameter(name=name, kind="str", search=choice(options[0]), options=options)
        for name, options in switches.items()
        if options
    ]


def _expand(
    config: SweepConfig, place: Place, spec: StudySpec, methods: Mapping[str, Method]
) -> Iterator[StudyEntry]:
    named = {}
    for asked in spec.method:
        if (name := find_name(asked, methods)) is None:
            cause = f"{unknown('method', asked, methods)} `dasuite.register` adds your own."
            raise config.error([*place, "method"], cause)
        named[name] = methods[name]
    sampler, variants = _sampler(config, place, spec.sampler), {}
    for name, method in named.items():
        switches = study_switches(method)
        switched = {key: value for key, value in spec.params.items() if _named(switches, key)}
        chosen = Space(parameters=switches).with_searches(
            _parse(config, [*place, "params"], switches, switched)
        )
        for view, switch in itertools.product(spec.view or [method.default_view], chosen.grid()):
            views = parts_of(view)
            fusion = str(switch["fusion"]) if method.fuses_late and len(views) > 1 else None
            try:
                parameters = fused(method, fusion, len(views)).parameters(views)
            except ValueError as error:
                raise config.error([*place, "view"], f"{name} {error}") from error
            variants[name, view, fusion, str(switch.get("preset"))] = parameters
    # One entry may ask for several methods and views, and a parameter may belong to only some.
    known = [*itertools.chain(*variants.values(), *map(study_switches, named.values()))]
    for key in spec.params:
        if not _named(known, key):
            cause = unknown(f"{' or '.join(named)} parameter", key, {p.name: 0 for p in known})
            if any(_named(Method.parameters(method, []), key) for method in named.values()):
                cause = f"{key} does not apply to the view {next(iter(variants))[1]!r}."
            raise config.error([*place, "params", key], cause)
    for (name, view, fusion, preset), parameters in variants.items():
        method = named[name]
        params = {k: v for k, v in spec.params.items() if not _named(study_switches(method), k)}
        unset = {
            k: v for k, v in method.presets.get(preset, {}).items() if not find_name(k, params)
        }
        given = {key: value for key, value in (unset | params).items() if _named(parameters, key)}
        space = _space(config, place, parameters, given, spec.members)
        given = ({"fusion": fusion} if fusion else {}) | given
        update = {"method": [name], "view": [view], "params": given, "sampler": sampler}
        study_method = fused(method, fusion, len(parts_of(view)))
        yield StudyEntry(place, spec.model_copy(update=update), study_method, fusion, space)


def _sampler(config: SweepConfig, place: Place, asked: str | None) -> str | None:
    """Its name here, for any spelling of it or of Optuna's class."""
    if asked is None:
        return None
    letters = "".join(filter(str.isalpha, asked.lower())).removesuffix("sampler")
    for name in SAMPLERS:
        if name.replace("-", "") == letters:
            return name
    raise config.error([*place, "sampler"], unknown("sampler", asked, SAMPLERS))


def _space(
    config: SweepConfig,
    place: Place,
    parameters: list[Parameter],
    params: Mapping[str, Any],
    asked_members: list[dict[str, Any]],
) -> Space:
    given = _parse(config, [*place, "params"], parameters, params)
    whole = Space(parameters=parameters).with_searches(given)
    members: list[Params] = []
    for index, asked in enumerate(asked_members):
        where = [*place, "members", index]
        member = whole.with_searches(_parse(config, where, parameters, asked)).applicable()
        if loose := ", ".join(member.searched):
            raise config.error(where, f"a member needs one value for each of: {loose}.")
        if member.grid()[0] in members:
            raise config.error(where, "this member is listed twice.")
        members += member.grid()
    if members:
        taken = (
            (p, [member[p.name] for member in members if p.name in member]) for p in parameters
        )
        used = [parameter.replace(search=choice(*values)) for parameter, values in taken if values]
        return Space(parameters=used, members=members)
    space = whole.applicable()
    for parameter in parameters:
        if parameter.when and parameter.name in given.keys() - space.distributions.keys():
            switch, options = parameter.when
            cause = f"{parameter.name} applies only with `{switch}: {' or '.join(options)}`."
            raise config.error([*place, "params", parameter.name], cause)
    return space


def _parse(
    config: SweepConfig, place: Place, parameters: list[Parameter], params: Mapping[str, Any]
) -> dict[str, Distribution]:
    """Each key goes to the parameters that can take it: `encoder: conv1d` is not for the face."""
    found: dict[str, Distribution] = {}
    for key in sorted(params, key=lambda key: "." in key):
        parsed, faults = {}, []
        for parameter in _named(parameters, key):
            try:
                parsed[parameter.name] = parameter.parse_search(params[key])
            except ValueError as fault:
                faults.append(str(fault))
        if not parsed:
            names = [parameter.name for parameter in parameters]
            raise config.error([*place, key], (faults or [unknown("parameter", key, names)])[0])
        found |= parsed
    return found


def _named(parameters: list[Parameter], key: str) -> list[Parameter]:
    """`dim` sets every view's, and `audio.dim` overrides it for one."""
    if exact := [parameter for parameter in parameters if parameter.name == key]:
        return exact
    wanted = name_key(key)
    return [p for p in parameters if wanted in (p.name.lower(), p.name.lower().rpartition(".")[2])]
