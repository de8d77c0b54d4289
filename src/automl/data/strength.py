"""How much one column alone says about the target, measured without fitting anything.

Sort the rows by the column: if it matters, neighbours have like targets (Chatterjee, 2021).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from automl.core.arrays import Array

_MOST_ROWS = 200_000  # enough to tell a strength of 0.01 from none


@dataclass(frozen=True)
class Gauge:
    y: Array
    has_classes: bool

    @cached_property
    def _rows(self) -> Array:
        # Shuffled, or else rows that tie on the column would keep whatever order the file has.
        return np.random.default_rng(0).permutation(len(self.y))[:_MOST_ROWS].copy()

    @cached_property
    def _outcomes(self) -> Array:
        """Of `_rows`, in their order."""
        y = self.y[self._rows]
        return y if self.has_classes else pd.Series(y).rank(pct=True).to_numpy()

    @cached_property
    def _class_shares(self) -> Array:
        return np.bincount(self.y) / len(self.y)

    @cached_property
    def _chance_gap(self) -> float:
        if self.has_classes:
            return float(1 - (self._class_shares**2).sum())
        return float(2 * self._outcomes.var()) or 1.0

    def _gaps(self, x: Array) -> Array:
        """How far each row's target is from its neighbour's, where chance gives 1."""
        ordered = self._outcomes[np.argsort(x)]
        steps = ordered[1:] - ordered[:-1]
        return (steps != 0 if self.has_classes else steps**2) / self._chance_gap

    def strength(self, x: Array) -> float:
        """About 0 if x says nothing, and 1 if it settles the target."""
        # Even a perfect column has a boundary between each two classes.
        boundaries = self._outcomes.max() / self._chance_gap if self.has_classes else 0
        return float(1 - (self._gaps(x[self._rows]).sum() - boundaries) / (len(self._rows) - 1))

    def is_informative(self, x: Array) -> bool:
        return self.strength(x) > min(0.7, 3 / np.sqrt(len(self._rows)))

    def may_be_strong(self, x: Array, most_rows: int) -> bool:
        """A quick look at some rows, which also notices strength where x is not blank."""
        x = x[self._rows[:most_rows]]
        gaps, n_present = self._gaps(x), len(x) - np.count_nonzero(np.isnan(x))
        is_strong = gaps.sum() < 0.3 * len(gaps)
        return bool(is_strong or (1 < n_present < len(x) and gaps[: n_present - 1].mean() < 0.3))

    def is_erratic(self, x: Array) -> bool:
        """Whether each value of x has an effect of its own, unlike that of the values beside it."""
        x = x[self._rows[:20_000]]
        rows = np.flatnonzero(~np.isnan(x))
        y = self._outcomes[rows]
        y = y == self._class_shares.argmax() if self.has_classes else y
        _, codes, counts = np.unique(x[rows], return_inverse=True, return_counts=True)
        if len(counts) < 8 or len(rows) < 2 * len(counts):
            return False
        means = np.bincount(codes, y) / counts
        precision = 1 / (1 / counts[1:] + 1 / counts[:-1])
        jumps = precision @ np.diff(means) ** 2
        noise = (len(counts) - 1) * ((y - means[codes]) ** 2).sum() / (len(y) - len(counts))
        between = counts @ (means - y.mean()) ** 2
        return bool(jumps > max(noise * max(1.25, 1 + 9 / np.sqrt(len(counts))), 0.4 * between))
