"""What the target was at the nearest training rows, in a space of a few columns."""

from functools import cached_property
from typing import Any

import numpy as np

from automl.core.arrays import Array
from automl.core.plain import plain


@plain("nearby")
class Nearby:
    """Means over each count of neighbours, then the distance to the furthest of them all."""

    inputs: Array
    support: Array  # float32
    values: Array  # float16: a row for each of the support's
    counts: tuple[int, ...]  # rising

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import cKDTree  # slow to import

        return cKDTree(self.support, balanced_tree=False)

    def __call__(self, x: Array) -> Array:
        counts = np.minimum(self.counts, len(self.support))
        distances, nearest = self._tree.query(x[:, self.inputs], range(1, counts[-1] + 1))
        totals = self.values[nearest].astype(np.float32).cumsum(axis=1)[:, counts - 1]
        means = (totals / counts[:, None]).reshape(len(x), -1)
        return np.column_stack([means, distances[:, -1]])
