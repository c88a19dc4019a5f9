"""A pick as a sweep file with every parameter fixed."""

import os
from pathlib import Path

from dasuite.config.sweep import StudySpec, SweepConfig
from dasuite.records import NOTICE, Pick, Study


def exported_config(study: Study, pick: Pick) -> SweepConfig:
    config = SweepConfig.load(study.config)
    points = [member.point for member in pick.members]
    common = {k: v for k, v in points[0].items() if all(point.get(k) == v for point in points)}
    spec = StudySpec(
        method=study.method,
        view=[study.view],
        params=study.fusion | common,
        members=[{k: v for k, v in point.items() if k not in common} for point in points]
        if len(points) > 1
        else [],
    )
    # Under its own name, sweeping it leaves the original sweep's studies as the current ones.
    ending = "-oracle-best" if pick.rule == "oracle" else "-best"
    name = config.name if config.name.endswith(ending) else config.name[:180] + ending
    return config.model_copy(update={"name": name, "select": pick.rule, "studies": [spec]})


def exported_yaml(study: Study, pick: Pick, folder: Path | None = None) -> str:
    """With paths relative to `folder`, where the file will stand, or else absolute."""
    config = exported_config(study, pick)
    if folder is not None:
        config = config.with_paths(lambda path: _relative(path, folder.resolve()))
    return f"# {summary(study, pick)}\n# {NOTICE}\n{config.to_yaml()}"


def summary(study: Study, pick: Pick) -> str:
    peeked = ", which read the target's labels" if pick.rule == "oracle" else ""
    line = (
        f"{study.marked(study.name)}: {study.describe_pick(pick)}, picked by {pick.rule}{peeked}. "
        f"Source UAR {pick.metrics['score']:.3f}."
    )
    return " ".join(line.split())


def _relative(path: Path, folder: Path) -> Path:
    """Relative where both lie under one top folder, and so are likely to move together."""
    return Path(os.path.relpath(path, folder)) if path.parts[:2] == folder.parts[:2] else path
