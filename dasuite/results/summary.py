"""Writing a study's own run: its pick's metrics and files, its plots, and its page."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from dasuite import format_1
from dasuite.naming import params_text, pick_text, run_name, with_caveats
from dasuite.records import Pick, Trial
from dasuite.results.best import about_pick, exported_config, exported_yaml
from dasuite.results.description import describe_study
from dasuite.results.plots import Leader, StudyPlots
from dasuite.results.study import StudyResult, Summary
from dasuite.tracking import entries
from dasuite.tracking.page import update_page

Files = dict[str, bytes]


def study_plots(result: StudyResult, rule: str) -> StudyPlots:
    study, pick = result.study, result.pick(rule)
    picked = {member.run_id for member in pick.members}
    title = f"{study.label} {study.view} {pick_text(study, pick)} ({rule})"
    return StudyPlots(
        pick_title=with_caveats(title, result.caveats),
        truth=result.truth,
        predictions=result.predictions(rule),
        metrics=pick.metrics,
        study_title=with_caveats(f"{study.name}, picked by {rule}", result.caveats),
        trials=pd.DataFrame(
            [t.params | t.metrics | {"picked": t.run_id in picked} for t in result.scored]
        ),
        parameters=study.shown,
    )


def _leader(result: StudyResult, pick: Pick, trial: Trial) -> Leader:
    role = "the pick" if len(pick.members) == 1 else "in the pick"
    title = params_text(result.study, trial.params) or result.study.label
    parts = (part for part in ("source", "target") if f"{part}/uar" in trial.metrics)
    return Leader(
        f"{role}: {title}" if trial in pick.members else title,
        "UAR: " + ", ".join(f"{part} {trial.metrics[f'{part}/uar']:.3f}" for part in parts),
        [result.store.read(trial.run_id, name) for name in ("tsne.png", "roc.png")],
    )


def _sweep_name(result: StudyResult) -> str:
    return result.store.client.get_experiment(result.run.info.experiment_id).name


def plotting_job(result: StudyResult) -> Callable[[], Files]:
    """A call that draws the study's plots, here or on a worker. Without a pick there are none."""
    if not result.can_pick(rule := result.study.rule):
        return dict
    pick = result.pick(rule)
    leaders = [_leader(result, pick, trial) for trial in result.leaders(pick)]
    return partial(study_plots(result, rule).draw, leaders)


def write_summary(result: StudyResult, plots: Files) -> None:
    study, store = result.study, result.store
    pick, files = result.pick(study.rule) if result.can_pick(study.rule) else None, plots
    if pick:
        files |= result.predictions(study.rule).files(result.truth)
        files |= {
            name: store.read(pick.members[0].run_id, name) for name in ("tsne.png", "tsne.csv")
        }
        about = about_pick(study, pick, result.caveats)
        config = exported_config(_sweep_name(result), study, pick)
        files["best.yaml"] = exported_yaml(config, about, result.truth.words.notice).encode()
    files["summary.json"] = Summary(trials=result.trials, pick=pick).model_dump_json().encode()
    store.connection.write(result.run_id, files)
    status = "KILLED" if result.unfinished else "FINISHED" if pick else "FAILED"
    write_page(result, status, pick, result.summary_digest())


def write_page(
    result: StudyResult, status: str, pick: Pick | None = None, digest: str = ""
) -> None:
    """Without a pick, the page says how far the study has got."""
    study, metrics = result.study, {}
    format_1.mark_what_it_wrote(result.store, result.run_id)
    tags = {"select": study.rule, entries.SUMMARY: digest, **entries.caveats(study)}
    # The pick is a tag, because more trials may change it, and a parameter cannot change.
    tags["pick"] = result.unfinished or "none"
    if pick:
        tags["pick"] = with_caveats(pick_text(study, pick), filter(None, [result.unfinished]))
        tags |= entries.undefined(pick.metrics)
        oracle = result.oracle
        metrics = pick.metrics | ({"oracle/uar": oracle.metrics["target/uar"]} if oracle else {})
    update_page(
        result.store,
        result.run_id,
        name=run_name(study),
        description=describe_study(result, _sweep_name(result), pick),
        tags=tags,
        metrics=metrics,
        status=status,
    )
