"""Rows that repeat beyond chance. Copies share a fold, so that none is scored against another."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.data.reading import Reading
from automl.data.table import row_blocks


def find_copies(values: Array, readings: Sequence[Reading], y: Array) -> Array | None:
    """A number for each row that it shares with its copies, or None if there are hardly any."""
    n_rows, least = len(y), max(2, len(y) / 500)
    if n_rows - max(reading.n_different for reading in readings) < least:
        return None
    columns = [*values.T, y]
    factors = np.random.default_rng(0).integers(2**64, size=len(columns), dtype=np.uint64) | 1
    hashes = _bits(y) * factors[-1]
    for rows in row_blocks(*values.shape):
        hashes[rows] += _bits(values[rows]) @ factors[:-1]
    n_different = _count_different(hashes)
    if n_rows - n_different < least or n_different < n_rows / 20:
        return None
    groups, different = pd.factorize(hashes)
    firsts = np.unique(groups, return_index=True)[1]
    richest = int(np.argmax([reading.n_different for reading in readings]))
    chance = max(
        _collision_rate(different, _bits(columns[at][firsts]) * factors[at])
        for at in (richest, len(readings))
    )
    if 1 - n_different / n_rows < 5 * chance:
        return None
    is_copy = (np.bincount(groups) > 1)[groups]
    is_copy[is_copy] = _expected_count(readings, y, is_copy) < 0.1
    groups = pd.factorize(np.where(is_copy, groups, -1 - np.arange(n_rows)))[0].astype(np.int64)
    return groups if n_rows - 1 - groups.max() >= least else None


def _bits(values: Array) -> Array:
    """A row's hash is the sum of these, each times an odd factor of its column."""
    bits = (values + 0.0).view(np.uint64)  # adding zero makes -0.0 the same as 0.0
    return bits ^ (bits >> 41) ^ (bits >> 23)  # whole numbers differ only in their high bits


def _count_different(hashes: Array) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(hashes))))


def _collision_rate(hashes: Array, part: Array) -> float:
    """The share of distinct rows that come to match another when one column's part is shuffled."""
    shuffled = hashes - part + np.random.default_rng(0).permutation(part)
    return 1 - _count_different(shuffled) / len(hashes)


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
