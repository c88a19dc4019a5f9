"""The answers that a sweep stored for its target, beside the table's own columns."""

import numpy as np
import pandas as pd

from dasuite.config.sweep import SweepConfig
from dasuite.corpora.own_columns import apart_from, open_target, own_columns
from dasuite.evaluation.predictions import prediction_columns
from dasuite.planning.plan import PlannedStudy
from dasuite.results.recommended import Recommended


def answers_table(model: Recommended, plan: PlannedStudy) -> pd.DataFrame:
    """A row for each of the target's. One that the study left out has blank answers.

    `plan` is the study's data loaded again, which shows that the table's rows have not moved.
    """
    study, probabilities = model.result.study, model.predictions.target
    answer, *shares = prediction_columns(study.classes)
    answers = pd.DataFrame(probabilities, plan.data.table.index["target"], shares)
    answers.insert(0, answer, np.array(study.classes, dtype=object)[probabilities.argmax(axis=1)])
    described, features = own_columns(open_target(SweepConfig.load(study.config)))
    # The answers stand before the features, of which there may be thousands.
    parts = apart_from(answers, described), answers.reindex(described.index)
    return pd.concat([*parts, apart_from(answers, features)], axis=1)
