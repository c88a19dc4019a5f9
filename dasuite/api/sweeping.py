"""Running sweeps."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from dasuite.api.output import OutputFile, WouldReplaceError
from dasuite.config.sweep import SweepConfig
from dasuite.console import Reporter
from dasuite.errors import InputError
from dasuite.text import find_name, listing
from dasuite.workers import Workers

if TYPE_CHECKING:
    import pandas as pd

    from dasuite.results import SweepResult

Config = str | Path | Mapping[str, Any] | SweepConfig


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
    from dasuite.search.outline import check_studies

    check_studies(loaded)  # before the workers and the imports that take seconds
    with Workers(workers, scheduler) as pool:
        if not dry_run:
            pool.warm_up("dasuite.search.jobs")
        from dasuite.search.plan import plan_sweep
        from dasuite.search.preview import corpus_lines, plan_table

        plans = plan_sweep(loaded, pool, reporter)
        for line in corpus_lines(plans) if dry_run else ():
            reporter.say(line)
        for notice in dict.fromkeys(notice for plan in plans for notice in plan.study.notices):
            reporter.say(notice)
        if dry_run:
            return plan_table(plans)
        pool.warm_up("dasuite.search.jobs", sum(plan.trials for plan in plans))
        from dasuite.results import SweepResult
        from dasuite.search.driver import run_sweep
        from dasuite.tracking.store import Store

        store = Store(create=True)
        run_sweep(loaded, plans, store, pool, reporter)
    return SweepResult(store, loaded.name)


def demo(folder: str | Path = "demo", *, force: bool = False, quiet: bool = False) -> "SweepResult":
    """Write two simulated corpora and a sweep file, and run that sweep.

    Parameters
    ----------
    folder : str or Path
        Where the files go. Those that have been edited there are kept, and used.
    force : bool
        Replace the edited files too.
    quiet : bool
        Print nothing.

    Returns
    -------
    SweepResult
    """
    from dasuite.corpora.demo import demo_files

    reporter, outputs = Reporter(quiet), {}
    texts = demo_files() | {"sweep.schema.json": json.dumps(schema(), indent=1)}
    for name, text in texts.items():
        try:
            outputs[OutputFile(Path(folder, name), ["demo"], force=force)] = text
        except WouldReplaceError:
            reporter.say(f"Kept your {Path(folder, name)}; --force puts the demo's in its place.")
    for output, text in outputs.items():
        with output.writing() as draft:
            draft.write_bytes(text.encode())
    reporter.say(f"Sweeping two simulated corpora, as {Path(folder, 'sweep.yaml')} says.")
    return sweep(Path(folder, "sweep.yaml"), quiet=quiet)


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
