"""Keeping the target whole inside scikit-learn's pipelines and cross-validation.

They tell an estimator nothing of what they have done to its arguments, and a score on a sliced or
untransformed target looks like any other. So we look at who has called `fit`.
"""

import inspect
import traceback
from collections.abc import Iterator
from types import FrameType
from typing import Any

from dasuite.steps import with_target


def is_in_fold() -> bool:
    """Whether `cross_val_score`, `GridSearchCV` or their like is fitting one fold."""
    return any(_callers_in("sklearn.model_selection._validation"))


def whole_target(estimator: Any, X: Any, X_target: Any) -> Any:
    """`X_target` out of its tuple, or a ValueError where scikit-learn has spoilt it."""
    if X_target is None:
        return None
    pipeline = next((frame.f_locals.get("self") for frame in _callers_in("sklearn.pipeline")), None)
    is_first = pipeline is None or isinstance(pipeline[0], type(estimator))
    if not is_first and "X_target" not in (pipeline.transform_input or ()):  # type: ignore[union-attr]
        raise ValueError(
            "The pipeline's earlier steps transform X but not X_target. Build it with "
            "`transform_input=['X_target']`, after "
            "`sklearn.set_config(enable_metadata_routing=True)`."
        )
    if isinstance(X_target, tuple) and len(X_target) == 1:
        return X_target[0]
    if is_in_fold() and len(X_target) == len(X):
        raise ValueError(
            "Cross-validation cuts an X_target that is as long as X into folds too. Keep it whole "
            "by giving it in a tuple: `X_target=(X_target,)`."
        )
    return X_target


def _callers_in(module: str) -> Iterator[FrameType]:
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        if frame.f_code is with_target.fit.__code__:  # From there, the target always comes whole.
            return
        if frame.f_globals.get("__name__") == module:
            yield frame
