"""Results as text for a terminal or a log."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from dasuite.evaluation.assessment import SHARE_TITLES
from dasuite.results.answer import answers
from dasuite.text import listing

if TYPE_CHECKING:
    from dasuite.results.sweep import SweepResult

_UARS = ("source", "target", "baseline", "scaled", "oracle")


def aligned(rows: Sequence[Sequence[Any]]) -> str:
    cells = [[cell(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    return "\n".join(lines)


def frame_lines(frame: pd.DataFrame) -> str:
    return aligned([list(frame.columns), *frame.to_numpy(dtype=object).tolist()])


def result_lines(sweep: "SweepResult") -> str:
    table = sweep.studies
    if table.empty:
        return "\n".join(sweep.damaged) or f"{sweep.name} has no studies."
    shown = [part for part in _UARS if f"{part}/uar" in table]
    rows: list[list[Any]] = [["", "study", "trials", "pick", *shown]]
    for number, row in enumerate(table.to_dict("records"), 1):
        trials = f"{row['trials']}" + (f" (+{row['failed']} failed)" if row["failed"] else "")
        marked = f"{number}{'*' * row['recommended']}"
        rows.append(
            [marked, row["study"], trials, row.get("pick"), *(row[f"{p}/uar"] for p in shown)]
        )
    rules = listing(table["select"].unique())
    title = f"{sweep.name}: each study's pick by {rules}, and its UAR (* recommended)"
    parts = [*answer_lines(sweep), title, aligned(rows)]
    if sweep.unfinished:
        parts.insert(0, f"This sweep is {sweep.unfinished}. Run it again to go on.")
    parts += sweep.damaged
    if "oracle" in shown:
        parts.append(
            "baseline: no adaptation. scaled: each corpus standardised by itself, no more.\n"
            "oracle: the best trial by the target's labels, which overstates what can be had."
        )
    parts += [_tests(table), _repeats(sweep), _shares(sweep)]
    picks = [(result.study.name, sweep.pick(result)) for result in sweep.results]
    parts.append(
        "\n".join(f"{name}: {n}" for name, pick in picks if pick for n in pick.assessment.notices)
    )
    if not sweep.comparable():
        parts.append("These studies use different clips or folds, so their scores don't compare.")
    if sweep.earlier:
        names = listing(f"{run.info.run_name} ({run.info.run_id[:8]})" for run in sweep.earlier)
        parts.append(f"Kept from earlier launches, with other data or settings: {names}.")
    return "\n\n".join(filter(None, parts))


def answer_lines(sweep: "SweepResult") -> Iterator[str]:
    for answer in answers(sweep):
        lines = [f"Recommended for {answer.pair}: {answer.model}", answer.quality]
        lines += [f"Estimated shares in the target: {answer.shares}."]
        yield "\n".join([*lines, f"To export it: {answer.command}"])


def _tests(table: pd.DataFrame) -> str:
    if "target/uar_low" not in table:
        return ""
    rows: list[list[Any]] = [["", "target UAR", "p, chance"]]
    rows[0] += ["gain over baseline", "p", "gain over scaled", "p"]
    for number, row in enumerate(table.to_dict("records"), 1):
        rows.append([number, with_interval(row, "target/uar"), p_value(row, "chance")])
        for name in ("baseline", "scaled"):
            rows[-1] += [with_interval(row, f"gain/{name}"), p_value(row, name)]
    title = "95% intervals and tests over speakers; Holm's correction across studies in brackets"
    return f"{title}\n{aligned(rows)}"


def _repeats(sweep: "SweepResult") -> str:
    table = sweep.repeats
    if table.empty:
        return ""
    shown = [part for part in _UARS if f"{part}/uar_mean" in table]
    rows = [
        [row["study"], row["seeds"], *(with_spread(row, f"{part}/uar") for part in shown)]
        for row in table.to_dict("records")
    ]
    return f"UAR over seeds: mean ± deviation\n{aligned([['study', 'seeds', *shown], *rows])}"


def _shares(sweep: "SweepResult") -> str:
    rows: list[list[Any]] = [["", *SHARE_TITLES.values()]]
    orders = {tuple(result.study.classes) for result in sweep.results}
    for number, result in enumerate(sweep.results, 1):
        if pick := sweep.pick(result):
            cells = [
                " ".join(f"{100 * s:2.0f}" for s in pick.assessment.shares[part][:12])
                for part in SHARE_TITLES
            ]
            rows.append([number, *cells])
    classes = "; ".join(listing(order) for order in sorted(orders))
    return f"Class shares in % ({classes})\n{aligned(rows)}" if len(rows) > 1 else ""


def cell(value: Any) -> str:
    if pd.isna(value):
        return "-"
    return f"{value:.3f}" if isinstance(value, float) else str(value)


def with_interval(row: Mapping[str, Any], key: str) -> str:
    if pd.isna(row.get(f"{key}_low")):
        return cell(row.get(key))
    form = "+.3f" if key.startswith("gain") else ".3f"
    return f"{row[key]:{form}} [{row[f'{key}_low']:{form}}, {row[f'{key}_high']:{form}}]"


def with_spread(row: Mapping[str, Any], key: str) -> str:
    return f"{cell(row[f'{key}_mean'])} ± {cell(row[f'{key}_sd'])}"


def p_value(row: Mapping[str, Any], test: str) -> str:
    """The plain p-value, and Holm's in brackets."""
    values = row.get(f"p/{test}"), row.get(f"holm/{test}")
    if pd.isna(values[0]):
        return "-"
    plain, adjusted = ("<0.001" if p is not None and p < 0.001 else cell(p) for p in values)
    return f"{plain} ({adjusted})"
