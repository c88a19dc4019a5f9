"""How much each parameter matters."""

import pandas as pd

_MOST_LEVELS = 30


def main_effect(settings: pd.Series, outcomes: pd.Series) -> float:
    """The share of the outcomes' variance that one parameter explains by itself.

    It is the adjusted R² of a one-way analysis of variance, so a parameter earns nothing for merely
    having many values. On a full grid this is its main effect in a functional ANOVA.
    """
    outcomes, settings = outcomes[settings.notna()], settings.dropna()
    if settings.dtype.kind in "if" and settings.nunique() > min(_MOST_LEVELS, len(settings) / 2):
        settings = pd.qcut(settings, max(2, min(10, len(settings) // 3)), duplicates="drop")
    spare = len(outcomes) - settings.nunique()
    if spare < 1 or outcomes.nunique() < 2:
        return float("nan")
    within = ((outcomes - outcomes.groupby(settings).transform("mean")) ** 2).sum() / spare
    return max(0.0, float(1 - within / outcomes.var()))
