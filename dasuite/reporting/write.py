"""Putting the report together."""

import base64
import json
from dataclasses import dataclass

import jinja2
import numpy as np

from dasuite.console import Reporter
from dasuite.evaluation.assessment import labelled
from dasuite.evaluation.metrics import roc_curve
from dasuite.naming import model_name, pick_text, trial_name, with_caveats
from dasuite.records import Pick
from dasuite.reporting import figures
from dasuite.reporting.details import corpus_tables, frame_table, study_tables
from dasuite.reporting.scores import matrices, rule_of, score_tables, verdict
from dasuite.reporting.table import ReportTable
from dasuite.results.answer import answers
from dasuite.results.study import StudyResult
from dasuite.results.summary import study_plots
from dasuite.results.sweep import SweepResult
from dasuite.tables.write import frame_text
from dasuite.tracking.links import Links
from dasuite.workers import WorkerDied, Workers

PAGE = "report.html"
_MOST_RIVALS = 12


@dataclass(frozen=True)
class _Section:
    prefix: str
    result: StudyResult
    pick: Pick
    link: str
    tables: list[ReportTable]
    roc: np.ndarray | None


def report_files(sweep: SweepResult, workers: Workers, reporter: Reporter) -> dict[str, bytes]:
    """The page, its tables and its figures, by their paths in the report's folder."""
    links, sections = Links.to(sweep.store.location), []
    for number, result in enumerate(sweep.results, 1):
        if pick := sweep.pick(result):
            link = links.run(sweep.experiment_id, result.run_id)
            sections.append(_section(f"study-{number}", result, pick, link, workers))
    if not sections:
        sweep.best()  # This raises, with the cause.
    overview = list(score_tables(sweep))
    grids = _draw_overview(sweep, workers)
    contests = _draw_rivals(sections, with_caveats(rule_of(sweep), sweep.state), workers)
    corpora = list(corpus_tables([section.result for section in sections]))

    images: dict[str, bytes] = {}
    files: dict[str, bytes] = {}
    with reporter.progress("Figures", len(sections) + len(grids) + len(contests) + 1) as advance:
        for prefix, drawn in workers.results():
            if isinstance(drawn, WorkerDied):
                raise drawn
            for name, (png, pdf) in drawn.items():
                key = prefix.format(name)
                images[key], files[f"figures/{key}.pdf"] = png, pdf
            advance(1)
    for table in (*overview, *grids, *corpora, *(t for s in sections for t in s.tables)):
        files[f"tables/{table.name}.csv"] = frame_text(table.data).encode()
        files[f"tables/{table.name}.tex"] = table.to_latex().encode()

    first = sections[0].result.run_id
    files[PAGE] = _render(
        sweep=sweep,
        answers=answers(sweep),
        verdict=verdict(sweep),
        notice=max(result.truth.words.notice for result in sweep.results),
        pick_text=pick_text,
        notices=list(dict.fromkeys(n for r in sweep.results for n in r.study.notices)),
        overview=overview,
        grids=grids,
        contests=contests,
        sections=sections,
        corpora=corpora,
        images={key: base64.b64encode(png).decode() for key, png in images.items()},
        sweep_file=sweep.store.read(first, "sweep.yaml").decode(),
        provenance=json.loads(sweep.store.read(first, "provenance.json")),
    )
    return files


def _section(prefix: str, result: StudyResult, pick: Pick, link: str, workers: Workers) -> _Section:
    """One study's tables. Its figures are left to a worker."""
    plots, leader, truth = study_plots(result, pick.rule), pick.members[0], result.truth
    title = with_caveats(f"{trial_name(result.study, leader.params)} ({pick.rule})", result.caveats)
    by_class = "target/uar" in pick.metrics and not result.protocol.scores_on_target
    embedding = result.store.read(leader.run_id, "tsne.csv")
    workers.submit(prefix + "-{}", figures.study_figures, plots, title, embedding, by_class)
    tables = list(study_tables(prefix, result, pick, plots.predictions))
    curve = roc_curve(truth.target.codes, plots.predictions.target, truth.positive)
    return _Section(prefix, result, pick, link, tables, np.array(curve) if curve else None)


def _draw_rivals(sections: list[_Section], rule: str, workers: Workers) -> list[str]:
    """For each pair of corpora with several models, their ROC curves together."""
    pairs: dict[str, dict[str, list[np.ndarray]]] = {}
    for section in sections:
        if section.roc is not None:
            study = section.result.study
            models = pairs.setdefault(f"{study.source} → {study.target}", {})
            models.setdefault(model_name(study), []).append(section.roc)
    drawn: list[str] = []
    for pair, models in pairs.items():
        if 1 < len(models) <= _MOST_RIVALS:
            drawn.append(f"rivals-{len(drawn) + 1}")
            title = f"On the target, picked by {rule}: {pair}"
            workers.submit(drawn[-1], figures.rivals, title, models)
    return drawn


def _draw_overview(sweep: SweepResult, workers: Workers) -> list[ReportTable]:
    domain = "target" if "target/uar" in sweep.studies else "source"
    classes = (len(set(labelled(r.truth.annotations_of(domain))[1])) for r in sweep.results)
    chance = [1 / count if count > 1 else float("nan") for count in classes]
    title = with_caveats(f"On the {domain}, picked by {rule_of(sweep)}", sweep.state)
    workers.submit("{}", figures.bars, title, sweep.studies, chance)
    tables = []
    for number, (caption, cells) in enumerate(matrices(sweep).items(), 1):
        workers.submit(f"{{}}-{number}", figures.matrix, caption, cells)
        data = cells.rename_axis("source → target").reset_index()
        tables.append(frame_table(f"matrix-{number}", caption, data))
    return tables


def _render(**context: object) -> bytes:
    loader = jinja2.PackageLoader("dasuite.reporting", "")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    return environment.get_template("page.html").render(context).encode()
