"""The kinds of rows on which the model errs most, found among its out-of-fold predictions.

A segment is a range of one column's deciles, one of its common levels, or its blanks. Some segment
always looks bad by luck, so one is named only if it stands out after allowing for all those tried.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from automl.core.arrays import Array
from automl.core.metrics import decide
from automl.data.schema import Column
from automl.report.sections.columns import Cells
from automl.report.wording import quoted
from automl.runtime.holdout import Holdout
from automl.runtime.model import Model
from automl.runtime.profile import bins_of

_MOST_SEGMENTS = 5
_FEWEST_ROWS = 20
_FALSE_ALARM_RATE = 0.05  # of naming any segment where the errors are even
_NOTABLE = 1.2  # times the overall error
_SAME_ROWS = 0.6  # of the rows in either of two segments are in both


@dataclass(frozen=True)
class Segment:
    column: str
    condition: str  # such as "is above 40"
    n_rows: int
    share: float
    error: float
    naive_error: float  # of the guess that ignores the columns
    bias: float | None  # for numbers: the mean of predicted − actual


@dataclass(frozen=True)
class Segments:
    """An error is the share of wrong answers, or the mean absolute error of numbers."""

    n_rows: int
    error: float
    naive_error: float
    weakest: list[Segment]  # the clearest first


def weakest_segments(model: Model) -> Segments | None:
    """None if the model keeps too few rows to look for any."""
    examples, profile = model.record.examples, model.profile
    if examples is None or examples.cells is None or len(examples.truth) < 2 * _FEWEST_ROWS:
        return None
    columns, weights = model.predictor.schema.columns, examples.weights
    is_numeric = not model.predictor.target.labels
    errors, naive_errors = _errors(examples, is_numeric, model.predictor.tilt)
    # Counting large errors, not summing them, keeps one wild row from making a segment.
    is_miss = errors > (np.quantile(errors, 0.75) if is_numeric else 0)
    bins = bins_of(examples.cells, profile.marks, profile.by_level)

    def mean(values: Array, rows: Array | slice = slice(None)) -> float:
        return float(np.average(values[rows], weights=weights[rows]))

    taken: list[Array] = []
    weakest: list[Segment] = []
    for at, first, last in _clear_spans(bins, is_miss, profile.by_level, profile.shares.shape[1]):
        rows = (first <= bins[:, at]) & (bins[:, at] <= last)
        repeats = any((rows & other).sum() > _SAME_ROWS * (rows | other).sum() for other in taken)
        if repeats or mean(errors, rows) < _NOTABLE * mean(errors):
            continue
        taken.append(rows)
        segment = Segment(
            column=columns[at].name,
            condition=_condition(columns[at], examples.cells[:, at], rows, Cells(model.sample)),
            n_rows=int(rows.sum()),
            share=mean(rows),
            error=mean(errors, rows),
            naive_error=mean(naive_errors, rows),
            bias=mean(examples.values - examples.truth, rows) if is_numeric else None,
        )
        weakest.append(segment)
        if len(weakest) == _MOST_SEGMENTS:
            break
    return Segments(len(errors), mean(errors), mean(naive_errors), weakest)


def _errors(rows: Holdout, is_numeric: bool, tilt: Array | None) -> tuple[Array, Array]:
    """The model's on each row, and the naive guess's."""
    if is_numeric:
        average = np.average(rows.truth, weights=rows.weights)
        return np.abs(rows.truth - rows.values), np.abs(rows.truth - average)
    commonest = np.bincount(rows.truth, rows.weights).argmax()
    return decide(rows.values, tilt) != rows.truth, commonest != rows.truth


def _clear_spans(bins: Array, is_miss: Array, by_level: Array, n_bins: int) -> list[list[int]]:
    """The column, first bin and last bin of each column's worst span, if it is beyond chance."""
    n_rows, n_columns = bins.shape
    firsts, lasts = np.triu_indices(n_bins)

    def count(rows: Array) -> Array:
        places = (rows + n_bins * np.arange(n_columns)).ravel()
        counts = np.bincount(places, minlength=n_columns * n_bins).reshape(n_columns, n_bins)
        return np.pad(counts.cumsum(axis=1), [(0, 0), (1, 0)])

    all_below, misses_below = count(bins), count(bins[is_miss])
    sizes, misses = (below[:, lasts + 1] - below[:, firsts] for below in (all_below, misses_below))
    is_filled = np.diff(all_below) > 0
    is_level = (firsts == lasts) & (firsts > 0)  # a category's first bin holds its rare levels
    tried = np.where(by_level[:, None], is_level, is_level | (lasts < n_bins - 1))
    tried &= is_filled[:, firsts] & is_filled[:, lasts]
    tried &= (sizes >= _FEWEST_ROWS) & (sizes <= n_rows / 2)
    if not tried.any():
        return []
    evidence = tried * _excess(misses, sizes, int(is_miss.sum()), n_rows)
    enough = NormalDist().inv_cdf(_FALSE_ALARM_RATE / tried.sum()) ** 2
    spans, best = evidence.argmax(axis=1), evidence.max(axis=1)
    order = np.argsort(-best, kind="stable")
    return [[at, firsts[spans[at]], lasts[spans[at]]] for at in order[best[order] > enough]]


def _excess(misses: Array, sizes: Array, all_misses: int, n_rows: int) -> Array:
    """The G statistic of a segment against the other rows; 0 unless it has more than its share."""

    def log_likelihood(hits: Array | int, rows: Array | int) -> Array:
        counts = np.array([hits, rows - hits])
        return (counts * np.log(counts.clip(1) / np.maximum(rows, 1))).sum(axis=0)

    apart = log_likelihood(misses, sizes) + log_likelihood(all_misses - misses, n_rows - sizes)
    return 2 * (apart - log_likelihood(all_misses, n_rows)) * (misses * n_rows > all_misses * sizes)


def _condition(column: Column, values: Array, rows: Array, cells: Cells) -> str:
    low, high = values[rows].min(), values[rows].max()
    if np.isnan(low):
        return "is missing"
    first, last = cells.show(column, low), cells.show(column, high)
    if low == high:
        return f"is {quoted(first)}" if column.kind == "category" else f"is {first}"
    less, more = ("earlier", "later") if column.kind == "date" else ("less", "more")
    if low == np.nanmin(values):
        return f"is {last} or {less}"
    return f"is {first} or {more}" if high == np.nanmax(values) else f"is {first} to {last}"
