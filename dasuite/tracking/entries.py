"""What a run shows in MLflow: its tags, parameters and metrics."""

import math
import re
import time
from collections import Counter
from collections.abc import Mapping, Sequence

from mlflow.entities import Metric, Param
from mlflow.utils.validation import path_not_unique, validate_param_and_metric_name

from dasuite.digests import fingerprint
from dasuite.naming import column_name
from dasuite.parameters import Params
from dasuite.records import FILTERED, Study

KIND = "dasuite.kind"
KEY = "dasuite.key"
LAUNCH = "dasuite.launch"
TRIAL = "dasuite.trial"
ERROR = "dasuite.error"
FORMAT_TAG = "dasuite.format"
SWEEP_FILE = "dasuite.sweep_file"
GIVEN_NAME = "dasuite.name"
SUMMARY = "dasuite.summary"
RECOMMENDED = "recommended"
SUPERSEDED = "superseded"
PARENT = "mlflow.parentRunId"
DESCRIPTION = "mlflow.note.content"
EPOCH, PARAM = "epoch/", "param/"
_MOST_POINTS_A_CURVE = 200
_LONGEST_KEY = 230  # MLflow takes 250 characters, and we may add a few.


def now() -> int:
    return time.time_ns() // 1_000_000


def metrics(values: Mapping[str, float]) -> list[Metric]:
    moment = now()
    return [Metric(_accepted(key), value, moment, 0) for key, value in values.items()]


def curves(by_name: Mapping[str, Sequence[float]]) -> list[Metric]:
    moment = now()
    return [
        Metric(_accepted(EPOCH + re.sub(r"[^\w/-]", "_", name)), values[epoch - 1], moment, epoch)
        for name, values in by_name.items()
        for epoch in range(len(values), 0, -math.ceil(len(values) / _MOST_POINTS_A_CURVE))
    ]


def param_metrics(study: Study, trial_params: Params) -> list[Metric]:
    """Each numeric parameter once more, since MLflow filters only metrics by size."""
    keys = param_keys(study)
    return metrics({PARAM + keys[k]: v for k, v in trial_params.items() if not isinstance(v, str)})


def param_keys(study: Study) -> dict[str, str]:
    """Return the key that each of a study's parameters has in MLflow."""
    keys = {name: _accepted(column_name(name)) for name in study.space.distributions}
    counts = Counter(keys.values())
    return {
        name: key if counts[key] == 1 else f"{key}-{fingerprint(name)[:6]}"
        for name, key in keys.items()
    }


def _accepted(name: str) -> str:
    """Replace what MLflow refuses in a key, such as the brackets of a view `eeg(raw)`."""
    if path_not_unique(name) or not validate_param_and_metric_name(name):
        name = re.sub(r"[^\w. -]|^\.", "_", name)
    return name[-_LONGEST_KEY:]


def params(study: Study, trial_params: Mapping[str, object]) -> list[Param]:
    keys = param_keys(study)
    named = study.model_dump(include={"method", "source", "target", "seed", "fusion"})
    merged = {**named, "view": study.view, **{keys[k]: v for k, v in trial_params.items()}}
    return [Param(key, str(value)) for key, value in merged.items() if value is not None]


def caveats(study: Study) -> dict[str, str]:
    tags = {"dasuite.caveats": "; ".join(study.caveats)} if study.caveats else {}
    if FILTERED in study.caveats:
        tags["dasuite.target_filtered_by_label"] = "true"
    return tags


def undefined(scores: Mapping[str, float]) -> dict[str, str]:
    if scores and "target/uar" not in scores:
        return {"dasuite.undefined": "target, baseline and scaled: the target has no labels"}
    if scores and "target/auc" not in scores:
        return {"dasuite.undefined": "target AUC: the target's labels are all of one class"}
    return {}
