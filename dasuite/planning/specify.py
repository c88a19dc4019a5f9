"""From a sweep file's entry and its rows to a study's frozen specification."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

from dasuite.config.sweep import SweepConfig
from dasuite.digests import fingerprint
from dasuite.evaluation.predictions import GroundTruth
from dasuite.planning.expand import StudyEntry
from dasuite.protocols import PROTOCOLS, Protocol
from dasuite.records import Study
from dasuite.samplers import MAX_GRID, SAMPLERS, SHUFFLED_GRID
from dasuite.space import Limits, Space, count_values, up_to


def specify_study(
    config: SweepConfig,
    entry: StudyEntry,
    truth: GroundTruth,
    *,
    views: dict[str, int],
    protocol: str,
    notices: list[str],
    **fields: Any,
) -> tuple[Study, Protocol]:
    """`config` is a sweep of this study alone, and `fields` are the rest of `Study`'s."""
    asked, source, target = entry.space, truth.source, truth.target
    has_choice = fields.pop("has_choice", asked.size > 1)
    evaluation = PROTOCOLS[protocol](source, truth.folds, config.seed[0], has_choice)
    limits = entry.method.limits(evaluation.sizes(len(target.ids)), views)
    space, cuts = _supported(config, entry, limits)
    budget = len(space.members) or entry.spec.trials or entry.method.default_trials
    usual = Space(parameters=entry.method.parameters(views)).searched
    study = Study(
        method=entry.name,
        revision=entry.method.revision,
        views=views,
        fusion=entry.fusion,
        protocol=protocol,
        seed=config.seed[0],
        source=source.name,
        target=target.name,
        classes=truth.classes,
        rows=truth.identity,
        cohort=fingerprint(
            source.name, source.ids, source.labels, truth.folds, target.name, target.ids
        ),
        space=space,
        fixed=asked.fixed,
        has_choice=has_choice,
        sampler=_sampler(config, entry, space, budget, evaluation),
        n_trials=int(min(budget, space.size)),
        rule="ensemble" if space.members else config.select,
        shown=[name for name in asked.distributions if name in usual or name in asked.searched],
        notices=[*notices, *(f"{entry.name} {'+'.join(views)}: {cut}" for cut in cuts)],
        config=config.model_dump(mode="json"),
        **fields,
    )
    return study, evaluation


def _supported(config: SweepConfig, entry: StudyEntry, limits: Limits) -> tuple[Space, list[str]]:
    """Leave out the values that the data cannot support."""
    asked, narrowed, notices = entry.space.distributions, {}, []
    for name in filter(asked.__contains__, limits):
        limit, why = limits[name]
        kept = up_to(asked[name], limit)
        if kept and count_values(kept) == count_values(asked[name]):
            continue
        if kept is None or entry.space.members:
            cause = f"{name} can be at most {limit} on {entry.view!r}: {why}."
            raise config.error([*entry.place, "params", name], cause)
        narrowed[name] = kept
        notices.append(f"{name} above {limit} is left out: {why}.")
    return entry.space.with_searches(narrowed), notices


def _sampler(
    config: SweepConfig, entry: StudyEntry, space: Space, budget: int, protocol: Protocol
) -> str:
    if space.size <= budget:
        return SHUFFLED_GRID
    name = entry.spec.sampler or ("random" if protocol.scores_on_target else "tpe")
    place = [*entry.place, "sampler"]
    if SAMPLERS[name].reads_scores and protocol.scores_on_target:
        cause = "within one corpus, it would be steered by the labels that test its result"
        raise config.error(place, f"{name} learns from scores, so {cause}. Use random or qmc.")
    if SAMPLERS[name].lists_space and space.size > MAX_GRID:
        cause = f"{name} lists the space, so that can have at most {MAX_GRID:,} points."
        raise config.error(place, f"{cause} Give each range a `step`, or use random or qmc.")
    return name


def name_studies(studies: list[Study]) -> list[Study]:
    """Lengthen names by whatever differs, until each study has its own name and key."""

    def settings(index: int, namesakes: list[int]) -> str:
        fixed = studies[index].space.fixed
        others = [studies[other].space.fixed for other in namesakes]
        return " ".join(f"{k}={v}" for k, v in fixed.items() if any(o.get(k) != v for o in others))

    suffixes: list[Callable[[int, list[int]], str]] = [
        lambda index, _: f"{studies[index].source}->{studies[index].target}",
        settings,
        lambda index, namesakes: f"#{namesakes.index(index) + 1}",
    ]
    names = [f"{s.label} {s.view}" + (" late" if s.fusion == "late" else "") for s in studies]
    for suffix in suffixes:
        groups = defaultdict(list)
        for index, study in enumerate(studies):
            groups[names[index], study.seed].append(index)
        for namesakes in groups.values():
            endings = {index: suffix(index, namesakes) for index in namesakes}
            for index, ending in endings.items() if len(set(endings.values())) > 1 else ():
                names[index] = f"{names[index]} {ending}".strip()
    has_seeds = len({study.seed for study in studies}) > 1
    named, seen = [], Counter[str]()
    for study, name in zip(studies, names, strict=True):
        with_seed = f"{name} seed={study.seed}" if has_seeds else name
        update = {"name": with_seed, "group": name, "twin": seen[study.key]}
        named.append(study.model_copy(update=update))
        seen[study.key] += 1
    return named
