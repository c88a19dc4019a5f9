"""The Markdown at the top of a study's page."""

import re
from collections.abc import Mapping, Sequence

from dasuite.evaluation.assessment import SHARE_TITLES
from dasuite.evaluation.metrics import NAMES
from dasuite.naming import params_text, pick_text, with_caveats
from dasuite.records import Pick
from dasuite.results.study import StudyResult
from dasuite.tracking import links

_ROWS = {
    "source": "source, out of fold",
    "target": "target, adapted",
    "baseline": "target, baseline",
    "scaled": "target, scaled only",
}


def plain(text: str) -> str:
    """Text that Markdown and HTML leave as it is."""
    return re.sub(
        r"[\\`*_\[\]<>&|~!#$@]|:(?! )", lambda m: f"&#{ord(m[0])};", " ".join(text.split())
    )


def describe(result: StudyResult, pick: Pick | None) -> str:
    study, experiment_id = result.study, result.run.info.experiment_id
    if pick is None and result.unfinished:
        return f"No result: this study was **{result.unfinished}** when its page was last written."
    if pick is None:
        return "No pick: see the `dasuite.error` tag of this study's failed trials."
    ranked = sorted(result.scored, key=lambda trial: -trial.metrics["score"])
    leaders = list(dict.fromkeys(trial.run_id for trial in (pick.members[0], *ranked)))[:3]
    pages = {"All trials, best first": links.runs_page(experiment_id, result.run_id)}
    if len(leaders) > 1:
        pages["Compare the leading trials"] = links.compare_page(experiment_id, leaders)
    scored = [part for part in _ROWS if f"{part}/uar" in pick.metrics]
    rows = [_metrics_row(_ROWS[part], part, pick.metrics) for part in scored]
    if pick.rule != "oracle" and (oracle := result.oracle):
        title = f"target, oracle ({plain(params_text(study, oracle.params))})"
        rows.append(_metrics_row(title, "target", oracle.metrics))
    parts = [
        f"**{plain(with_caveats(pick_text(study, pick), result.caveats))}**, picked by "
        f"`{pick.rule}` from {len(result.scored)} trials, {plain(study.source)} → "
        f"{plain(study.target)}. "
        + " · ".join(f"[{text}]({page})" for text, page in pages.items()),
        "UAR: " + ", ".join(f"{part} {pick.metrics[f'{part}/uar']:.3f}" for part in scored) + ".",
        _table(["", "accuracy", "AUC", "F1", "UAR"], rows),
        " ".join(
            f"![{name}](get-artifact?path={name}.png&run_uuid={result.run_id})"
            for name in ("landscape", "tsne", "roc")
        ),
        result.truth.words.notice,
        "\n".join(f"- {plain(notice)}" for notice in (*pick.assessment.notices, *study.notices)),
        _table(
            ["class shares", *SHARE_TITLES.values()],
            [
                [plain(name), *(f"{share:.0%}" for share in shares)]
                for name, *shares in zip(
                    study.classes,
                    *(pick.assessment.shares[part] for part in SHARE_TITLES),
                    strict=True,
                )
            ],
        ),
    ]
    return "\n\n".join(parts)


def _metrics_row(title: str, part: str, metrics: Mapping[str, float]) -> list[str]:
    values = [metrics.get(f"{part}/{name}") for name in NAMES]
    return [title, *("–" if value is None else f"{value:.3f}" for value in values)]


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    # The UI gives table cells no padding.
    head, *body = (f"| {'&emsp; | '.join(row)} |" for row in (header, *rows))
    return "\n".join([head, "|---" * len(header) + "|", *body])
