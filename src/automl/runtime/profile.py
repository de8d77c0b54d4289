"""How each column was distributed in training, and how far new rows have drifted from that."""

import numpy as np

from automl.core.arrays import Array
from automl.core.plain import plain
from automl.core.sampling import thinned
from automl.data.schema import Column, Schema
from automl.data.table import UNSEEN

_N_BINS = 10
_MOST_ROWS = 20_000
_FAR = 0.25  # of the training range, beyond either end of it
_RARELY_NEW = 0.002  # the share of rows with a level of their own, which foretells new levels


@plain("profile")
class Profile:
    """Each column's share of rows in a few bins; the last bin is for missing values."""

    marks: Array  # columns by bins - 1: a number's deciles, or a category's commonest codes
    by_level: Array  # True for the columns whose marks are codes
    shares: Array
    fences: Array | None = None  # two rows: a value below the first or above the second is strange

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

    def drift_by_luck(self, n_new: int, n_trained: int) -> Array:
        """The drift that rows like training's would hardly ever show. It is about chi-squared."""
        freedom = ((self.shares > 0).sum(axis=1) - 1).clip(1)
        noise = 1 / n_new + 1 / min(n_trained, _MOST_ROWS // 2)
        return (4 * np.sqrt(2 * freedom) + 6) * noise + freedom / n_trained

    def change(self, position: int, column: Column, values: Array) -> str:
        """The largest difference between training and these rows, in one column."""
        one, marks = slice(position, position + 1), self.marks[position]
        then, now = self.shares[position], _shares(values[:, one], marks[None], self.by_level[one])
        both = np.stack([then, now[0]])
        if column.kind == "text":
            names = ["a rare or new text", *["one of the common texts"] * len(marks)]
        elif self.by_level[position]:
            names = ["a rare or new level", *(repr(column.show(mark)) for mark in marks)]
        else:
            word = "after" if column.kind == "date" else "above"
            names = ["filled in", *(f"{word} {column.show(mark)}" for mark in marks)]
            both[:, :-1] = both[:, -2::-1].cumsum(axis=1)[:, ::-1]
        gaps = np.abs(both[1] - both[0]).round(9)
        most = _N_BINS if gaps[-1] == gaps.max() else gaps.argmax()
        name = [*names, "blank"][most]
        return f"{name} in {both[0, most]:.0%} of training rows, {both[1, most]:.0%} now"

    def strange(self, values: Array) -> Array:
        """True for numbers far outside the training range, and for unexpected new levels."""
        if self.fences is None:
            return np.zeros(values.shape, bool)
        return (values < self.fences[0]) | (values > self.fences[1])


def bins_of(values: Array, marks: Array, by_level: Array) -> Array:
    """How many marks each value exceeds, or which it equals (from 1). Missing comes last."""
    bins = np.zeros(values.shape, np.int8)
    for position, mark in enumerate(marks.T):
        bins += np.where(by_level, (values == mark) * np.int8(position + 1), values > mark)
    bins[np.isnan(values)] = marks.shape[1] + 1
    return bins


def _shares(values: Array, marks: Array, by_level: Array) -> Array:
    bins = bins_of(values, marks, by_level)
    return np.stack([(bins == number).mean(axis=0) for number in range(_N_BINS + 1)], axis=1)


def profile_of(values: Array, schema: Schema) -> Profile:
    fences = _fences(values)
    values = thinned(values, _MOST_ROWS)
    by_level = np.array([column.kind in ("category", "text") for column in schema.columns])
    marks = quantiles(values, np.arange(1, _N_BINS) / _N_BINS).T
    for column in np.flatnonzero(by_level):
        codes, counts = np.unique(values[:, column], return_counts=True)
        common = codes[np.argsort(-counts, kind="stable")][: min(_N_BINS - 1, (counts > 4).sum())]
        marks[column] = np.pad(common, (0, _N_BINS - 1 - len(common)), constant_values=np.nan)
        is_closed = (counts == 1).sum() <= _RARELY_NEW * len(values)
        fences[:, column] = UNSEEN / 2 if is_closed else -np.inf, np.inf
    return Profile(marks, by_level, _shares(values, marks, by_level), fences)


def _fences(values: Array) -> Array:
    lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)
    with np.errstate(invalid="ignore", over="ignore"):
        room = _FAR * (highest - lowest)
        return np.array([lowest - room, highest + room])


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
