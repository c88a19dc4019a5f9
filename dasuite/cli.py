"""The command line."""

import gc
import io
import json
import signal
import sys
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

import dasuite
from dasuite.errors import InputError
from dasuite.text import printable

if TYPE_CHECKING:
    import pandas as pd

    from dasuite.results.sweep import SweepResult

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

Output = Annotated[Path, typer.Option("--output", "-o", help="The file to write.")]
Corpus = Annotated[Path, typer.Argument(help="A corpus table.")]
Name = Annotated[str, typer.Argument(help="The sweep's name.")]
WorkerCount = Annotated[
    int | None, typer.Option(min=0, help="Processes to use; 0 is this one. Default: one a core.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler whose workers to use.")
]
Select = Annotated[
    str | None,
    typer.Option(help="source-cv, circular, consensus, ensemble or oracle. Default: the sweep's."),
]
Port = Annotated[
    int | None, typer.Option(min=1, max=65535, help="Default: the last one used here, or 5000.")
]
NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Only print the UI's link.")]
Force = Annotated[
    bool,
    typer.Option("--force", help="Replace files that this command did not write, or edited ones."),
]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"dasuite {dasuite.__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Sweep domain adaptation methods, browse the trials in MLflow, and export the best."""
    from dasuite.workers.handles import collect_garbage_rarely

    collect_garbage_rarely()


@app.command()
def demo(
    no_ui: Annotated[bool, typer.Option("--no-ui", help="Stop after the sweep.")] = False,
    port: Port = None,
    no_browser: NoBrowser = False,
    force: Force = False,
) -> None:
    """Sweep two simulated corpora, and open the UI."""
    _print_result(dasuite.demo(force=force), link=no_ui)
    if not no_ui:
        dasuite.ui(port, browser=not no_browser)


@app.command()
def scan(
    folder: Annotated[Path, typer.Argument(help="A folder of recordings.")],
    output: Output,
    pattern: Annotated[str, typer.Option(help="Such as 'trial_{label}_{n}.mp4'.")] = "*",
    join: Annotated[
        list[Path] | None,
        typer.Option(help="A sheet of labels or speakers, by file name or by a field; repeatable."),
    ] = None,
    also: Annotated[
        list[Path] | None, typer.Option(help="Another folder with OpenFace files or transcripts.")
    ] = None,
    force: Force = False,
) -> None:
    """Build a corpus table from file names."""
    dasuite.scan(folder, pattern, output, also=also or (), join=join or (), force=force)


@app.command()
def extract(
    corpus: Corpus,
    output: Output,
    view: Annotated[
        list[str] | None, typer.Option(help="A view to write; repeatable. Default: audio, visual.")
    ] = None,
    settings: Annotated[
        Path | None, typer.Option(help="A sweep file whose `extraction:` to use.")
    ] = None,
    preview: Annotated[
        bool, typer.Option("--preview", help="Also draw whose face was followed in each video.")
    ] = False,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    force: Force = False,
) -> None:
    """Write a corpus's clip features as CSV or Parquet."""
    dasuite.extract(
        corpus,
        output,
        views=view or (),
        settings=settings,
        preview=preview,
        workers=workers,
        scheduler=scheduler,
        force=force,
    )


@app.command()
def sweep(
    file: Annotated[Path, typer.Argument(help="A sweep file.")],
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check everything, list the studies, run no trial.")
    ] = False,
) -> None:
    """Run or resume a sweep."""
    if dry_run:
        _print_frame(dasuite.sweep(file, workers=workers, scheduler=scheduler, dry_run=True))
        return
    try:
        result = dasuite.sweep(file, workers=workers, scheduler=scheduler)
    except KeyboardInterrupt:
        print("\nStopped. Finished trials are kept, and the same command goes on.", file=sys.stderr)
        raise
    _print_result(result)
    if not any(map(result.pick, result.results)):
        raise typer.Exit(1)


@app.command()
def ui(port: Port = None, no_browser: NoBrowser = False) -> None:
    """Start the MLflow UI on this folder's runs."""
    dasuite.ui(port, browser=not no_browser)


