"""The Python API. Each command is a thin shell on the function of its name.

Imports are made where they are needed: MLflow and scikit-learn take seconds to load.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from dasuite.config.sweep import SweepConfig
from dasuite.console import Reporter
from dasuite.errors import InputError
from dasuite.tables.write import check_output, write_table, write_text
from dasuite.text import counted, find_name, listing
from dasuite.workers import Workers

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from dasuite.corpora.table import CorpusTable
    from dasuite.features.extractor import Extractor
    from dasuite.results import SweepResult
    from dasuite.search.ledger import Ledger

Config = str | Path | Mapping[str, Any] | SweepConfig
Settings = str | Path | Mapping[str, Any] | None


@overload
def sweep(
    config: Config,
    *,
    workers: int | None = ...,
    scheduler: str | None = ...,
    dry_run: Literal[False] = ...,
    quiet: bool = ...,
) -> "SweepResult": ...
@overload
def sweep(
    config: Config,
    *,
    workers: int | None = ...,
    scheduler: str | None = ...,
    dry_run: Literal[True],
    quiet: bool = ...,
) -> "pd.DataFrame": ...
def sweep(
    config: Config,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    dry_run: bool = False,
    quiet: bool = False,
) -> "SweepResult | pd.DataFrame":
    """Run or resume a sweep, given as a file, a dict of the same shape, or a `SweepConfig`.

    With `dry_run`, check and extract everything, record nothing, and return the planned studies.
    """
    loaded, reporter = SweepConfig.load(config), Reporter(quiet)
    with Workers(workers, scheduler) as pool:
        if not dry_run:
            pool.warm_up("dasuite.search.jobs")
        from dasuite.search.outline import check_studies

        check_studies(loaded)  # before the imports that take seconds
        from dasuite.search.plan import corpus_lines, plan_sweep, plan_table

        plans = plan_sweep(loaded, pool, reporter)
        for line in corpus_lines(plans) if dry_run else ():
            reporter.say(line)
        for notice in dict.fromkeys(notice for plan in plans for notice in plan.study.notices):
            reporter.say(notice)
        if dry_run:
            return plan_table(plans)
        from dasuite.results import SweepResult
        from dasuite.search.driver import run_sweep
        from dasuite.tracking.store import Store

        store = Store(create=True)
        run_sweep(loaded, plans, store, pool, reporter)
    return SweepResult(store, loaded.name)


@overload
def show(name: None = ...) -> "pd.DataFrame": ...
@overload
def show(name: str, *, select: str | None = ..., quiet: bool = ...) -> "SweepResult": ...
def show(
    name: str | None = None, *, select: str | None = None, quiet: bool = False
) -> "SweepResult | pd.DataFrame":
    """The stored sweeps as a table or, with a name, that sweep's results under a rule."""
    if name is None:
        from dasuite.results import list_sweeps
        from dasuite.tracking.store import Store

        return list_sweeps(Store())
    result = _open(name, select)
    _score_for_rule(result, result.ledgers, Reporter(quiet))
    return result


