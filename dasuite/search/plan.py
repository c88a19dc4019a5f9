"""From a sweep file to studies that are ready to run. Every mistake is found here."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dasuite.config.extraction import Extraction
from dasuite.config.sweep import SweepConfig
from dasuite.console import Reporter
from dasuite.corpora.corpus import Corpus, corpus_name
from dasuite.corpora.pair import CorpusPair, LeftOut, ViewData
from dasuite.corpora.views import View, columns_of
from dasuite.errors import InputError
from dasuite.evaluation.folds import assign_folds
from dasuite.evaluation.predictions import GroundTruth
from dasuite.evaluation.transfer import compare_cues
from dasuite.features.batch import BatchExtractor
from dasuite.memo import fingerprint
from dasuite.methods.frames import Framed
from dasuite.methods.recipe import Recipe
from dasuite.records import FORMAT, Study
from dasuite.search.outline import MAX_STUDIES, Outline, build_space, checked, outlines
from dasuite.search.problem import BothFrames, Inputs, Problem
from dasuite.space import Space
from dasuite.text import name_key
from dasuite.workers import Shared, Workers


@dataclass(frozen=True)
class Plan:
    study: Study
    problem: Problem
    truth: GroundTruth
    space: Space
    budget: int
    view: View
    extraction: Extraction
    left_out: list[LeftOut]
    cues: pd.DataFrame

    @property
    def trials(self) -> int:
        return int(min(self.budget, self.space.size))


def plan_sweep(config: SweepConfig, workers: Workers, reporter: Reporter) -> list[Plan]:
    config = checked(config)
    asked = list(itertools.islice(outlines(config), MAX_STUDIES + 1))
    pairs = len(config.source) * len(config.target) + len(config.pairs)
    if len(asked) * pairs * len(config.seed) > MAX_STUDIES:
        raise config.error(["studies"], f"the sweep exceeds the limit of {MAX_STUDIES:,} studies.")
    work = []
    for pair in _pairs(config, [outline.view for outline in asked]):
        views = [pair.view(outline.view, [*outline.place, "view"]) for outline in asked]
        for outline in asked:
            for name, corpus in itertools.product(_framed(config, outline), pair.corpora.values()):
                corpus.recordings(name, config.extraction)
        _folds(pair, pair.codes["source"], pair.source.speakers, config.seed[0], "")
        work.append((pair, views, _alongside(config, pair, views)))

    plans = []
    while work:
        pair, views, alongside = work.pop(0)  # so that one pair's features are in memory at a time
        pair.load(extractor := BatchExtractor(config.extraction, workers, reporter))
        own = config.model_copy(update={"clips": ["+".join(v) for v in alongside] or ["each"]})
        ready: dict[str, _Ready] = {}
        for outline, view in zip(asked, views, strict=True):
            if (name := "+".join(view)) not in ready:
                ready[name] = _Ready.of(pair.select(view, alongside), workers)
            data, framed = ready[name], tuple(_framed(config, outline))
            if framed and framed not in data.frames:
                sides = ["source"] if data.prepared.same_rows else ["source", "target"]
                found = (pair.frames(data.prepared, framed, extractor, side) for side in sides)
                frames = [Framed.of(None, **clips).frames for clips in found]
                data.frames[framed] = workers.share((frames[0], frames[-1]))
            plans += [_plan(own, pair, outline, data, s) for s in dict.fromkeys(config.seed)]
    _tell_apart(plans)
    if any(plan.problem.frames for plan in plans):
        workers.use_gpus()
    return plans


def _pairs(config: SweepConfig, views: list[str]) -> list[CorpusPair]:
    specs = config.corpora
    opened = {repr(spec): spec for spec in specs}
    corpora = {key: Corpus.open(spec, corpus_name(spec, specs)) for key, spec in opened.items()}
    return [
        CorpusPair(config, corpora[repr(source)], corpora[repr(target)], views)
        for source, target in config.corpus_pairs()
    ]


def _alongside(config: SweepConfig, pair: CorpusPair, views: list[View]) -> list[View]:
    """The views that a clip must also have, to be in any study."""
    asked = [name_key(name) for name in config.clips]
    if asked == ["each"]:
        return []
    if asked == ["common"]:
        return list({"+".join(view): view for view in views}.values())
    try:
        return [pair.view(name, ["clips"]) for name in config.clips]
    except InputError as error:
        raise InputError(f"{error} `clips` takes `each`, `common` or views.") from error


@dataclass(frozen=True)
class _Ready:
    """A prepared view whose arrays have gone to the workers."""

    prepared: ViewData
    inputs: Shared[Inputs]
    digest: str
    cues: pd.DataFrame
    frames: dict[tuple[str, ...], Shared[BothFrames]] = field(default_factory=dict)

    @classmethod
    def of(cls, prepared: ViewData, workers: Workers) -> "_Ready":
        inputs = Inputs(prepared.X_source, prepared.source.codes, prepared.X_target)
        digest = fingerprint(*inputs, prepared.view)
        light = replace(prepared, X_source=np.empty(0), X_target=np.empty(0))
        cues = compare_cues(inputs.source, inputs.target, columns_of(prepared.view))
        return cls(light, workers.share(inputs), digest, cues)


def _framed(config: SweepConfig, outline: Outline) -> list[str]:
    recipe = outline.recipe()
    return recipe.framed_views(build_space(config, outline, recipe))


def _folds(
    pair: CorpusPair, labels: np.ndarray, speakers: list[str], seed: int, view: str
) -> np.ndarray:
    try:
        return assign_folds(labels, speakers, pair.classes, pair.config.folds, seed)
    except ValueError as error:
        among = f", among the clips that have {view!r}" if view else ""
        raise InputError(f"{pair.source.files}{among}: {error}") from error


def _plan(
    config: SweepConfig, pair: CorpusPair, outline: Outline, ready: _Ready, seed: int
) -> Plan:
    data, view = ready.prepared, "+".join(ready.prepared.view)
    recipe = outline.recipe({name: len(columns) for name, columns in data.view.items()}, seed)
    folds = _folds(pair, data.source.codes, data.source.speakers, seed, view)
    truth = GroundTruth(
        classes=pair.classes,
        positive=pair.positive,
        source=data.source,
        target=data.target,
        folds=folds.tolist(),
    )
    asked = build_space(config, outline, recipe)
    training = len(folds) - int(np.bincount(folds).max())
    sizes = (training, training) if data.same_rows else (len(folds), len(data.target.ids))
    space, cuts = _supported(config, outline, asked, recipe.limits(*sizes, training))
    names: dict[str, Any] = {side: corpus.name for side, corpus in pair.corpora.items()}
    own = _own_config(config, pair, outline, recipe)
    clips = truth.model_dump(
        exclude={side: {"metadata", "name", "speakers_known"} for side in names}
    )
    study = Study(
        name=f"{outline.method} {view}" + (" late" if outline.late else ""),
        key=fingerprint(
            FORMAT, ready.digest, clips, names, recipe, asked.settled, bool(space.members)
        ),
        inputs=fingerprint(ready.digest, folds, recipe.foreign),
        cohort=fingerprint(names, data.source.ids, data.source.labels, folds, data.target.ids),
        method=outline.method,
        view=view,
        modalities=dict(recipe.modalities),
        late=outline.late,
        same_set=data.same_rows,
        seed=seed,
        classes=pair.classes,
        filtered_by_label=pair.target.filtered_by_label,
        shown=[p.name for p in asked.parameters if p.default.size > 1 or p.name in asked.searched],
        config=own.model_dump(mode="json"),
        sweep_file=str(_stored_path(config.file.resolve())) if config.file else None,
        notices=[*data.notices, *(f"{outline.method} {view}: {cut}" for cut in cuts)],
        **names,
    )
    budget = len(space.members) or outline.spec.trials or recipe.estimator.budget
    frames = ready.frames.get(tuple(recipe.framed_views(asked)))
    problem = Problem(ready.inputs, frames, folds, data.same_rows, recipe)
    return Plan(
        study, problem, truth, space, budget, data.view, pair.extraction, data.left_out, ready.cues
    )


def _own_config(
    config: SweepConfig, pair: CorpusPair, outline: Outline, recipe: Recipe
) -> SweepConfig:
    """A sweep of this study alone."""
    is_joined = recipe.estimator.fuses_late and len(recipe.modalities) > 1
    fusion = {"fusion": "late" if outline.late else "early"} if is_joined else {}
    view = ["+".join(recipe.modalities)]
    spec = outline.spec.model_copy(
        update={"method": outline.method, "view": view, "params": fusion | outline.spec.params}
    )
    update: dict[str, Any] = {"studies": [spec], "seed": [recipe.seed], "pairs": []}
    for side, corpus in pair.corpora.items():
        renamed = {} if corpus_name(corpus.spec) == corpus.name else {"name": corpus.name}
        update[side] = [corpus.spec.model_copy(update=renamed)]
    return config.model_copy(update=update).with_paths(_stored_path)


def _stored_path(path: Path) -> Path:
    """Relative where it is inside the project folder, which may then be moved."""
    folder = Path.cwd().resolve()
    return path.relative_to(folder) if path.is_relative_to(folder) else path


def _supported(
    config: SweepConfig, outline: Outline, space: Space, limits: dict[str, tuple[int, str]]
) -> tuple[Space, list[str]]:
    """Leave out the points that the data cannot support."""
    values, notices = dict(space.values), []
    for name, (limit, why) in limits.items():
        if name not in values or (cut := values[name].up_to(limit)).size == values[name].size:
            continue
        if not cut.size or space.members:
            cause = f"{name} can be at most {limit} on {outline.view!r}: {why}."
            raise config.error([*outline.place, "params", name], cause)
        values[name] = cut
        notices.append(f"{name} above {limit} is left out: {why}.")
    return replace(space, values=values), notices


def _tell_apart(plans: list[Plan]) -> None:
    """Lengthen names by whatever differs, until each study has its own name and key."""

    def settings(plan: Plan, group: list[Plan]) -> str:
        own = plan.space.settled
        differ = [k for k in own if any(other.space.settled.get(k) != own[k] for other in group)]
        return " ".join(f"{name}={own[name]}" for name in differ)

    suffixes: list[Callable[[Plan, list[Plan]], str]] = [
        lambda plan, _: f"{plan.study.source}->{plan.study.target}",
        settings,
        lambda plan, group: f"#{[id(other) for other in group].index(id(plan)) + 1}",
    ]
    for suffix in suffixes:
        groups = defaultdict(list)
        for plan in plans:
            groups[plan.study.name, plan.study.seed].append(plan)
        for group in groups.values():
            endings = [suffix(plan, group) for plan in group]
            for plan, ending in zip(group, endings, strict=True):
                if len(set(endings)) > 1:
                    plan.study.name = f"{plan.study.name} {ending}".strip()
    seen: Counter[str] = Counter()
    repeated = len({plan.study.seed for plan in plans}) > 1
    for plan in plans:
        plan.study.repeats = plan.study.name
        plan.study.name += f" seed={plan.study.seed}" if repeated else ""
        seen[plan.study.key] += 1
        plan.study.key += f"-{seen[plan.study.key]}"
