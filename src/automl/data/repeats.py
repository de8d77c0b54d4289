"""Rows that repeat beyond chance. Copies share a fold, so that none is scored against another."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.data.inference import Reading


def find_copies(readings: Sequence[Reading], y: Array) -> Array | None:
    """A number for each row that it shares with its copies, or None if there are hardly any."""
    columns = [*(reading.values for reading in readings), y]
    hashes = sum(_hashed(column, position) for position, column in enumerate(columns))
    groups, different = pd.factorize(hashes)
    n_rows, n_different = len(y), len(different)
    least = max(2, n_rows / 500)
    if n_rows - n_different < least or n_different < n_rows / 20:
        return None
    firsts = np.unique(groups, return_index=True)[1]
    richest = int(np.argmax([len(reading.different) for reading in readings]))
    chance = max(
        _collision_rate(different, columns[at][firsts], at) for at in (richest, len(readings))
    )
    if 1 - n_different / n_rows < 5 * chance:
        return None
    is_copy = (np.bincount(groups) > 1)[groups]
    is_copy[is_copy] = _expected_count(readings, y, is_copy) < 0.1
    groups = pd.factorize(np.where(is_copy, groups, -1 - np.arange(n_rows)))[0].astype(np.int64)
    return groups if n_rows - 1 - groups.max() >= least else None


def _hashed(column: Array, position: int) -> Array:
    # Adding zero makes -0.0 the same as 0.0.
    return pd.util.hash_array((column + 0.0).view(np.uint64) + np.uint64(position))


def _collision_rate(hashes: Array, column: Array, position: int) -> float:
    """The share of distinct rows that come to match another when one column is shuffled."""
    part = _hashed(column, position)
    shuffled = hashes - part + np.random.default_rng(0).permutation(part)
    return 1 - len(pd.unique(shuffled)) / len(hashes)


def _expected_count(readings: Sequence[Reading], y: Array, rows: Array) -> Array:
    """How often each of these rows would occur if the columns were drawn independently."""
    if any(reading.column.kind == "text" and reading.n_present == len(y) for reading in readings):
        return np.zeros(rows.sum())
    expected = np.full(rows.sum(), float(len(y)))
    for column in y, *(reading.values for reading in readings):
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        expected *= np.bincount(codes)[codes[rows]] / len(y)
        if expected.max() < 0.1:
            break
    return expected


def merge_groups(first: Array, second: Array) -> Array:
    """The finest groups that split no group of either.

    >>> merge_groups(np.array([0, 0, 1, 2]), np.array([0, 1, 1, 2]))
    array([0, 0, 0, 1])
    """
    from scipy.sparse import coo_array, csgraph  # slow to import, and seldom needed

    n = len(first)
    links = coo_array((np.ones(n), (first, n + second)), shape=(2 * n, 2 * n))
    return pd.factorize(csgraph.connected_components(links)[1][first])[0].astype(np.int64)