def export(
    name: str,
    output: str | Path | None = None,
    *,
    study: str | None = None,
    model: str | Path | None = None,
    optuna: str | Path | None = None,
    select: str | None = None,
    quiet: bool = False,
) -> SweepConfig | None:
    """Return the best config of a sweep or of one study, and write it and its model if asked.

    `optuna` is a file for optuna-dashboard. Asked for alone it needs no pick, and none is returned.
    """
    from dasuite.search.best import exported_config, exported_yaml, summary

    result, reporter = _open(name, select), Reporter(quiet)
    named = None if study is None else result.find(str(study))
    if optuna is not None:
        from dasuite.exporting.dashboard import write_studies

        write_studies([named] if named else result.ledgers, Path(optuna), reporter)
        if output is None and model is None:
            return None
    if named or result.comparable():
        _score_for_rule(result, [named] if named else result.ledgers, reporter)
    ledger = named or result.best()
    pick = ledger.pick(result.rule(ledger))
    if output is not None:
        sweep_file = [Path(ledger.study.sweep_file)] if ledger.study.sweep_file else []
        check_output(Path(output), [*ledger.config.tables, *sweep_file])
    reporter.say(summary(ledger.study, pick))
    if model is not None:
        from dasuite.exporting.fit import check_model_folder, fit_model, save_model
        from dasuite.search.refit import plan_again

        check_model_folder(Path(model))
        with Workers(None) as pool:
            plan = plan_again(ledger, pool, reporter)
            fitted = fit_model(plan, pick, summary(ledger.study, pick), pool)
        save_model(fitted, Path(model))
        reporter.say(f"Wrote the model to {model}.")
    if output is not None:
        write_text(Path(output), exported_yaml(ledger.study, pick, Path(output).parent))
        reporter.say(f"Wrote {output}.")
    return exported_config(ledger.study, pick)


def report(
    name: str, output: str | Path, *, select: str | None = None, quiet: bool = False
) -> Path:
    """Write a sweep's page, tables and figures into a folder, log them, and return the page."""
    with Workers() as pool:
        pool.warm_up("dasuite.reporting.figures")
        from dasuite.reporting.write import write_report

        result = show(name, select=select, quiet=quiet)
        return write_report(result, Path(output), pool, Reporter(quiet))


def predict(
    model: str | Path,
    corpus: str | Path,
    output: str | Path | None = None,
    *,
    workers: int | None = None,
    quiet: bool = False,
) -> "pd.DataFrame":
    """An exported model's `id`, `prediction` and `p_<class>` for each clip of a corpus table."""
    from dasuite.exporting.model import Model
    from dasuite.exporting.predict import predict_table

    reporter, loaded = Reporter(quiet), Model.load(Path(model))
    if output is not None:
        check_output(Path(output), [Path(corpus)], table=True)
    reporter.say(f"{loaded.card.about}\n{loaded.card.notice}")
    with Workers(workers) as pool:
        return _written(predict_table(loaded, Path(corpus), pool, reporter), output, reporter)


def scan(
    folder: str | Path,
    pattern: str,
    output: str | Path,
    *,
    also: Sequence[str | Path] = (),
    force: bool = False,
    quiet: bool = False,
) -> "pd.DataFrame":
    """Write a corpus table from file names. `also` names more folders that hold companion files."""
    from dasuite.corpora.scan import scan_folder

    reporter, path = Reporter(quiet), Path(output)
    check_output(path, [], table=True)
    if path.exists() and not force:
        raise InputError(f"{path}: exists, and may hold your edits. Use --force to replace it.")
    folders = [Path(each).resolve() for each in (folder, *also)]
    table = scan_folder(folders[0], pattern, folders[1:], path.parent.resolve(), reporter)
    return _written(table, output, reporter)


def extract(
    corpus: str | Path,
    output: str | Path | None = None,
    *,
    views: Sequence[str] = (),
    settings: Settings = None,
    preview: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    quiet: bool = False,
) -> "pd.DataFrame":
    """A corpus's clip features. `settings` is a sweep file, or a dict like its `extraction:`.

    `preview` draws contact sheets of the tracked faces beside `output`.
    """
    if output is not None:
        check_output(Path(output), [Path(corpus)], table=True)
    with _extracting(corpus, settings, Workers(workers, scheduler), quiet) as (table, extractor):
        from dasuite.corpora.extract import feature_table, write_preview

        features = feature_table(table, [views] if isinstance(views, str) else views, extractor)
        _written(features, output, extractor.reporter)
        if preview:
            write_preview(table, Path(output or "preview"), extractor)
    return features


