"""Thinning rows out."""

import numpy as np

from automl.core.arrays import Array


def one_in(every: int, n_rows: int) -> Array:
    """A row from each run of so many. A fixed stride would miss half of a table that alternates.

    >>> sorted(set((one_in(2, 100) % 2).tolist())), len(one_in(2, 100))
    ([0, 1], 50)
    """
    starts = np.arange(0, n_rows, every)
    if every == 1:
        return starts
    return np.minimum(
        starts + np.random.default_rng(0).integers(every, size=len(starts)), n_rows - 1
    )


def thinned(rows: Array, most: int) -> Array:
    """No more than `most` of them, in their order; the same ones of any equally long array."""
    return rows if len(rows) < most else rows[one_in(1 + len(rows) // most, len(rows))]
