"""A stored sweep as tables."""

from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, overload

import pandas as pd

from dasuite.errors import InputError
from dasuite.evaluation import metrics
from dasuite.evaluation.assessment import BASELINES
from dasuite.evaluation.selection import RULES
from dasuite.evaluation.statistics import holm
from dasuite.records import Pick
from dasuite.search.ledger import Ledger
from dasuite.text import find_name, name_key, nearest_hint
from dasuite.tracking.entries import LAUNCH
from dasuite.tracking.links import Links
from dasuite.tracking.store import Store

if TYPE_CHECKING:
    import optuna


class SweepResult:
    """A sweep as the store has it. `studies` and `trials` are pandas tables."""

    def __init__(self, store: Store, name: str, select: str | None = None) -> None:
        sweep = store.sweep(name)
        self.store, self.select = store, select
        self.name, self.experiment_id = sweep.name, sweep.experiment_id
        current, earlier = store.studies(sweep)
        self.ledgers = [Ledger(store, study) for study in current]
        self.earlier = [Ledger(store, study) for study in earlier]
        self.link = Links.to(store.location).experiment(self.experiment_id)

    def __repr__(self) -> str:
        return f"<SweepResult {self.name!r}: {len(self.ledgers)} studies>"

    def rule(self, ledger: Ledger) -> str:
        return self.select or ledger.study.rule

    def pick(self, ledger: Ledger) -> Pick | None:
        rule = self.rule(ledger)
        return ledger.pick(rule) if ledger.can_pick(rule) else None

    @cached_property
    def studies(self) -> pd.DataFrame:
        """A row a study: its pick, with parameters, metrics and statistics, and the oracle's."""
        table = _whole_numbers_kept([self._row(ledger) for ledger in self.ledgers])
        for name in [name for name in table if name.startswith("p/")]:
            table.insert(table.columns.get_loc(name) + 1, f"holm/{name[2:]}", holm(table[name]))
        return table

    @cached_property
    def repeats(self) -> pd.DataFrame:
        """Where the sweep has several seeds, each study's mean and standard deviation over them."""
        studies = [ledger.study for ledger in self.ledgers]
        if len({study.seed for study in studies}) < 2:
            return pd.DataFrame()
        names = pd.Series([study.marked(study.repeats) for study in studies], name="study")
        scores = [name for name in self.studies if name.partition("/")[2] in metrics.NAMES]
        groups = self.studies[scores].groupby(names, sort=False)
        table = groups.agg(["mean", "std"])
        table.columns = [f"{name}_{how.replace('std', 'sd')}" for name, how in table.columns]
        table.insert(0, "seeds", groups.size())
        return table.reset_index()

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row a trial: its study, parameters and metrics, and its error if it failed."""
        return _whole_numbers_kept(
            [
                self._about(ledger)
                | trial.point
                | dict(sorted(trial.metrics.items()))
                | {"error": trial.error, "run_id": trial.run_id}
                for ledger in self.ledgers
                for trial in ledger.ordered
            ]
        )

    @overload
    def optuna(self, study: None = ...) -> "dict[str, optuna.Study]": ...
    @overload
    def optuna(self, study: str) -> "optuna.Study": ...
    def optuna(self, study: str | None = None) -> "optuna.Study | dict[str, optuna.Study]":
        """A study's trials as an in-memory Optuna study or, without a name, all by their names."""
        from dasuite.search.sampler import to_optuna

        if study is None:
            return {own.study.name: self.optuna(own.study.run_id) for own in self.ledgers}
        ledger = self.find(study)
        return to_optuna(
            ledger.space, ledger.trials, study_name=ledger.study.marked(ledger.study.name)
        )

    def find(self, wanted: str) -> Ledger:
        """A study by its name, its number in the list, its run id, or words that only it has."""
        names = [ledger.study.name for ledger in self.ledgers]
        if name := find_name(wanted, names):
            return self.ledgers[names.index(name)]
        if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            return self.ledgers[int(wanted) - 1]
        words = set(name_key(wanted).split())
        matches = [each for each in self.ledgers if words <= set(name_key(each.study.name).split())]
        if len(wanted) >= 8 and not matches:
            every = (*self.ledgers, *self.earlier)
            matches = [each for each in every if each.study.run_id.startswith(wanted)]
        if len(matches) == 1:
            return matches[0]
        cause = "fits several studies" if matches else "is not a study"
        hint = "" if matches else nearest_hint(wanted, names)
        raise InputError(f"{wanted!r} {cause} of {self.name!r}.{hint}\n{self._listing()}")

    def comparable(self) -> bool:
        return len({ledger.study.cohort for ledger in self.ledgers}) <= 1

    def best(self) -> Ledger:
        """The study whose pick ranks highest by the measure that its rule uses."""
        if not self.comparable():
            raise InputError(
                f"The studies of {self.name!r} use different clips or folds, so their scores don't "
                f"compare. Name one with --study, or sweep with `clips: common`.\n{self._listing()}"
            )
        picks = {ledger: pick for ledger in self.ledgers if (pick := self.pick(ledger))}
        if not picks:
            if self.ledgers:
                self.ledgers[0].pick(self.rule(self.ledgers[0]))  # raises with the cause
            raise InputError(f"The sweep {self.name!r} has no studies.")

        def rank(ledger: Ledger) -> tuple[float, int]:
            pick = picks[ledger]
            merit = pick.metrics[RULES[pick.rule].ranks_by]
            return round(merit, 12), -sum(ledger.study.modalities.values())

        return max(picks, key=rank)

    def _row(self, ledger: Ledger) -> dict[str, object]:
        ledger.tally()
        study, pick = ledger.study, self.pick(ledger)
        row = self._about(ledger) | {"select": self.rule(ledger)}
        row |= {"trials": study.finished, "failed": study.failed}
        if pick:
            row["pick"] = study.describe_pick(pick)
            row |= pick.members[0].point if len(pick.members) == 1 else {}
            row |= dict(sorted(pick.metrics.items())) | _statistics(pick)
        if study.oracle:
            row["oracle/pick"] = study.describe(study.oracle.point)
            row["oracle/uar"] = study.oracle.metrics["target/uar"]
        return row | {"run_id": study.run_id}

    def _about(self, ledger: Ledger) -> dict[str, object]:
        study = ledger.study
        named = {key: getattr(study, key) for key in ("method", "view", "source", "target", "seed")}
        return {"study": study.marked(study.name), **named}

    def _listing(self) -> str:
        return "\n".join(
            f"  {number}. {ledger.study.name}  ({len(ledger.truth.source.ids)} source and "
            f"{len(ledger.truth.target.ids)} target clips)"
            for number, ledger in enumerate(self.ledgers, 1)
        )


