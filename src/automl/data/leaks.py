"""Columns that merely restate the target."""

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.data.reading import Reading
from automl.data.strength import Gauge

_BEYOND_CHANCE = 9.0  # nats: a match that comes by luck once in 8,000 tables


def restatement(reading: Reading, gauge: Gauge, n_columns: int) -> str | None:
    """How the column restates the target, if it does."""
    present = ~np.isnan(reading.values)
    x, y = reading.values[present], gauge.y[present]
    evidence = _BEYOND_CHANCE + np.log(n_columns)
    may_repeat = reading.n_different <= reading.n_present / 4
    if (may_repeat and _is_relabelled(x, y, evidence)) or (
        not present.all() and _is_relabelled(present, gauge.y, evidence)
    ):
        if present.all() or len(np.unique(y)) > 1:
            return "it has one value for each value of the target"
        return "it is blank for one value of the target and filled for the other"
    is_measured = reading.column.kind == "number" and not gauge.has_classes
    if is_measured and reading.n_different >= 10 and np.isfinite(x).all():
        if _is_rescaled(x, y):
            return "it is the target in the same or other units"
        logs = [np.log(y + shift) for shift in (0, 1) if y.min() + shift > 0]
        if any(_is_rescaled(x, log) for log in logs):
            return "it is the logarithm of the target"
    return None


def is_near_copy(reading: Reading, gauge: Gauge) -> bool:
    """Whether a few values are the classes but for some slips, or bands of a numeric target."""
    present = ~np.isnan(reading.values)
    if reading.n_present < 50 or not 2 <= reading.n_different <= min(20, reading.n_present / 10):
        return False
    groups = pd.Series(gauge.y[present]).groupby(reading.values[present])
    if gauge.has_classes:
        n_slips = reading.n_present - groups.value_counts().groupby(level=0).max().sum()
        return bool(n_slips < (reading.n_present - np.bincount(gauge.y[present]).max()) / 20)
    low, high = groups.agg(["min", "max"]).sort_values("min").to_numpy().T
    return bool((high[:-1] < low[1:]).all())


def _is_relabelled(x: Array, y: Array, evidence: float) -> bool:
    if len(pd.unique(x[:1_000])) != len(pd.unique(y[:1_000])):
        return False
    x_values, x_codes = np.unique(x, return_inverse=True)
    _, firsts, y_codes, counts = np.unique(y, True, True, True)
    if len(x_values) != len(counts) or not 2 <= len(counts) <= len(y) / 4:
        return False
    information = -counts @ np.log(counts / len(y))
    return bool(information > evidence and (x_codes[firsts][y_codes] == x_codes).all())


def _is_rescaled(x: Array, y: Array) -> bool:
    """Whether x is a straight line in y, but for the rounding of either."""
    if y.min() == y.max():
        return False
    u, v = _standardised(x), _standardised(y)
    errors = u - v * (u @ v / len(u))
    return bool(errors.var() < 1e-4 and np.abs(errors).max() < 0.75 * (_step(x) + _step(y)) + 1e-4)


def _standardised(x: Array) -> Array:
    x = x / np.abs(x).max()
    return (x - x.mean()) / x.std()


def _step(x: Array) -> float:
    """The size of the last decimal place, in standard deviations."""
    size = np.abs(x).max()
    places = range(7) if size < 1e15 else ()
    step = next((10.0**-n for n in places if np.allclose(x, x.round(n), rtol=1e-7, atol=0)), 0.0)
    return step / size / (x / size).std()
