"""The additive model: a sum of one binned curve per feature."""

import numpy as np

from automl.core.arrays import Array
from automl.core.plain import plain
from automl.runtime.branching import MISSING_CODE

POINT = float(np.log(2) / 20)  # in log-odds: twenty points on a scorecard double the odds


@plain("number_bins")
class NumberBins:
    """Each edge is the top of a bin. One more bin lies above them, and the last is for missing."""

    edges: Array

    @property
    def count(self) -> int:
        return len(self.edges) + 2

    def __call__(self, cells: Array) -> Array:
        return np.where(np.isnan(cells), self.count - 1, np.searchsorted(self.edges, cells))


@plain("level_bins")
class LevelBins:
    """The bins of some levels. One more bin is for any other level, and the last is for missing."""

    codes: Array  # ascending
    bins: Array

    @property
    def count(self) -> int:
        return int(self.bins.max(initial=-1)) + 3

    def __call__(self, cells: Array) -> Array:
        other, places = self.count - 2, np.searchsorted(self.codes, cells)
        is_listed = np.append(self.codes, np.nan)[places] == cells
        bins = np.where(is_listed, np.append(self.bins, other)[places], other)
        return np.where(np.isnan(cells) | (cells == MISSING_CODE), other + 1, bins)


Bins = NumberBins | LevelBins


@plain("binned_curve")
class Curve:
    feature: int
    bins: Bins
    values: Array  # bins by outputs
    shares: Array  # of the training weight, in each bin

    @property
    def strength(self) -> float:
        """How far the curve moves a typical row's score."""
        return float(np.sqrt(self.shares @ (self.values**2).mean(axis=1)))


@plain("additive")
class Additive:
    curves: tuple[Curve, ...]
    bias: Array

    def __call__(self, x: Array) -> Array:
        total = np.tile(self.bias, (len(x), 1))
        for curve in self.curves:
            total += curve.values[curve.bins(x[:, curve.feature])]
        return total
