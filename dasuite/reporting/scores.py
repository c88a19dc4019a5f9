"""The report's tables of scores and tests, and its verdict."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import pandas as pd

from dasuite.evaluation.assessment import BASELINES
from dasuite.evaluation.statistics import ALPHA, VERDICT_ALPHA
from dasuite.naming import model_name, with_caveats
from dasuite.printing import cell, p_value, with_interval, with_spread
from dasuite.reporting.table import ReportTable
from dasuite.results.sweep import SweepResult
from dasuite.text import counted, listing

Row = Mapping[str, Any]
Columns = dict[str, str | Callable[[Row], str]]

_PUBLISHED_METRICS = {"accuracy": "acc.", "auc": "AUC", "f1": "F1"}


def rule_of(sweep: SweepResult) -> str:
    return listing(sweep.studies["select"].unique())


def verdict(sweep: SweepResult) -> str:
    """One sentence. It rests on the tests over speakers, after Holm's correction."""
    if sweep.unfinished:
        return f"This sweep is {sweep.unfinished}, so there is no verdict. Run it again to go on."
    table = sweep.studies.dropna(subset="score")
    caveats = [caveat for result in sweep.results for caveat in result.caveats]
    opening = with_caveats(f"Picked by {rule_of(sweep)}", caveats)
    if "oracle" in set(table["select"]):
        opening += ", which read the target's labels and so overstates"
    if "target/uar" not in table:
        return (
            f"{opening}, the source UAR is {_span(table['source/uar'])}; the target has no labels, "
            "so nothing here shows whether adaptation helps."
        )
    table = table.dropna(subset="target/uar")
    scope = "" if len(table) == 1 else f" over {len(table)} studies"
    opening += f", the target UAR is {_span(table['target/uar'])}{scope}"
    if table.filter(regex="^holm/(?!mcnemar)").isna().all(axis=None):
        return f"{opening}. No sound test can be made of these results, so there is no verdict."
    n_classes = pd.Series([len(result.study.classes) for result in sweep.results])[table.index]
    return f"{opening}; adaptation {_findings(table, 1 / n_classes)}."


def _findings(table: pd.DataFrame, chance: pd.Series) -> str:
    def significant(test: str) -> pd.Series:
        return table.get(f"holm/{test}", pd.Series(1.0, table.index)) <= VERDICT_ALPHA

    def in_studies(holds: pd.Series) -> str:
        return "" if len(table) == 1 else f" in {int(holds.sum())}"

    # The test holds each speaker's own labels fixed, so it can reject with a UAR below chance.
    beats = {"chance": significant("chance") & (table["target/uar"] > chance)}
    harms = pd.Series(False, table.index)
    for name, meaning in BASELINES.items():
        beats[meaning] = significant(name) & (table[f"gain/{name}"] > 0)
        harms |= significant(name) & (table[f"gain/{name}"] < 0) & table["adapts"].astype(bool)
    beaten = [rival + in_studies(holds) for rival, holds in beats.items() if holds.any()]
    unbeaten = [rival for rival, holds in beats.items() if not holds.any()]
    findings = [f"is shown to beat {_joined(beaten, 'and')}"] if beaten else []
    findings += [f"is not shown to beat {_joined(unbeaten, 'or')}"] if unbeaten else []
    findings += [f"does significant harm{in_studies(harms)}"] if harms.any() else []
    return ", and ".join(findings)


def _joined(items: list[str], word: str) -> str:
    return f" {word} ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _span(values: pd.Series) -> str:
    return " to ".join(dict.fromkeys(f"{value:.0%}" for value in (values.min(), values.max())))


