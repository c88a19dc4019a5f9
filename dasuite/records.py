"""What a sweep keeps of its studies and trials. Each is frozen, and stored as JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ConfigDict

from dasuite.digests import fingerprint
from dasuite.parameters import Params
from dasuite.space import Space, list_values

FORMAT = 2

# Caveats that follow a study's name wherever it is shown.
FILTERED = "target filtered by its labels"
SHARED_SPEAKERS = "same people in source and target"
OPTIMISTIC = "optimistic: picked and scored on the same rows"


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Study(Record):
    """One method on one view of one pair of corpora, with one seed.

    Attributes
    ----------
    name : str
        What `--study` takes. `group` is the same without the seed.
    method, revision : str
        The method's name, and the revision of its code.
    views : dict of str to int
        Each view's number of columns.
    fusion : {"early", "late"} or None
        How a method that can do either joins several views.
    data, rows, cohort : str
        Fingerprints: of the features, of `GroundTruth.identity`, and of the rows and folds that
        two studies must share to be compared.
    space, fixed
        What may be tried, and those parameters to which the sweep file gives one value.
    has_choice : bool
        Whether the sweep file asks for more than one trial's parameters.
    twin : int
        Counts the sweep's earlier studies that differ from this one only in their ranges.
    n_trials : int
        The number of trials that finish the study.
    shown : list of str
        The parameters that name a trial.
    config : dict
        A sweep of this study alone.
    """

    format: int = FORMAT
    name: str = ""
    group: str = ""
    method: str
    revision: str
    views: dict[str, int]
    fusion: str | None
    protocol: str
    seed: int
    source: str
    target: str
    classes: list[str]
    data: str
    rows: str
    cohort: str
    space: Space
    fixed: Params
    has_choice: bool
    twin: int = 0
    sampler: str
    n_trials: int
    rule: str
    shown: list[str]
    caveats: list[str]
    notices: list[str]
    config: dict[str, Any]
    sweep_file: str | None

    @property
    def label(self) -> str:
        """What stands for its method in names: the `name:` of its entry, if that has one.

        The method `knn` aligns nothing and takes any classifier, so it goes by that one's name.
        """
        if (name := self.config["studies"][0].get("name")) or self.method != "knn":
            return name or self.method
        searches = (d for key, d in self.space.distributions.items() if key.endswith("classifier"))
        classifiers = {str(value) for search in searches for value in list_values(search)}
        return classifiers.pop() if len(classifiers) == 1 else "unaligned"

    @property
    def view(self) -> str:
        return "+".join(self.views)

    @property
    def key(self) -> str:
        """Its identity: a stored trial counts in every study with this key."""
        named = "method revision fusion protocol seed source target data rows has_choice twin"
        identity = self.model_dump(include=set(named.split()))
        return fingerprint(
            identity, self.views, sorted(self.fixed.items()), bool(self.space.members)
        )


class Trial(Record):
    params: Params
    metrics: dict[str, float] = {}
    error: str | None = None
    run_id: str = ""
    file_sizes: dict[str, int] = {}


@dataclass(frozen=True)
class TrialResult:
    """A trial as it leaves a worker. With `retry`, its failure was the machine's fault."""

    trial: Trial
    files: dict[str, bytes] = field(default_factory=dict)
    curves: Mapping[str, list[float]] = field(default_factory=dict)
    seconds: float = 0.0
    retry: bool = False


class Assessment(BaseModel):
    """95% intervals of UAR, p-values, and the accuracy of the target's commonest class."""

    shares: dict[str, list[float]]
    intervals: dict[str, tuple[float, float]] = {}
    p_values: dict[str, float] = {}
    commonest: float | None = None
    adapts: bool = True  # Whether any probability differs from the baseline's.
    notices: list[str] = []


class Pick(Record):
    """A rule's choice of one trial or, for an ensemble, several, and what the study reports."""

    rule: str
    members: list[Trial]
    metrics: dict[str, float]
    assessment: Assessment
