"""Summarising a clip's frames, by tsfresh's calculators or by a fast version of our twelve."""

import functools
import json
import logging
from typing import Any

import numpy as np

from dasuite.config.extraction import Calculators
from dasuite.errors import InputError
from dasuite.text import unknown

MAX_LAG = 40
CORRIDORS = ((0.0, 0.2), (0.2, 0.4), (0.4, 0.6), (0.6, 0.8), (0.8, 1.0), (0.2, 0.8), (0.0, 1.0))
AGGREGATES = ("mean", "median", "var")
PRESETS = ("MinimalFCParameters", "EfficientFCParameters", "ComprehensiveFCParameters")

DEFAULT_NAMES = [
    "mean",
    "standard_deviation",
    *(f"agg_autocorrelation__f_agg_{name}__maxlag_{MAX_LAG}" for name in AGGREGATES),
    *(f"change_quantiles__f_agg_mean__isabs_True__qh_{high}__ql_{low}" for low, high in CORRIDORS),
]
_VALUES_AT_ONCE = 2**19
_PROBE_SERIES = np.sin(np.arange(64.0) ** 2)[np.newaxis]


def summarise(frames: np.ndarray, calculators: Calculators | None) -> tuple[list[str], np.ndarray]:
    """Return the attributes' names, and their values with a row for each cue."""
    series = np.ascontiguousarray(frames.T, dtype=float)
    if calculators is None:
        groups = np.array_split(series, 1 + series.size // _VALUES_AT_ONCE)
        return DEFAULT_NAMES, np.vstack([_default_attributes(g) for g in groups if len(g)])
    return _tsfresh_attributes(series, calculators)


def attribute_names(calculators: Calculators | None) -> list[str]:
    return DEFAULT_NAMES if calculators is None else _tsfresh_names(json.dumps(calculators))


@functools.cache
def _tsfresh_names(calculators: str) -> list[str]:
    check_calculators(json.loads(calculators))
    return _tsfresh_attributes(_PROBE_SERIES, json.loads(calculators))[0]


def check_calculators(calculators: Calculators) -> None:
    """Raise an InputError for a name that is no calculator, or arguments that tsfresh refuses."""
    known = [*_tsfresh_settings({PRESETS[-1]: None}), *PRESETS]
    for name, arguments in calculators.items():
        # tsfresh would call any function of that name in its module.
        if name not in known:
            raise InputError(unknown("tsfresh calculator", name, known))
        try:
            _tsfresh_attributes(_PROBE_SERIES, {name: arguments})
        except Exception as error:
            given = json.dumps(arguments)[:200]
            raise InputError(f"tsfresh cannot compute {name} with {given}: {error}") from error


def _default_attributes(series: np.ndarray) -> np.ndarray:
    mean, variance = series.mean(axis=1), series.var(axis=1)
    length = series.shape[1]
    if length == 1:
        return np.column_stack([mean, np.zeros((len(series), len(DEFAULT_NAMES) - 1))])

    centred = series - mean[:, np.newaxis]
    lags = np.arange(1, min(MAX_LAG, length - 1) + 1)
    products = np.column_stack([np.vecdot(centred[:, lag:], centred[:, :-lag]) for lag in lags])
    varies = variance >= 1e-10  # Below this, tsfresh takes a series to be constant.
    correlations = np.zeros_like(products)
    correlations[varies] = products[varies] / (length - lags) / variance[varies, np.newaxis]

    levels = sorted({level for corridor in CORRIDORS for level in corridor})
    edges = dict(zip(levels, np.quantile(series, levels, axis=1, keepdims=True), strict=True))
    steps = np.abs(np.diff(series, axis=1))
    changes = []
    for low, high in CORRIDORS:
        inside = (series >= edges[low]) & (series <= edges[high])
        stays = inside[:, 1:] & inside[:, :-1]
        changes.append((steps * stays).sum(axis=1) / np.maximum(stays.sum(axis=1), 1))

    aggregates = [getattr(np, name)(correlations, axis=1) for name in AGGREGATES]
    return np.column_stack([mean, np.sqrt(variance), *aggregates, *changes])


def _tsfresh_settings(calculators: Calculators) -> dict[str, Any]:
    """Expand the presets, and give tsfresh's default arguments to a calculator that has none."""
    from tsfresh.feature_extraction import settings

    logging.getLogger(settings.__name__).setLevel(logging.ERROR)  # It warns of an optional extra.
    defaults = settings.ComprehensiveFCParameters()
    chosen: dict[str, Any] = {}
    for name, arguments in calculators.items():
        if name in PRESETS:
            chosen |= getattr(settings, name)()
        elif arguments is None:
            chosen[name] = defaults[name]
        else:
            # Some calculators use a list of widths as a dictionary key.
            chosen[name] = [
                {key: tuple(v) if isinstance(v, list) else v for key, v in entry.items()}
                for entry in arguments
            ]
    return chosen


def _tsfresh_attributes(
    series: np.ndarray, calculators: Calculators
) -> tuple[list[str], np.ndarray]:
    import pandas as pd
    import tsfresh

    count, length = series.shape
    table = tsfresh.extract_features(
        pd.DataFrame({"cue": np.arange(count).repeat(length), "x": series.ravel()}),
        column_id="cue",
        default_fc_parameters=_tsfresh_settings(calculators),
        n_jobs=0,
        disable_progressbar=True,
    )
    values = table.to_numpy(dtype=float)
    names = [name.removeprefix("x__").replace('"', "") for name in table.columns]
    return names, np.where(np.isfinite(values), values, np.nan)