def frames(
    corpus: str | Path,
    view: str,
    *,
    settings: Settings = None,
    workers: int | None = None,
    quiet: bool = False,
) -> "dict[str, dict[str, np.ndarray]]":
    """The frames behind the view `mel` or `face`: for each clip that has it, named arrays."""
    with _extracting(corpus, settings, Workers(workers), quiet) as (table, extractor):
        from dasuite.corpora.extract import clip_frames

        return clip_frames(table, view, extractor)


@contextmanager
def _extracting(
    corpus: str | Path, settings: Settings, pool: Workers, quiet: bool
) -> "Iterator[tuple[CorpusTable, Extractor]]":
    with pool:
        pool.warm_up("dasuite.features.openface")
        from dasuite.corpora.extract import extraction_settings
        from dasuite.corpora.table import CorpusTable
        from dasuite.features.extractor import Extractor

        chosen, table = extraction_settings(settings), CorpusTable.read(Path(corpus))
        yield table, Extractor(chosen, pool, Reporter(quiet))


def ui(port: int | None = None, *, browser: bool = True) -> None:
    """Serve the MLflow UI on loopback until interrupted, and open the latest sweep in it."""
    import webbrowser

    from dasuite.tracking.links import Links
    from dasuite.tracking.server import Server
    from dasuite.tracking.store import Store

    store = Store()
    location, sweeps = store.location, store.sweeps()
    with ExitStack() as stack:
        server = None if location.is_server else stack.enter_context(Server(location, port))
        links = Links.to(location, server.port) if server else Links.to(location)
        link = links.experiment(sweeps[0].experiment_id if sweeps else "0")
        if server:
            server.wait_until_ready()
        print(link, flush=True)
        if browser:
            webbrowser.open(link)
        if server:
            Reporter().say("The UI is running. Press Ctrl-C to stop it.")
            server.wait()


def register(name: str, estimator: Any) -> None:
    """Let this process's sweeps name a scikit-learn classifier, or one of skada's, as a method."""
    from dasuite.methods import METHODS
    from dasuite.methods.foreign import REGISTERED, Registered

    if find_name(name, METHODS) or not re.fullmatch(r"[\w-]+", name):
        raise InputError(f"{name!r} is taken, or has more than letters, digits, - and _.")
    needed = ("get_params", "set_params", "fit", "predict")
    if isinstance(estimator, type) or not all(hasattr(estimator, own) for own in needed):
        raise InputError(f"{name}: expected an instance with {listing(needed)}; got {estimator!r}.")
    REGISTERED[name] = Registered.of(estimator)


def schema() -> dict[str, Any]:
    """The JSON Schema of sweep files."""
    from dasuite.search.schema import sweep_schema

    return sweep_schema()


def demo(folder: str | Path = "demo", *, quiet: bool = False) -> "SweepResult":
    """Write two simulated corpora and a sweep file into `folder`, and run that sweep."""
    from dasuite.corpora.demo import write_demo

    sweep_file = write_demo(Path(folder))
    write_text(sweep_file.with_name("sweep.schema.json"), json.dumps(schema(), indent=1))
    Reporter(quiet).say(f"Sweeping two simulated corpora, as {sweep_file} says.")
    return sweep(sweep_file, quiet=quiet)


def _written(
    table: "pd.DataFrame", output: str | Path | None, reporter: Reporter
) -> "pd.DataFrame":
    if output is not None:
        write_table(table, Path(output))
        reporter.say(f"Wrote {counted(len(table), 'clip')} to {output}.")
    return table


def _open(name: str, select: str | None) -> "SweepResult":
    from dasuite.evaluation.selection import rule_named
    from dasuite.results import SweepResult
    from dasuite.tracking.store import Store

    rule = rule_named(select) if select else None
    return SweepResult(Store(), name, rule)


def _score_for_rule(result: "SweepResult", ledgers: list["Ledger"], reporter: Reporter) -> None:
    if unscored := [
        each for each in ledgers if result.rule(each) == "circular" and not result.pick(each)
    ]:
        from dasuite.search.refit import add_circular_scores

        add_circular_scores(unscored, reporter)