def _statistics(pick: Pick) -> dict[str, float]:
    found, row = pick.assessment, {}
    if found.commonest is not None:
        row["commonest/accuracy"] = found.commonest
        for name in BASELINES:
            row[f"gain/{name}"] = pick.metrics["target/uar"] - pick.metrics[f"{name}/uar"]
    for name, (low, high) in found.intervals.items():
        key = name if name.startswith("gain") else f"{name}/uar"
        row |= {f"{key}_low": low, f"{key}_high": high}
    return row | {f"p/{name}": p for name, p in found.p_values.items()}


def list_sweeps(store: Store) -> pd.DataFrame:
    rows = []
    for sweep in store.sweeps():
        studies, _ = store.studies(sweep)
        launched = datetime.fromtimestamp(int(sweep.tags[LAUNCH]) // 10**9).astimezone()
        finished = sum(study.finished or len(store.trials(study)) for study in studies)
        rows.append((sweep.name, len(studies), finished, f"{launched:%Y-%m-%d %H:%M}"))
    return pd.DataFrame(rows, columns=["sweep", "studies", "trials", "launched"])


def _whole_numbers_kept(rows: list[dict[str, object]]) -> pd.DataFrame:
    """A parameter that only some methods have would otherwise turn into floats."""
    table = pd.DataFrame(rows)
    whole = [
        name
        for name in table
        if name in ("source/n", "target/n") or all(type(r.get(name, 0)) is int for r in rows)
    ]
    return table.astype(dict.fromkeys(whole, "Int64"))