@app.command()
def show(
    name: Annotated[str | None, typer.Argument(help="A sweep's name.")] = None,
    csv: Annotated[bool, typer.Option("--csv", help="Print every column, as CSV.")] = False,
    detail: Annotated[
        bool, typer.Option("--detail", help="Add every study's tests, class shares and notices.")
    ] = False,
    select: Select = None,
) -> None:
    """List the sweeps, or give one sweep's recommended model and studies."""
    if name is None:
        _print_frame(dasuite.show(), csv)
    elif csv:
        _print_frame(dasuite.show(name, select=select).studies, csv)
    else:
        _print_result(dasuite.show(name, select=select), detail=detail)


@app.command()
def export(
    name: Name,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The config to write.")
    ] = None,
    study: Annotated[str | None, typer.Option(help="A study's name or number.")] = None,
    source: Annotated[str | None, typer.Option(help="With several pairs, a source.")] = None,
    target: Annotated[str | None, typer.Option(help="With several pairs, a target.")] = None,
    model: Annotated[Path | None, typer.Option(help="A folder for the fitted model.")] = None,
    predictions: Annotated[
        Path | None, typer.Option(help="A table of the target's rows, with the model's answers.")
    ] = None,
    optuna: Annotated[
        Path | None, typer.Option(help="A file of the studies, for optuna-dashboard.")
    ] = None,
    select: Select = None,
    force: Force = False,
) -> None:
    """Write the recommended model's config and, if asked, the fitted model and its answers."""
    if not (output or model or predictions or optuna):
        raise InputError(
            "Name what to write: -o best.yaml, --model DIR, --predictions FILE or --optuna FILE."
        )
    dasuite.export(
        name,
        output,
        study=study,
        source=source,
        target=target,
        model=model,
        predictions=predictions,
        optuna=optuna,
        select=select,
        force=force,
    )


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(help="A folder written by `export --model`.")],
    corpus: Annotated[Path, typer.Argument(help="A table, a folder of recordings, or one.")],
    output: Output,
    workers: WorkerCount = None,
    allow_shift: Annotated[
        bool,
        typer.Option(
            "--allow-shift", help="Predict even where a column seems to be in other units."
        ),
    ] = False,
    force: Force = False,
) -> None:
    """Write an exported model's predictions for a table, a folder or a recording."""
    dasuite.predict(model, corpus, output, workers=workers, allow_shift=allow_shift, force=force)


@app.command()
def report(
    name: Name,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")],
    select: Select = None,
    force: Force = False,
) -> None:
    """Write one HTML page, with its tables as CSV and LaTeX and its figures as PDF."""
    _print(dasuite.report(name, output, select=select, force=force))


@app.command()
def schema() -> None:
    """Print the JSON Schema of sweep files, for your editor."""
    print(json.dumps(dasuite.schema(), indent=1))


def _print(text: object, file: TextIO | None = None) -> None:
    print(printable(str(text)), file=file, flush=True)


def _print_frame(frame: "pd.DataFrame", csv: bool = False) -> None:
    from dasuite.printing import frame_lines
    from dasuite.tables.write import frame_text

    _print(frame_text(frame).removesuffix("\n") if csv else frame_lines(frame))


def _print_result(result: "SweepResult", link: bool = True, detail: bool = False) -> None:
    from dasuite.printing import result_lines
    from dasuite.tracking.links import how_to_open

    _print(f"\n{result_lines(result, detail)}\n")
    if link:
        _print(f"To browse the trials, {how_to_open(result.store.location, result.experiment_id)}")


def main() -> None:
    # A scheduler's SIGTERM ends a sweep as tidily as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A label may not fit the locale.
    try:
        app(prog_name="dasuite")
    except (InputError, OSError) as error:
        _print(f"Error: {error}", sys.stderr)
        sys.exit(2)
    except Exception:
        _print(traceback.format_exc(), sys.stderr)
        sys.exit(1)
    finally:
        gc.freeze()  # Otherwise Python spends up to a second collecting objects as it exits.
