"""What a run shows in MLflow: its tags, parameters and metrics."""

import math
import re
import time
from collections.abc import Mapping

from mlflow.entities import Metric, Param

from dasuite.records import Outcome, Study

KIND, KEY, LAUNCH, TRIAL, ERROR, FORMAT_TAG = (
    f"dasuite.{name}" for name in ("kind", "key", "launch", "trial", "error", "format")
)
PARENT, NOTE = "mlflow.parentRunId", "mlflow.note.content"
EPOCH = "epoch/"
_MOST_POINTS_A_CURVE = 200


def now() -> int:
    return time.time_ns() // 1_000_000


def metrics(values: Mapping[str, float]) -> list[Metric]:
    moment = now()
    return [Metric(key, value, moment, 0) for key, value in values.items()]


def curves(outcome: Outcome) -> list[Metric]:
    moment = now()
    return [
        Metric(EPOCH + re.sub(r"[^\w/-]", "_", name), values[epoch - 1], moment, epoch)
        for name, values in outcome.curves.items()
        for epoch in range(len(values), 0, -math.ceil(len(values) / _MOST_POINTS_A_CURVE))
    ]


def params(study: Study, point: Mapping[str, object]) -> list[Param]:
    named = study.model_dump(include={"method", "view", "source", "target", "seed"})
    return [Param(key, str(value)) for key, value in {**named, **study.fusion, **point}.items()]


def marks(study: Study) -> dict[str, str]:
    return {"dasuite.target_filtered_by_label": "true"} if study.filtered_by_label else {}


def undefined(scores: Mapping[str, float]) -> dict[str, str]:
    if scores and "target/uar" not in scores:
        return {"dasuite.undefined": "target, baseline and scaled: the target has no labels"}
    if scores and "target/auc" not in scores:
        return {"dasuite.undefined": "target AUC: the target's labels are all of one class"}
    return {}
