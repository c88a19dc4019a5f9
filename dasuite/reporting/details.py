"""The report's tables on one study, and on the corpora."""

import io
from collections.abc import Iterator, Sequence

import numpy as np
import optuna
import pandas as pd

from dasuite.config.sweep import SweepConfig
from dasuite.evaluation.assessment import SHARE_TITLES, labelled
from dasuite.evaluation.confounds import predict_from_column
from dasuite.evaluation.importance import parameter_importance
from dasuite.evaluation.metrics import confusion
from dasuite.evaluation.predictions import Annotations, Predictions
from dasuite.naming import with_caveats
from dasuite.printing import cell
from dasuite.records import Pick
from dasuite.reporting.table import ReportTable
from dasuite.results.optuna_study import optuna_study
from dasuite.results.study import StudyResult
from dasuite.tables.write import unguard
from dasuite.text import listing

_CUES_LISTED = 10


def frame_table(name: str, caption: str, data: pd.DataFrame, note: str = "") -> ReportTable:
    rows = [list(map(cell, row)) for row in data.to_numpy(dtype=object).tolist()]
    return ReportTable(name, caption, data, list(data.columns), rows, note)


def study_tables(
    prefix: str, result: StudyResult, pick: Pick, predictions: Predictions
) -> Iterator[ReportTable]:
    truth, about = result.truth, f"{result.title}, {pick.rule}"
    for domain in ("source", "target"):
        rows, labels, _ = labelled(truth.annotations_of(domain))
        if len(rows):
            answers = getattr(predictions, domain)[rows].argmax(axis=1)
            counts = pd.DataFrame(confusion(labels, answers, len(truth.classes)))
            counts.columns = pd.Index(truth.classes)
            counts.insert(0, "label → predicted", truth.classes, allow_duplicates=True)
            yield frame_table(
                f"{prefix}-confusion-{domain}", f"Confusion, {domain} ({about})", counts
            )
    shares = {title: pick.assessment.shares[part] for part, title in SHARE_TITLES.items()}
    yield frame_table(
        f"{prefix}-shares",
        f"Class shares ({about})",
        pd.DataFrame({"class": truth.classes, **shares}),
    )
    yield from importance_table(prefix, optuna_study(result), result.title)


def importance_table(prefix: str, study: optuna.Study, name: str) -> Iterator[ReportTable]:
    """Nothing where no parameter varies."""
    shares = {
        domain: parameter_importance(study, f"{domain}/uar") for domain in ("source", "target")
    }
    table = pd.DataFrame({domain: column for domain, column in shares.items() if len(column)})
    if len(table):
        yield frame_table(
            f"{prefix}-importance",
            f"Parameter importance ({name})",
            table.rename_axis("parameter").reset_index(),
            "The share of the variance in UAR that each explains alone, by Optuna's fANOVA.",
        )


def corpus_tables(results: Sequence[StudyResult]) -> Iterator[ReportTable]:
    pairs: dict[str, list[StudyResult]] = {}
    for result in results:
        study = result.study
        pair = with_caveats(f"{study.source} → {study.target}", study.caveats)
        pairs.setdefault(pair, []).append(result)
    for number, (pair, of_pair) in enumerate(pairs.items(), 1):
        suffix = f"-{number}" if len(pairs) > 1 else ""
        views = list({result.study.view: result for result in of_pair}.values())
        tables = [_metadata(suffix, pair, views), _left_out(suffix, pair, views)]
        if not views[0].protocol.scores_on_target:
            tables.insert(0, _cues(suffix, pair, views))
        yield from (table for table in tables if table.rows)


def _stored(result: StudyResult, name: str, text: Sequence[str]) -> pd.DataFrame:
    file = io.BytesIO(result.store.read(result.run_id, name))
    return pd.read_csv(file, converters=dict.fromkeys(text, unguard))


def _cues(suffix: str, pair: str, views: Sequence[StudyResult]) -> ReportTable:
    every = pd.concat([_stored(result, "cues.csv", ["cue"]) for result in views])
    # A cue is in several views; the one with most clips speaks for it.
    data = every.sort_values("clips", kind="stable").drop_duplicates("cue", keep="last")
    data = data.sort_values("p", ascending=False, kind="stable")
    rows = [
        [cue, f"{in_source:.4g}", f"{in_target:.4g}", *map(cell, rest)]
        for cue, in_source, in_target, *rest in data.head(_CUES_LISTED).itertuples(index=False)
    ]
    return ReportTable(
        f"cues{suffix}",
        f"The most transferable of {len(data):,} cues, {pair}",
        data,
        list(data.columns),
        rows,
        "Welch's two-tailed t-test between the corpora on unscaled clip means, with Cohen's d. "
        "A cue that is alike in both need not say anything about the label.",
    )


def _metadata(suffix: str, pair: str, views: Sequence[StudyResult]) -> ReportTable:
    source, target = (
        pd.concat([_clip_frame(result.truth.annotations_of(domain)) for result in views])
        .groupby(level=0)
        .first()
        for domain in ("source", "target")
    )
    corpora = {"source": source}
    if not views[0].protocol.scores_on_target:
        config = SweepConfig.load(views[0].study.config)
        if config.source[0].paths != config.target[0].paths:  # Names count within their table.
            target = target.assign(**{"/speaker": "\0" + target["/speaker"]})
        both = pd.concat([source, target], join="inner")
        corpora |= {"target": target, "both": both} if len(target) else {}
    found = []
    for corpus, clips in corpora.items():
        labels, speakers = clips["/label"].to_numpy(), pd.factorize(clips["/speaker"])[0]
        for column in clips.columns.drop(["/label", "/speaker"]):
            if scores := predict_from_column(list(clips[column]), labels, speakers):
                found.append([column, corpus, len(clips), *scores.values()])
    return frame_table(
        f"metadata{suffix}",
        f"What each metadata column alone predicts, {pair}",
        pd.DataFrame(found, columns=["column", "corpus", "clips", "accuracy", "UAR", "commonest"]),
        "Each clip gets the commonest label of other speakers with the same value. A model that "
        "does no better may have learnt only this.",
    )


def _clip_frame(clips: Annotations) -> pd.DataFrame:
    columns = {**clips.metadata, "/label": clips.labels, "/speaker": clips.speakers}
    return pd.DataFrame(columns, index=clips.ids)[np.array(clips.labels) >= 0]


def _left_out(suffix: str, pair: str, views: Sequence[StudyResult]) -> ReportTable:
    text = ["domain", "id", "reason"]
    data = pd.concat(
        _stored(result, "left_out.csv", text).assign(view=result.study.view) for result in views
    )[["view", *text]]
    groups = data.groupby(["view", "domain", "reason"], sort=False)["id"]
    rows = [[*key, str(len(ids)), listing(ids, 4)] for key, ids in groups]
    header = ["view", "corpus", "reason", "clips", "ids"]
    return ReportTable(f"left-out{suffix}", f"Clips left out, {pair}", data, header, rows)
