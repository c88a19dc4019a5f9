"""Results as text for a terminal or a log."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from dasuite.text import listing

if TYPE_CHECKING:
    from dasuite.results import SweepResult

_UARS = ("source", "target", "baseline", "scaled", "oracle")


def aligned(rows: Sequence[Sequence[Any]]) -> str:
    cells = [[_cell(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    return "\n".join(lines)


def frame_lines(frame: pd.DataFrame) -> str:
    return aligned([list(frame.columns), *frame.to_numpy(dtype=object).tolist()])


def result_lines(result: "SweepResult") -> str:
    table = result.studies
    if table.empty:
        return f"{result.name} has no studies."
    shown = [part for part in _UARS if f"{part}/uar" in table]
    rows = [["", "study", "trials", "pick", *shown]]
    for number, row in enumerate(table.to_dict("records"), 1):
        trials = f"{row['trials']}" + (f" (+{row['failed']} failed)" if row["failed"] else "")
        rows.append(
            [number, row["study"], trials, row.get("pick"), *(row[f"{p}/uar"] for p in shown)]
        )  # type: ignore[list-item]
    rules = listing(table["select"].unique())
    parts = [f"{result.name}: each study's pick by {rules}, and its UAR", aligned(rows)]
    if "oracle" in shown:
        parts.append(
            "baseline: no adaptation. scaled: each corpus standardised by itself, no more.\n"
            "oracle: the best trial by the target's labels, which overstates what can be had."
        )
    parts.append(_shares(result))
    picks = [(ledger.study.name, result.pick(ledger)) for ledger in result.ledgers]
    parts.append("\n".join(f"{name}: {n}" for name, pick in picks if pick for n in pick.notices))
    if not result.comparable():
        parts.append("These studies use different clips or folds, so their scores don't compare.")
    if result.earlier:
        names = listing(f"{each.study.name} ({each.study.run_id[:8]})" for each in result.earlier)
        parts.append(f"Kept from earlier launches, with other data or settings: {names}.")
    return "\n\n".join(filter(None, parts))


def _shares(result: "SweepResult") -> str:
    rows: list[list[Any]] = [["", "source labels", "target, predicted", "baseline, predicted"]]
    orders = {tuple(ledger.study.classes) for ledger in result.ledgers}
    for number, ledger in enumerate(result.ledgers, 1):
        if pick := result.pick(ledger):
            cells = [
                " ".join(f"{100 * s:2.0f}" for s in shares[:12]) for shares in pick.shares.values()
            ]
            rows.append([number, *cells])
    classes = "; ".join(listing(order) for order in sorted(orders))
    return f"Class shares in % ({classes})\n{aligned(rows)}" if len(rows) > 1 else ""


def _cell(value: Any) -> str:
    if pd.isna(value):
        return "-"
    return f"{value:.3f}" if isinstance(value, float) else str(value)