def score_tables(sweep: SweepResult) -> Iterator[ReportTable]:
    table, picked = sweep.studies, f"picked by {rule_of(sweep)}"
    labelled = "target/uar" in table
    apart = " The studies differ in clips or folds, so their scores don't compare."
    columns: Columns = {
        "study": "study",
        "pick": "pick",
        "clips": lambda row: f"{cell(row['source/n'])} + {cell(row['target/n'])}",
        "source": lambda row: with_interval(row, "source/uar"),
    }
    if labelled:
        columns["target"] = lambda row: with_interval(row, "target/uar")
        columns |= {name: f"{name}/uar" for name in (*BASELINES, "oracle")}
        columns["oracle's pick"] = "oracle/pick"
    yield _table(
        "studies",
        f"UAR on source and target, {picked}",
        table,
        columns,
        "Brackets hold 95% intervals over speakers. Across corpora, the source's score chose the "
        "pick, so it is optimistic."
        + (
            " Baseline: the same classifier with no adaptation. Scaled: with each corpus "
            "standardised by itself. Oracle: the best trial by the target's labels, which no "
            "user without them could pick."
            if labelled
            else ""
        )
        + ("" if sweep.comparable() else apart),
    )
    if labelled:
        yield from [_tests(table, picked)] if "p/mcnemar/baseline" in table else []
        yield _marked(table, picked)
    if not sweep.repeats.empty:
        parts = [p for p in ("source", "target", *BASELINES, "oracle") if f"{p}/uar" in table]
        spreads: Columns = {part: partial(with_spread, key=f"{part}/uar") for part in parts}
        for name, title in _PUBLISHED_METRICS.items():
            if (metric := f"target/{name}") in table:
                spreads[f"target {title}"] = partial(with_spread, key=metric)
        yield _table(
            "seeds",
            f"UAR over seeds, {picked}",
            sweep.repeats,
            {"study": "study", "seeds": "seeds", **spreads},
            "Mean ± standard deviation. A seed changes the folds, the search and a network's "
            "start, but not the clips.",
        )


def _tests(table: pd.DataFrame, picked: str) -> ReportTable:
    columns: Columns = {"study": "study", "p, chance": lambda row: p_value(row, "chance")}
    for name in BASELINES:
        columns[f"gain over {name}"] = lambda row, n=name: with_interval(row, f"gain/{n}")  # type: ignore[misc]
        columns[f"p, {name}"] = lambda row, n=name: p_value(row, n)  # type: ignore[misc]
    columns["McNemar's p"] = lambda row: p_value(row, "mcnemar/baseline")
    return _table(
        "tests",
        f"Tests on the target, {picked}",
        table.filter(regex=r"^(study|select)$|^(gain|p|holm)/"),
        columns,
        f"After each p-value stands Holm's, corrected over {counted(len(table), 'row')}. A verdict "
        f"asks three questions, so it needs {VERDICT_ALPHA:.3f} or less. Chance is "
        "tested by permuting labels, and a gain in UAR by a paired test over speakers. McNemar's "
        "test, against the baseline, takes clips as independent, so no verdict rests on it.",
    )


def _marked(table: pd.DataFrame, picked: str) -> ReportTable:
    def marks(row: Row) -> str:
        def better(rival: str) -> bool:
            ahead = row["target/accuracy"] > row[f"{rival}/accuracy"]
            return ahead and row.get(f"p/mcnemar/{rival}", 1) <= ALPHA

        holds = row.get("holm/baseline", 1) <= ALPHA and row["gain/baseline"] > 0
        return "*" * better("baseline") + "†" * better("commonest") + "‡" * holds

    table = table.assign(marks=[marks(row) for row in table.to_dict("records")])
    columns: Columns = {"study": "study"}
    columns |= {title: f"target/{name}" for name, title in _PUBLISHED_METRICS.items()}
    columns["acc."] = lambda row: cell(row["target/accuracy"]) + row["marks"]
    columns |= {f"baseline {t}": f"baseline/{name}" for name, t in _PUBLISHED_METRICS.items()}
    columns["commonest class"] = "commonest/accuracy"
    kept = r"^(study|select|pick|marks)$|^(target|baseline|commonest)/(accuracy|auc|f1)|^p/mcnemar"
    return _table(
        "marked",
        f"Accuracy, AUC and weighted F1 on the target, {picked}",
        table.filter(regex=kept),
        columns,
        "* Above the baseline, and † above always answering the commonest class, by McNemar's "
        "test at 0.05. ‡ Above the baseline by the test over speakers, after Holm's correction.",
    )


def matrices(sweep: SweepResult) -> dict[str, pd.DataFrame]:
    """For a sweep of several pairs: each model's UAR as sources × targets, averaged over seeds."""
    table = sweep.studies
    if len(table[["source", "target"]].drop_duplicates()) < 2:
        return {}
    metric = "target/uar" if "target/uar" in table else "source/uar"
    models = [model_name(result.study) for result in sweep.results]
    title = with_caveats(f"{metric.partition('/')[0]} UAR, {rule_of(sweep)}", sweep.state)
    return {
        f"{model}: {title}": rows.pivot_table(metric, "source", "target", sort=False)
        for model, rows in table.groupby(pd.Series(models), sort=False)
        if rows[metric].notna().any()
    }


def _table(name: str, caption: str, data: pd.DataFrame, columns: Columns, note: str) -> ReportTable:
    rows = [
        [cell(row.get(how)) if isinstance(how, str) else how(row) for how in columns.values()]
        for row in data.to_dict("records")
    ]
    return ReportTable(name, caption, data, list(columns), rows, note)
