"""Orders of the columns whose errors cancel.

An order and its reverse give a joint effect of three columns to the outer two, and none of it to
the middle one. So each of any three columns should be in the middle equally often.
"""

import numpy as np

from automl.core.arrays import Array

_N_CANDIDATES = 96
_N_BALANCED = 10  # the columns that interact the most
_N_BLOCKS = 2
_SAME_ROW = 30.0  # how much more it counts to balance the walks from one background row


def balanced_orders(
    is_alone: Array, rows: Array, interactions: Array, random: np.random.Generator
) -> Array:
    """For each walk, from its row in `rows`, the candidate that repeats the earlier ones least."""
    leading = np.argsort(-interactions, kind="stable")[:_N_BALANCED]
    sizes = interactions[leading]
    stakes = np.einsum("i,j,k->ijk", sizes, sizes, sizes).ravel()
    seen = np.zeros((rows.max() + 1, len(stakes)))
    orders = []
    for alone, row in zip(is_alone, rows, strict=True):
        times = _candidate_times(alone, random)
        middles = _middles(times[:, leading])
        best = np.argmin(middles @ (stakes * (seen.sum(axis=0) + _SAME_ROW * seen[row])))
        seen[row] += middles[best]
        orders.append(np.argsort(times[best], kind="stable"))
    return np.array(orders)


def _candidate_times(is_alone: Array, random: np.random.Generator) -> Array:
    """When each column is swapped. Those that are not swapped alone go in a few blocks."""
    n_columns = len(is_alone)
    blocks = n_columns + random.integers(_N_BLOCKS, size=n_columns)
    times = random.random((_N_CANDIDATES, n_columns + _N_BLOCKS))
    return times[:, np.where(is_alone, np.arange(n_columns), blocks)]


def _middles(times: Array) -> Array:
    """By candidate and three columns, whether the first lies between the other two."""
    sides = np.sign(times[:, :, None] - times[:, None])
    return (sides[:, :, :, None] * sides[:, :, None] < 0).reshape(len(times), -1)
