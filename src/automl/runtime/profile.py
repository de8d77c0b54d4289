"""How each column was distributed in training, and how far new rows have drifted from that."""

import numpy as np

from automl.core.arrays import Array
from automl.core.plain import plain
from automl.data.schema import Schema

_N_BINS = 10
_MOST_ROWS = 20_000


@plain("profile")
class Profile:
    """Each column's share of rows in a few bins; the last bin is for missing values."""

    marks: Array  # columns by bins - 1: a number's deciles, or a category's commonest codes
    by_level: Array  # True for the columns whose marks are codes
    shares: Array

    @property
    def missing_shares(self) -> Array:
        return self.shares[:, -1]

    def drift(self, values: Array) -> Array:
        """Each column's population stability index, less what sampling alone would give."""
        smoothing = 0.5 / max(len(values), 1)
        then = self.shares + smoothing
        now = _shares(values, self.marks, self.by_level) + smoothing
        chance = ((self.shares > 0).sum(axis=1) - 1) / max(len(values), 1)
        return (((now - then) * np.log(now / then)).sum(axis=1) - chance).clip(0)


def _shares(values: Array, marks: Array, by_level: Array) -> Array:
    bins = np.zeros(values.shape, np.int8)
    for position, mark in enumerate(marks.T):
        bins += np.where(by_level, (values == mark) * np.int8(position + 1), values > mark)
    bins[np.isnan(values)] = _N_BINS
    return np.stack([(bins == number).mean(axis=0) for number in range(_N_BINS + 1)], axis=1)


def profile_of(values: Array, schema: Schema) -> Profile:
    values = values[:: 1 + len(values) // _MOST_ROWS]
    by_level = np.array([column.kind in ("category", "text") for column in schema.columns])
    marks = quantiles(values, np.arange(1, _N_BINS) / _N_BINS).T
    for column in np.flatnonzero(by_level):
        codes, counts = np.unique(values[:, column], return_counts=True)
        common = codes[np.argsort(-counts, kind="stable")][: min(_N_BINS - 1, (counts > 4).sum())]
        marks[column] = np.pad(common, (0, _N_BINS - 1 - len(common)), constant_values=np.nan)
    return Profile(marks, by_level, _shares(values, marks, by_level))


def quantiles(values: Array, levels: Array) -> Array:
    """Levels by columns, over finite values; 0 where a column has none.

    NumPy's `nanquantile` takes the columns one at a time, which is too slow for wide tables.
    """
    finite = np.isfinite(values)
    ordered = np.sort(np.where(finite, values, np.nan), axis=0)
    positions = np.outer(levels, (finite.sum(axis=0) - 1).clip(0))
    below, above = (
        np.take_along_axis(ordered, rounded(positions).astype(int), axis=0)
        for rounded in (np.floor, np.ceil)
    )
    return np.nan_to_num(below / 2 + above / 2)
