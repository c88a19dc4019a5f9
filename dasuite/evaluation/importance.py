"""How much each parameter matters."""

import numpy as np
import optuna
import pandas as pd

_MOST_LEVELS = 32
_TRIALS_PER_LEVEL = 4
_TREES = 16


def parameter_importance(study: optuna.Study, metric: str, seed: int = 0) -> pd.Series:
    """Estimate the share of a metric's variance that each parameter explains alone.

    Parameters
    ----------
    study : optuna.Study
        Its finished trials hold `metric` among their user attributes.
    metric : str
        Such as ``"target/uar"``.
    seed : int
        The seed of the random forest.

    Returns
    -------
    pandas.Series
        A share for each parameter that varies, or NaN if the metric does not. What the shares
        leave of 1 is due to interactions. A conditional parameter counts where it applies.

    References
    ----------
    Hutter, Hoos and Leyton-Brown, "An Efficient Approach for Assessing Hyperparameter
    Importance", ICML 2014.
    """
    trials = [trial for trial in study.get_trials(deepcopy=False) if metric in trial.user_attrs]
    params = pd.DataFrame([trial.params for trial in trials])
    params = params.loc[:, params.nunique() > 1]
    scores = pd.Series([trial.user_attrs[metric] for trial in trials], dtype=float).round(12)
    shares = pd.Series(np.nan, params.columns)
    if scores.nunique() < 2:
        return shares
    # Optuna needs each parameter in every trial, so those that apply together are rated together.
    applies = params.notna()
    for _, group in applies.T.groupby(applies.apply(tuple, result_type="reduce")):
        rows = group.iloc[0]
        levels = params[rows].dropna(axis=1).apply(_levels, scores=scores[rows])
        explained = scores[rows].groupby([levels[name] for name in levels]).transform("mean")
        weight = explained.var(ddof=0) * rows.mean() / scores.var(ddof=0)
        shares.loc[group.index] = (
            weight * _fanova(levels, explained, seed) if weight > 1e-9 else 0.0
        )
    return shares


def _levels(values: pd.Series, scores: pd.Series) -> pd.Series:
    """Number a parameter's values from 0, so that each weighs the same on any scale.

    Values that were tried often are ordered by their mean score, since trees miss a zigzag such as
    that of odd and even `k`. Optuna's coding of categories takes minutes for thirty of them.
    """
    most = min(_MOST_LEVELS, len(values) / _TRIALS_PER_LEVEL)
    if values.dtype.kind in "if" and values.nunique() > most:
        return pd.qcut(values, _MOST_LEVELS, duplicates="drop").cat.codes.rank(method="dense") - 1
    return values.map(scores.groupby(values, sort=False).mean().rank(method="first") - 1)


def _fanova(levels: pd.DataFrame, scores: pd.Series, seed: int) -> pd.Series:
    ranges = {
        name: optuna.distributions.FloatDistribution(-0.5, top + 0.5)
        for name, top in levels.max().items()
    }
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study()
    optuna.logging.set_verbosity(verbosity)
    study.add_trials(
        optuna.trial.create_trial(params=params, distributions=dict(ranges), value=score)
        for params, score in zip(levels.to_dict("records"), scores, strict=True)
    )
    evaluator = optuna.importance.FanovaImportanceEvaluator(n_trees=_TREES, seed=seed)
    return pd.Series(evaluator.evaluate(study))
