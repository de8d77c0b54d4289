"""How much one column alone says about the target, measured without fitting anything.

Sort the rows by the column: if it matters, neighbours have like targets (Chatterjee, 2021).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from automl.core.arrays import Array


@dataclass(frozen=True)
class Gauge:
    y: Array
    has_classes: bool

    @cached_property
    def _shuffled(self) -> Array:
        # Or else rows that tie on the column would keep whatever order the file has.
        return np.random.default_rng(0).permutation(len(self.y))

    @cached_property
    def _outcomes(self) -> Array:
        return self.y if self.has_classes else pd.Series(self.y).rank(pct=True).to_numpy()

    @cached_property
    def _chance_gap(self) -> float:
        if self.has_classes:
            return float(1 - ((np.bincount(self.y) / len(self.y)) ** 2).sum())
        return float(2 * self._outcomes.var())

    def _gaps(self, x: Array, rows: Array) -> Array:
        """How far each row's target is from its neighbour's, where chance gives 1."""
        steps = np.diff(self._outcomes[rows][np.argsort(x[rows])])
        return (steps != 0 if self.has_classes else steps**2) / self._chance_gap

    def strength(self, x: Array) -> float:
        """About 0 if x says nothing, and 1 if it settles the target."""
        # Even a perfect column has a boundary between each two classes.
        boundaries = self.y.max() / self._chance_gap if self.has_classes else 0
        return float(1 - (self._gaps(x, self._shuffled).sum() - boundaries) / (len(x) - 1))

    def is_informative(self, x: Array) -> bool:
        return self.strength(x) > min(0.7, 3 / np.sqrt(len(x)))

    def may_be_strong(self, x: Array, most_rows: int) -> bool:
        """A quick look at some rows, which also notices strength where x is not blank."""
        rows = self._shuffled[:most_rows]
        gaps = self._gaps(x, rows)
        n_present = np.count_nonzero(~np.isnan(x[rows]))
        return bool(gaps.mean() < 0.3 or (n_present > 1 and gaps[: n_present - 1].mean() < 0.3))

    def is_erratic(self, x: Array) -> bool:
        """Whether each value of x has an effect of its own, unlike that of the values beside it."""
        rows = self._shuffled[:20_000]
        rows = rows[~np.isnan(x[rows])]
        y = self._outcomes[rows]
        y = y == np.bincount(self.y).argmax() if self.has_classes else y
        _, codes, counts = np.unique(x[rows], return_inverse=True, return_counts=True)
        if len(counts) < 8 or len(rows) < 2 * len(counts):
            return False
        means = np.bincount(codes, y) / counts
        precision = 1 / (1 / counts[1:] + 1 / counts[:-1])
        jumps = precision @ np.diff(means) ** 2
        noise = (len(counts) - 1) * ((y - means[codes]) ** 2).sum() / (len(y) - len(counts))
        between = counts @ (means - y.mean()) ** 2
        return bool(jumps > max(noise * max(1.25, 1 + 9 / np.sqrt(len(counts))), 0.4 * between))
