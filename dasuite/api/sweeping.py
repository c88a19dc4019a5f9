"""Running sweeps."""

import json
import re
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from dasuite.api.output import OutputFile, WouldReplaceError
from dasuite.config.sweep import SweepConfig
from dasuite.console import Reporter
from dasuite.errors import InputError
from dasuite.text import find_name, listing
from dasuite.workers import Workers
from dasuite.workers.handles import driving

if TYPE_CHECKING:
    import pandas as pd

    from dasuite.results.sweep import SweepResult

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
    """Run a sweep, or add the trials that it still lacks.

    Parameters
    ----------
    config : str, Path, dict or SweepConfig
        A sweep file, or what it would hold.
    workers : int, optional
        The number of processes, by default one for each core. With 0, trials run in this process.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers are used instead.
    dry_run : bool
        Check and extract everything, and record nothing.
    quiet : bool
        Print nothing.

    Returns
    -------
    SweepResult or pandas.DataFrame
        The results or, for a dry run, a table of the planned studies.
    """
    loaded, reporter = SweepConfig.load(config), Reporter(quiet)
    with Workers(workers, scheduler) as pool, ExitStack() as stack:
        if not dry_run:
            pool.warm_up("dasuite.search.trials")
        stack.enter_context(driving())
        from dasuite import format_1
        from dasuite.planning.plan import plan_sweep
        from dasuite.planning.preview import corpus_lines, plan_table

        if (begun := format_1.as_it_began(loaded)) is not loaded:
            reporter.say("This sweep keeps format 1's defaults. For today's, add `format: 2`.")
        plans = plan_sweep(format_1.with_former_defaults(begun), pool, reporter)
        for line in corpus_lines(plans) if dry_run else ():
            reporter.say(line)
        for notice in dict.fromkeys(notice for plan in plans for notice in plan.study.notices):
            reporter.say(notice)
        if dry_run:
            return plan_table(plans)
        for module in ("dasuite.search.trials", "dasuite.plots.tsne"):
            pool.warm_up(module, sum(plan.study.n_trials for plan in plans))
        from dasuite.results.refresh import refresh_pages
        from dasuite.results.sweep import SweepResult
        from dasuite.search.driver import run_sweep
        from dasuite.tracking.database import empty_log
        from dasuite.tracking.store import Store

        store = Store(create=True)
        name = run_sweep(loaded, plans, store, pool, reporter)
    refresh_pages(result := SweepResult(store, name))
    if store.location.database:
        empty_log(store.location.database)
    return result


def demo(folder: str | Path = "demo", *, force: bool = False, quiet: bool = False) -> "SweepResult":
    """Write two simulated corpora, and sweep them by the defaults and then by three searches.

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
        The results of the searches. The defaults' sweep is called ``simulated-defaults``.
    """
    from dasuite.corpora.demo import demo_files
    from dasuite.printing import answer_lines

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
    shortest = Path(folder, "simulated-defaults.yaml")
    reporter.say(f"Sweeping two simulated corpora, as {shortest} says:\n\n{shortest.read_text()}")
    reporter.say("\n" + "\n".join(answer_lines(sweep(shortest, quiet=quiet))))
    reporter.say(f"\nNow searching dim, k and feature_dim, as {Path(folder, 'sweep.yaml')} says.")
    return sweep(Path(folder, "sweep.yaml"), quiet=quiet)


def register(name: str, estimator: Any) -> None:
    """Let this process's sweeps name your estimator as a method.

    Parameters
    ----------
    name : str
        What a study's `method` will call it. It may have letters, digits, - and _.
    estimator : estimator instance
        A scikit-learn classifier or pipeline, skada's, adapt's, or a `dasuite.methods.Method`.
    """
    import cloudpickle
    from sklearn import clone

    from dasuite.methods import BUILT_IN, METHODS, LateFusion, Method
    from dasuite.methods.user import UserMethod

    if find_name(name, BUILT_IN) or not re.fullmatch(r"[\w-]+", name):
        raise InputError(f"{name!r} is taken, or has more than letters, digits, - and _.")
    needed = ("get_params", "set_params", "fit", "predict")
    if isinstance(estimator, type) or not all(hasattr(estimator, method) for method in needed):
        raise InputError(f"{name}: expected an instance with {listing(needed)}; got {estimator!r}.")
    try:
        cloudpickle.loads(cloudpickle.dumps(clone(estimator)))
    except Exception as error:
        raise InputError(
            f"{name}: cannot be copied to the workers, as is the case with adapt's neural "
            f"networks ({type(error).__name__}: {str(error)[:200]})."
        ) from error
    # One of our own classes with other settings is an estimator like any other.
    is_new_method = isinstance(estimator, Method) and type(estimator) not in (
        LateFusion,
        *(type(METHODS[known]) for known in BUILT_IN),
    )
    METHODS[name] = clone(estimator) if is_new_method else UserMethod(estimator=clone(estimator))


def schema() -> dict[str, Any]:
    """Describe sweep files, so that an editor can complete and check them.

    Returns
    -------
    dict
        The JSON Schema of sweep files.
    """
    from dasuite.planning.schema import sweep_schema

    return sweep_schema()
