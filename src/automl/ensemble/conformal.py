"""Intervals and class sets from the out-of-fold errors, and a cross-validated check of them."""

from dataclasses import replace

import numpy as np

from automl.core.arrays import Array
from automl.data.dataset import Dataset
from automl.data.splits import Split, Splitter
from automl.ensemble.spread import MOST_COLUMNS, fit_spread
from automl.runtime.decisions import Coverage
from automl.runtime.holdout import Holdout
from automl.runtime.predictor import Link
from automl.runtime.uncertainty import (
    ClassSets,
    Intervals,
    Reach,
    interval_coverage,
    set_coverage,
)

CLAIMS = (0.8, 0.9, 0.95)
_N_PARTS = 4
_MOST_ROWS = 20_000
_MOST_INPUTS = 300_000  # of the spread model, which is to take a fraction of a second
_MOST_CELLS = 4_000_000
_ROWS_PER_BAND, _MOST_BANDS = 300, 9
_PRIOR_ROWS = 40  # a band's own errors count as much as the whole table's at this size


def calibrate(
    dataset: Dataset, link: Link, rows: Array, made: Holdout, seed: int, *, has_time: bool
) -> tuple[Intervals | ClassSets, tuple[Coverage, ...]]:
    """`made` holds the out-of-fold predictions for these `rows` of the dataset."""
    width, n_classes = len(dataset.schema.columns), len(dataset.target.labels)
    if n_classes:
        most = _MOST_CELLS // 4 // n_classes
    else:
        most = max(1000, min(_MOST_INPUTS // min(width, MOST_COLUMNS), _MOST_CELLS // width))
    kept = np.random.default_rng(seed).permutation(len(rows))[: min(most, _MOST_ROWS)]
    rows, made = rows[kept], made.take(kept)
    splits = _splits(dataset, rows, seed)
    if n_classes:
        return _sets(made, splits)

    centres = link.standardise(made.values)
    errors = link.standardise(made.truth) - centres
    cells = dataset.table.values[rows]
    fitted = fit_spread(dataset.schema, cells, centres, errors, splits, seed) if has_time else None
    spread, spreads = fitted or (None, np.ones(len(rows)))
    scaled = errors / spreads
    intervals = Intervals(_reach(centres, scaled), spread, _limits(dataset.y))

    checks = [(replace(intervals, reach=_reach(centres[a], scaled[a])), b) for a, b in splits]
    coverage = []
    for claim in CLAIMS:
        if checks and all(part.reach.supports(claim) for part, _ in checks):
            ends = np.empty((len(rows), 2))
            for part, valid in checks:
                ends[valid] = part.around(link, made.values[valid], spreads[valid], claim)
            coverage.append(interval_coverage(claim, made.truth, made.values, ends))
    return intervals, tuple(coverage)


def _splits(dataset: Dataset, rows: Array, seed: int) -> list[Split]:
    """Each row is left out once, with its group or its stretch of time."""
    groups = None if dataset.groups is None else dataset.groups[rows]
    if dataset.times is not None:
        times = dataset.times[rows]
        groups = np.searchsorted(np.quantile(times, np.arange(1, _N_PARTS) / _N_PARTS), times)
    return Splitter(np.zeros(len(rows), int), groups).shuffled(_N_PARTS, seed)


def _sets(made: Holdout, splits: list[Split]) -> tuple[ClassSets, tuple[Coverage, ...]]:
    chances = made.values[np.arange(len(made.truth)), made.truth]
    checks = [(ClassSets(np.sort(chances[train])[::-1]), valid) for train, valid in splits]
    coverage = []
    for claim in CLAIMS if checks else ():
        sets = np.empty(made.values.shape, bool)
        for part, valid in checks:
            sets[valid] = part(made.values[valid], claim)
        coverage.append(set_coverage(claim, made.truth, made.values, sets))
    return ClassSets(np.sort(chances)[::-1].copy()), tuple(coverage)


def _reach(centres: Array, errors: Array) -> Reach:
    """Errors are lopsided, and differently so for low and high predictions."""
    n_bands = int(np.clip(len(errors) // _ROWS_PER_BAND, 1, _MOST_BANDS))
    edges = np.quantile(centres, np.arange(1, n_bands) / n_bands)
    numbers = np.searchsorted(edges, centres)
    bands = [numbers == number for number in np.unique(numbers)]
    knots, sizes = np.array([np.median(centres[band]) for band in bands]), np.abs(errors)
    overall = float(np.quantile(sizes, 0.9) or sizes.max() or 1.0)

    def by_band(side: Array) -> Array:
        prior = _large_error(sizes[side], overall)
        return np.array([_large_error(sizes[side & band], prior) for band in bands])

    below, above = by_band(errors < 0), by_band(errors > 0)
    units = np.where(errors < 0, np.interp(centres, knots, below), np.interp(centres, knots, above))
    return Reach(knots, below, above, np.sort(sizes / units))


def _large_error(sizes: Array, prior: float) -> float:
    """The 90th percentile, drawn towards the prior where there are few."""
    if not len(sizes):
        return prior
    trust = len(sizes) / (len(sizes) + _PRIOR_ROWS)
    return float(np.quantile(sizes, 0.9) ** trust * prior ** (1 - trust))


def _limits(y: Array) -> tuple[float, float]:
    def limit(end: float, otherwise: float) -> float:
        return float(end) if (y == end).sum() >= max(20, 0.01 * len(y)) else otherwise

    return limit(y.min(), -np.inf), limit(y.max(), np.inf)
