"""Using what a sweep has stored."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, overload

from dasuite.api.output import written
from dasuite.config.sweep import SweepConfig
from dasuite.console import Reporter
from dasuite.tables.write import check_output, write_text
from dasuite.workers import Workers

if TYPE_CHECKING:
    import pandas as pd

    from dasuite.results import SweepResult
    from dasuite.search.ledger import Ledger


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


def report(
    name: str, output: str | Path, *, select: str | None = None, quiet: bool = False
) -> Path:
    """Write a sweep's page, tables and figures into a folder, log them, and return the page."""
    with Workers() as pool:
        pool.warm_up("dasuite.reporting.figures")
        from dasuite.reporting.write import write_report

        result = show(name, select=select, quiet=quiet)
        return write_report(result, Path(output), pool, Reporter(quiet))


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
        return written(predict_table(loaded, Path(corpus), pool, reporter), output, reporter)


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
