"""Working through rows a few at a time, for forms whose intermediate results are large."""

from collections.abc import Callable

import numpy as np

from automl.core.arrays import Array

_CELLS = 2**18  # held at once; few enough to stay in cache


def in_batches(work: Callable[[Array], Array], x: Array, cells_per_row: int) -> Array:
    size = max(32, _CELLS // max(1, cells_per_row))
    return np.vstack([work(x[start : start + size]) for start in range(0, len(x), size)])
