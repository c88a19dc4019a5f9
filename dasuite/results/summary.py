"""Writing a study's own run: its pick's metrics and files, its plots, and its page."""

from collections.abc import Callable

import pandas as pd

from dasuite import format_1
from dasuite.naming import pick_text, run_name, with_caveats
from dasuite.records import Pick
from dasuite.results.best import about_pick, exported_config, exported_yaml
from dasuite.results.description import describe
from dasuite.results.plots import StudyPlots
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


def plotting_job(result: StudyResult) -> Callable[[], Files]:
    """A call that draws the study's plots, here or on a worker. Without a pick there are none."""
    rule = result.study.rule
    return study_plots(result, rule).draw if result.can_pick(rule) else dict


def write_summary(result: StudyResult, plots: Files) -> None:
    study, store = result.study, result.store
    pick, files = result.pick(study.rule) if result.can_pick(study.rule) else None, plots
    if pick:
        files |= result.predictions(study.rule).files(result.truth)
        files |= {
            name: store.read(pick.members[0].run_id, name) for name in ("tsne.png", "tsne.csv")
        }
        sweep = store.client.get_experiment(result.run.info.experiment_id).name
        about = about_pick(study, pick, result.caveats)
        config = exported_config(sweep, study, pick)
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
        description=describe(result, pick),
        tags=tags,
        metrics=metrics,
        status=status,
    )
