"""The Markdown at the top of a study's page."""

import re
from collections.abc import Sequence

from dasuite.evaluation.metrics import NAMES
from dasuite.records import NOTICE, Pick, Study, Trial
from dasuite.tracking import links

_MOST_CHARACTERS = 7900  # MLflow's limit on a tag is 8,000
_ROWS = {
    "source": "source, out of fold",
    "target": "target, adapted",
    "baseline": "target, baseline",
    "scaled": "target, scaled only",
}


def plain(text: str) -> str:
    """Text that Markdown and HTML leave as it is."""
    return re.sub(r"[\\`*_\[\]<>&|~!#$@:]", lambda m: f"&#{ord(m[0])};", " ".join(text.split()))


def describe(study: Study, experiment: str) -> str:
    pick = study.picks.get(study.rule)
    if pick is None:
        return "No pick: see the `dasuite.error` tag of this study's failed trials."
    ways = {"All trials, best first": links.runs_page(experiment, study.run_id)}
    if len(study.leaders) > 1:
        ways["Compare the leading trials"] = links.compare_page(experiment, study.leaders)
    images = " ".join(
        f"![{name}](get-artifact?path={name}.png&run_uuid={study.run_id})"
        for name in ("landscape", "tsne", "roc")
    )
    scored = [part for part in _ROWS if f"{part}/uar" in pick.metrics]
    parts = [
        f"**{plain(study.marked(study.describe_pick(pick)))}**, picked by `{pick.rule}` from "
        f"{study.finished} trials, {plain(study.source)} → {plain(study.target)}. "
        + " · ".join(f"[{text}]({page})" for text, page in ways.items()),
        "UAR: " + ", ".join(f"{part} {pick.metrics[f'{part}/uar']:.3f}" for part in scored) + ".",
        _metrics_table(study, pick),
        images,
        NOTICE,
        "\n".join(f"- {plain(notice)}" for notice in (*pick.assessment.notices, *study.notices)),
        _table(
            ["class shares", "source labels", "target, predicted", "baseline, predicted"],
            [
                [plain(name), *(f"{own[code]:.0%}" for own in pick.assessment.shares.values())]
                for code, name in enumerate(study.classes)
            ],
        ),
    ]
    return "\n\n".join(parts)[:_MOST_CHARACTERS]


def _metrics_table(study: Study, pick: Pick) -> str:
    def row(title: str, part: str, chosen: Pick | Trial) -> list[str]:
        values = [chosen.metrics.get(f"{part}/{name}") for name in NAMES]
        return [title, *("–" if value is None else f"{value:.3f}" for value in values)]

    rows = [
        row(title, part, pick) for part, title in _ROWS.items() if f"{part}/uar" in pick.metrics
    ]
    if pick.rule != "oracle" and (oracle := study.oracle):
        rows.append(
            row(f"target, oracle ({plain(study.describe(oracle.point))})", "target", oracle)
        )
    return _table(["", "accuracy", "AUC", "F1", "UAR"], rows)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    # The UI gives table cells no padding.
    head, *body = (f"| {'&emsp; | '.join(row)} |" for row in (header, *rows))
    return "\n".join([head, "|---" * len(header) + "|", *body])
