"""What a sweep keeps of its trials and studies. These are stored as JSON: see `FORMAT`."""

import zlib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from dasuite.space import Point

FORMAT = 1
NOTICE = "A research tool: not fit to judge whether a person is lying."
FILTERED = "target filtered by its labels"


class Trial(BaseModel):
    """`asked_after` counts the trials that the sampler knew when it proposed this one."""

    point: Point
    asked_after: int = 0
    run_id: str = ""
    metrics: dict[str, float] = Field(default_factory=dict)
    error: str | None = None


class Outcome(NamedTuple):
    """A trial as it leaves a worker. With `retry`, its failure was the machine's."""

    trial: Trial
    files: dict[str, bytes]
    seconds: float = 0.0
    retry: bool = False
    curves: Mapping[str, list[float]] = {}

    def packed(self) -> "Outcome":
        """For the way to the driver: a job's tables of a large corpus would fill a gigabyte."""
        return self._with_tables(lambda table: zlib.compress(table, 1))

    def unpacked(self) -> "Outcome":
        return self._with_tables(zlib.decompress)

    def _with_tables(self, change: Callable[[bytes], bytes]) -> "Outcome":
        tables = {name: change(own) for name, own in self.files.items() if name.endswith(".csv")}
        return self._replace(files=self.files | tables)


class Assessment(BaseModel):
    """95% intervals of UAR, p-values, and the accuracy of the target's commonest class."""

    shares: dict[str, list[float]]
    intervals: dict[str, tuple[float, float]] = Field(default_factory=dict)
    p_values: dict[str, float] = Field(default_factory=dict)
    commonest: float | None = None
    notices: list[str] = Field(default_factory=list)


class Pick(BaseModel):
    """A rule's choice: one trial or, for an ensemble, several, and what they score together."""

    rule: str
    members: list[Trial]
    metrics: dict[str, float]
    assessment: Assessment


class Study(BaseModel):
    """`config` is a sweep of this study alone.

    Three fingerprints: `inputs` covers what a fit sees; `cohort` the clips and folds, which two
    studies must share to be compared; `key` all that old trials must share to count here.
    """

    format: int = FORMAT
    run_id: str = ""
    name: str
    repeats: str = ""  # the name that this study shares with its runs under other seeds
    key: str
    inputs: str
    cohort: str
    method: str
    view: str
    modalities: dict[str, int]
    late: bool
    same_set: bool
    seed: int
    source: str
    target: str
    classes: list[str]
    filtered_by_label: bool
    shown: list[str]
    config: dict[str, Any]
    sweep_file: str | None
    notices: list[str]
    finished: int = 0
    failed: int = 0
    leaders: list[str] = Field(default_factory=list)  # run ids of the pick and the next best
    oracle: Trial | None = None
    picks: dict[str, Pick] = Field(default_factory=dict)

    @property
    def rule(self) -> str:
        return "ensemble" if self.config["studies"][0]["members"] else self.config["select"]

    @property
    def fusion(self) -> dict[str, str]:
        """Early or late, as a parameter. It is fixed for the study, so no trial's point has it."""
        given = self.config["studies"][0]["params"].get("fusion")
        return {"fusion": given} if given in ("early", "late") else {}

    @property
    def model_name(self) -> str:
        """Its name without its pair or seed."""
        return self.marked(
            " ".join(self.repeats.replace(f"{self.source}->{self.target}", "").split())
        )

    def forget_results(self) -> None:
        self.finished, self.failed, self.leaders, self.oracle, self.picks = 0, 0, [], None, {}

    def describe(self, point: Point) -> str:
        """`dim=6 k=3`: the parameters that are searched here or by default."""
        shown = {name: point[name] for name in self.shown if name in point}
        return " ".join(
            f"{k}={v:.4g}" if type(v) is float else f"{k}={v}" for k, v in shown.items()
        )

    def describe_pick(self, pick: Pick) -> str:
        if len(pick.members) > 1:
            return f"mean of {len(pick.members)} trials"
        return self.describe(pick.members[0].point)

    def trial_name(self, point: Point) -> str:
        return f"{self.method} {self.view} {self.describe(point)}".strip()

    def pick_title(self, pick: Pick) -> str:
        return self.marked(f"{self.method} {self.view} {self.describe_pick(pick)} ({pick.rule})")

    def marked(self, text: str) -> str:
        return f"{text} [{FILTERED}]" if self.filtered_by_label else text
