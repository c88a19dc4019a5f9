"""A pick as a sweep file with every parameter fixed."""

import os
from collections.abc import Iterable
from pathlib import Path

from dasuite.config.sweep import StudySpec, SweepConfig
from dasuite.naming import pick_text, with_caveats
from dasuite.protocols import PROTOCOLS
from dasuite.records import OPTIMISTIC, Pick, Study


def exported_config(sweep: str, study: Study, pick: Pick) -> SweepConfig:
    config = SweepConfig.load(study.config)
    members = [member.params for member in pick.members]
    common = {k: v for k, v in members[0].items() if all(m.get(k) == v for m in members)}
    differing = [{k: v for k, v in member.items() if k not in common} for member in members]
    spec = StudySpec(
        name=config.studies[0].name,
        method=[study.method],
        view=[study.view],
        params=({"fusion": study.fusion} if study.fusion else {}) | common,
        members=differing if len(members) > 1 else [],
        tuned_here=PROTOCOLS[study.protocol].scores_on_target
        and (study.has_choice or OPTIMISTIC in study.caveats),
    )
    # Under its own name, sweeping it leaves the original sweep's studies as the current ones.
    ending = "-oracle-best" if pick.rule == "oracle" else "-best"
    name = sweep if sweep.endswith(ending) else sweep[:180] + ending
    return config.model_copy(update={"name": name, "select": pick.rule, "studies": [spec]})


def exported_yaml(config: SweepConfig, about: str, notice: str, folder: Path | None = None) -> str:
    """With paths relative to `folder`, where the file will stand, or else absolute."""
    if folder is not None:
        config = config.with_paths(lambda path: _relative(path, folder.resolve()))
    return "".join(f"# {line}\n" for line in (about, notice) if line) + config.to_yaml()


def about_pick(study: Study, pick: Pick, caveats: Iterable[str]) -> str:
    """One line. The source's score is left out, since it says little of the target's."""
    peeked = ", which read the target's labels" if pick.rule == "oracle" else ""
    quality = (
        f"Target UAR {pick.metrics['target/uar']:.3f}."
        if "target/uar" in pick.metrics
        else "Its quality on the target is unknown, since the target has no labels."
    )
    chosen = f"{pick_text(study, pick)}, picked by {pick.rule}{peeked}"
    return " ".join(f"{with_caveats(study.name, caveats)}: {chosen}. {quality}".split())


def _relative(path: Path, folder: Path) -> Path:
    """Relative where both lie under one top folder, and so are likely to move together."""
    return Path(os.path.relpath(path, folder)) if path.parts[:2] == folder.parts[:2] else path
