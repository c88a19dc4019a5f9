"""Putting the report together."""

import base64
import json
from dataclasses import dataclass, field

import jinja2
import numpy as np

from dasuite.console import Reporter
from dasuite.evaluation.assessment import labelled
from dasuite.evaluation.metrics import roc_curve
from dasuite.records import NOTICE, Pick, Study
from dasuite.reporting.details import corpus_tables, frame_table, study_tables
from dasuite.reporting.scores import matrices, rule_of, score_tables, verdict
from dasuite.reporting.table import ReportTable
from dasuite.results import SweepResult
from dasuite.search.ledger import Ledger
from dasuite.tables.write import frame_text
from dasuite.tracking.links import Links
from dasuite.workers import Remote, WorkerDied, Workers

PAGE = "report.html"
_FIGURES = "dasuite.reporting.figures"
_MOST_RIVALS = 12


@dataclass
class _Section:
    prefix: str
    study: Study
    pick: Pick
    link: str
    tables: list[ReportTable] = field(default_factory=list)
    roc: np.ndarray | None = None


def report_files(result: SweepResult, workers: Workers, reporter: Reporter) -> dict[str, bytes]:
    """The page, its tables and its figures, by their paths in the report's folder."""
    links, sections = Links.to(result.store.location), []
    for number, ledger in enumerate(result.ledgers, 1):
        if pick := result.pick(ledger):
            link = links.run(result.experiment_id, ledger.study.run_id)
            sections.append(_Section(f"study-{number}", ledger.study, pick, link))
            _fill(sections[-1], ledger, workers)
    if not sections:
        result.best()  # raises with the cause
    overview = list(score_tables(result))
    grids = _draw_overview(result, workers)
    contests = _draw_rivals(sections, rule_of(result), workers)
    summarised = [ledger for ledger in result.ledgers if result.pick(ledger)]
    corpora = list(corpus_tables(summarised))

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
    for table in (*overview, *grids, *corpora, *(t for own in sections for t in own.tables)):
        files[f"tables/{table.name}.csv"] = frame_text(table.data).encode()
        files[f"tables/{table.name}.tex"] = table.to_latex().encode()

    first = summarised[0].study.run_id
    files[PAGE] = _render(
        result=result,
        verdict=verdict(result),
        notice=NOTICE,
        notices=list(dict.fromkeys(n for own in result.ledgers for n in own.study.notices)),
        overview=overview,
        grids=grids,
        contests=contests,
        sections=sections,
        corpora=corpora,
        images={key: base64.b64encode(png).decode() for key, png in images.items()},
        sweep_file=result.store.read(first, "sweep.yaml").decode(),
        provenance=json.loads(result.store.read(first, "provenance.json")),
    )
    return files


def _fill(section: _Section, ledger: Ledger, workers: Workers) -> None:
    pick = section.pick
    predictions = ledger.predictions(pick.members)
    embedding = ledger.store.read(pick.members[0].run_id, "tsne.csv")
    about = ledger.study, ledger.truth, ledger.finished, pick, predictions, embedding
    workers.submit(section.prefix + "-{}", Remote(_FIGURES, "study_figures"), *about)
    section.tables += study_tables(section.prefix, ledger, pick, predictions)
    if curve := roc_curve(ledger.truth.target.codes, predictions.target, ledger.truth.positive):
        section.roc = np.array(curve)


def _draw_rivals(sections: list[_Section], rule: str, workers: Workers) -> list[str]:
    """For each pair of corpora with several models, their ROC curves together."""
    pairs: dict[str, dict[str, list[np.ndarray]]] = {}
    for section in sections:
        if section.roc is not None:
            models = pairs.setdefault(f"{section.study.source} → {section.study.target}", {})
            models.setdefault(section.study.model_name, []).append(section.roc)
    drawn: list[str] = []
    for pair, models in pairs.items():
        if 1 < len(models) <= _MOST_RIVALS:
            drawn.append(f"rivals-{len(drawn) + 1}")
            title = f"On the target, picked by {rule}: {pair}"
            workers.submit(drawn[-1], Remote(_FIGURES, "rivals"), title, models)
    return drawn


def _draw_overview(result: SweepResult, workers: Workers) -> list[ReportTable]:
    domain = "target" if "target/uar" in result.studies else "source"
    classes = (len(set(labelled(own.truth.annotations_of(domain))[1])) for own in result.ledgers)
    chance = [1 / count if count > 1 else float("nan") for count in classes]
    title = f"On the {domain}, picked by {rule_of(result)}"
    workers.submit("{}", Remote(_FIGURES, "bars"), title, result.studies, chance)
    tables = []
    for number, (caption, cells) in enumerate(matrices(result).items(), 1):
        workers.submit(f"{{}}-{number}", Remote(_FIGURES, "matrix"), caption, cells)
        data = cells.rename_axis("source → target").reset_index()
        tables.append(frame_table(f"matrix-{number}", caption, data))
    return tables


def _render(**context: object) -> bytes:
    loader = jinja2.PackageLoader("dasuite.reporting", "")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    return environment.get_template("page.html").render(context).encode()
