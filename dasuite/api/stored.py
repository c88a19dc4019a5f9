"""Using what a sweep has stored."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, overload

from dasuite.api.output import OutputFile, OutputFolder, OutputTable, recordings_at_risk
from dasuite.config.sweep import SweepConfig
from dasuite.console import Reporter
from dasuite.errors import InputError
from dasuite.text import counted, printable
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
    """List the stored sweeps, or open one.

    Parameters
    ----------
    name : str, optional
        A sweep's name.
    select : str, optional
        The selection rule that picks each study's trial. By default, the sweep's.
    quiet : bool
        Print nothing.

    Returns
    -------
    SweepResult or pandas.DataFrame
        The sweep's results or, without a name, a table of the sweeps.
    """
    if name is None:
        from dasuite.results import list_sweeps
        from dasuite.tracking.store import Store

        return list_sweeps(Store())
    result = _open(name, select)
    _score_for_rule(result, result.ledgers, Reporter(quiet))
    return result


def ui(port: int | None = None, *, browser: bool = True) -> None:
    """Serve the MLflow UI on loopback until interrupted, and open the latest sweep in it.

    Parameters
    ----------
    port : int, optional
        By default, the first free one from 5000.
    browser : bool
        Open the link in a browser, besides printing it.
    """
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
        print(printable(link), flush=True)
        if browser:
            webbrowser.open(link)
        if server:
            Reporter().say("The UI is running. Press Ctrl-C to stop it.")
            server.wait()


def report(
    name: str,
    output: str | Path,
    *,
    select: str | None = None,
    force: bool = False,
    quiet: bool = False,
) -> Path:
    """Write a sweep's page, tables and figures into a folder, and log them to MLflow.

    Parameters
    ----------
    name : str
        The sweep's name.
    output : str or Path
        The folder to write. Other files in it are left alone.
    select : str, optional
        The selection rule. By default, the sweep's.
    force : bool
        Replace files that this call did not write earlier, or that have been edited.
    quiet : bool
        Print nothing.

    Returns
    -------
    Path
        The page.
    """
    with Workers() as pool:
        pool.warm_up("dasuite.reporting.figures")
        from dasuite.reporting.scores import rule_of
        from dasuite.reporting.write import PAGE, report_files

        result, reporter = _open(name, select), Reporter(quiet)
        command, inputs = _command("report", result), _inputs(result, force)
        folder = OutputFolder(Path(output), [PAGE], command, inputs, force)
        _score_for_rule(result, result.ledgers, reporter)
        files = report_files(result, pool, reporter)
    with folder.writing() as draft:
        for path, content in files.items():
            (draft / path).parent.mkdir(exist_ok=True)
            (draft / path).write_bytes(content)
    result.store.log_report(result.experiment_id, rule_of(result), files)
    return Path(output, PAGE)


def export(
    name: str,
    output: str | Path | None = None,
    *,
    study: str | None = None,
    model: str | Path | None = None,
    optuna: str | Path | None = None,
    select: str | None = None,
    force: bool = False,
    quiet: bool = False,
) -> SweepConfig | None:
    """Return the best config of a sweep or of one study, and write it and its model if asked.

    Parameters
    ----------
    name : str
        The sweep's name.
    output : str or Path, optional
        A sweep file to write, with every parameter fixed.
    study : str, optional
        A study's name or number. By default, the best study.
    model : str or Path, optional
        A folder for the fitted model. Files that were added to an earlier export stay.
    optuna : str or Path, optional
        A file of the studies, for optuna-dashboard.
    select : str, optional
        The selection rule. By default, the sweep's.
    force : bool
        Replace files that this call did not write earlier, or that have been edited.
    quiet : bool
        Print nothing.

    Returns
    -------
    SweepConfig or None
        The config, or None where only `optuna` is asked for, since that needs no pick.
    """
    from dasuite.search.best import exported_config, exported_yaml, summary

    result, reporter = _open(name, select), Reporter(quiet)
    named = None if study is None else result.find(str(study))
    ledgers = [named] if named else result.ledgers
    config_file, model_folder, optuna_file = _export_outputs(result, output, model, optuna, force)
    config = None
    if config_file or model_folder or not optuna_file:
        if named or result.comparable():
            _score_for_rule(result, ledgers, reporter)
        ledger = named or result.best()
        pick = ledger.pick(result.rule(ledger))
        config = exported_config(ledger.study, pick)
        reporter.say(summary(ledger.study, pick))
    if model_folder:
        from dasuite.exporting.fit import fit_model, save_model
        from dasuite.search.refit import plan_again

        with Workers(None) as pool:
            plan = plan_again(ledger, pool, reporter)
            fitted = fit_model(plan, pick, summary(ledger.study, pick), pool)
        with model_folder.writing() as draft:
            save_model(fitted, draft)
        reporter.say(f"Wrote the model to {model}.")
    if config_file:
        with config_file.writing() as draft:
            draft.write_bytes(exported_yaml(ledger.study, pick, config_file.path.parent).encode())
        reporter.say(f"Wrote {output}.")
    if optuna_file:
        from dasuite.exporting.dashboard import dashboard_command, write_studies

        with optuna_file.writing() as draft:
            write_studies(ledgers, draft)
        studies = counted(len(ledgers), "study", "studies")
        reporter.say(f"Wrote {studies}: {dashboard_command(optuna_file.path)}")
    return config


def predict(
    model: str | Path,
    corpus: str | Path,
    output: str | Path | None = None,
    *,
    workers: int | None = None,
    allow_shift: bool = False,
    force: bool = False,
    quiet: bool = False,
) -> "pd.DataFrame":
    """Apply an exported model to a corpus.

    Parameters
    ----------
    model : str or Path
        A folder written by `export`.
    corpus : str or Path
        A corpus table of features or recordings.
    output : str or Path, optional
        A table to write: CSV, TSV or Parquet.
    workers : int, optional
        The number of processes that extract features. By default, one for each core.
    allow_shift : bool
        Predict even where columns that seem to be in other units decide the answers.
    force : bool
        Replace a file that this call did not write earlier, or that has been edited.
    quiet : bool
        Print nothing.

    Returns
    -------
    pandas.DataFrame
        For each clip its ``id``, its ``prediction``, and a ``p_<class>`` for each class.
    """
    from dasuite.exporting.model import Model
    from dasuite.exporting.predict import predict_table

    model, corpus, reporter = Path(model), Path(corpus), Reporter(quiet)
    inputs = recordings_at_risk([corpus], force)
    file = (
        None if output is None else OutputTable(output, ["predict", model, corpus], inputs, force)
    )
    loaded = Model.load(model)
    reporter.say(f"{loaded.card.about}\n{loaded.card.notice}")
    with Workers(workers) as pool:
        answers = predict_table(loaded, corpus, pool, reporter, allow_shift)
    if file:
        file.write(answers, reporter)
    return answers


def _export_outputs(
    result: "SweepResult",
    config: str | Path | None,
    model: str | Path | None,
    optuna: str | Path | None,
    force: bool,
) -> tuple[OutputFile | None, OutputFolder | None, OutputFile | None]:
    """Check all three of an export's outputs, before any is written."""
    from dasuite.exporting.fit import model_files

    inputs, names = _inputs(result, force), model_files()
    paths = [Path(file).resolve() for file in (config, optuna) if file]
    files = list(paths)
    if model:
        model = Path(model)
        paths += [(model / name).resolve() for name in names]
        if any(model.glob("*")) and not (force or (model / "MLmodel").exists()):
            raise InputError(f"{model}: holds other files. Name a new folder, or use --force.")
    for file in files:
        if sum(path.is_relative_to(file) for path in paths) > 1:
            raise InputError(f"{file}: two of the outputs need this path. Give each its own.")
    return (
        OutputFile(config, _command("config", result), inputs, force) if config else None,
        OutputFolder(Path(model), names, _command("model", result), inputs, force)
        if model
        else None,
        OutputFile(optuna, _command("optuna", result), inputs, force) if optuna else None,
    )


def _command(kind: str, result: "SweepResult") -> list[str | Path]:
    """One sweep's outputs are not another's to replace."""
    location = result.store.location
    return [kind, result.name, location.database or str(location)]


def _inputs(result: "SweepResult", force: bool) -> list[Path]:
    ledgers = [*result.ledgers, *result.earlier]
    tables = [table for ledger in ledgers for table in ledger.config.tables]
    sweep_files = [Path(ledger.study.sweep_file) for ledger in ledgers if ledger.study.sweep_file]
    return [*tables, *sweep_files, *recordings_at_risk(tables, force)]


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
