"""Walks from a background row to the row explained, swapping its cells in one at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from automl.core.arrays import Array, Matrix
from automl.core.compiling import njit

_CELLS_AT_ONCE = 2**21
_SCORED_AT_ONCE = 2048
_MIXED_CELLS_AT_ONCE = 2**19
_MOST_ROWS_AT_ONCE = 128


@dataclass(frozen=True)
class Walks:
    """Each swap's change of the score is credited to its column, times a weight.

    A run of columns whose weight is zero is swapped in one step, which costs one score.
    """

    starts: Array  # walks by the table's columns
    orders: Array  # walks by the columns that the score reads
    weights: Array  # like `starts`

    def effects(self, score: Callable[[Array], Array], rows: Array, n_outputs: int) -> Array:
        """Rows by columns by outputs. A mix that occurs again, in any row, is scored once."""
        effects = np.empty((*rows.shape, n_outputs))
        cells = max(self.orders.size, len(self._stops[0]) * n_outputs)
        size = int(np.clip(_CELLS_AT_ONCE // cells, 1, _MOST_ROWS_AT_ONCE))
        for first in range(0, len(rows), size):
            scores = self._scores(score, np.ascontiguousarray(rows[first : first + size]))
            changes = np.diff(scores, axis=0).reshape(len(scores) - 1, -1)
            credited = (self._credit @ changes).reshape(rows.shape[1], -1, n_outputs)
            effects[first : first + size] = credited.transpose(1, 0, 2)
        return effects

    def _scores(self, score: Callable[[Array], Array], rows: Array) -> Array:
        """Stops by rows by outputs."""
        walk, n_swapped = self._stops
        keys = _running_totals(_cell_keys(rows)[:, self.orders])[:, walk, n_swapped]
        codes, distinct = pd.factorize((keys + self._keys_of_unswapped).ravel())
        examples = np.empty(len(distinct), np.intp)
        examples[codes] = np.arange(len(codes))
        row, stop = np.divmod(examples, len(walk))
        size = int(np.clip(_MIXED_CELLS_AT_ONCE // rows.shape[1], 1, _SCORED_AT_ONCE))
        batches = (slice(first, first + size) for first in range(0, len(row), size))
        scores = [
            score(_mixes(rows, self.starts, self._turns, row[b], walk[stop[b]], n_swapped[stop[b]]))
            for b in batches
        ]
        return np.vstack(scores, dtype=np.float64)[codes.reshape(keys.shape).T]

    @cached_property
    def _step_weights(self) -> Array:
        """By walk and number of swaps made, the weight of the next swap; zero after the last."""
        return np.pad(np.take_along_axis(self.weights, self.orders, axis=1), ((0, 0), (0, 1)))

    @cached_property
    def _stops(self) -> tuple[Array, ...]:
        """Where a score is needed: the walk, and the number of swaps made."""
        is_before_credit = self._step_weights != 0
        return np.nonzero(is_before_credit | np.roll(is_before_credit, 1, axis=1))

    @cached_property
    def _credit(self) -> Matrix:
        """Columns by the changes from one stop to the next."""
        walk, n_swapped = self._stops
        weights = self._step_weights[walk, n_swapped]
        steps = np.flatnonzero(weights)
        places = self.orders[walk[steps], n_swapped[steps]], steps
        return sparse.csr_array((weights[steps], places), (self.starts.shape[1], len(walk) - 1))

    @cached_property
    def _turns(self) -> Array:
        """Each column's place in each walk; past the end if the score does not read it."""
        n_read = self.orders.shape[1]
        turns = np.full(self.starts.shape, n_read, np.intp)
        np.put_along_axis(turns, self.orders, np.arange(n_read), axis=1)
        return turns

    @cached_property
    def _keys_of_unswapped(self) -> Array:
        walk, n_swapped = self._stops
        totals = _running_totals(np.take_along_axis(_cell_keys(self.starts), self.orders, axis=1))
        return totals[walk, -1] - totals[walk, n_swapped]


def _cell_keys(rows: Array) -> Array:
    """Scrambled, so that their sum over a mixed row tells it from any other."""
    salts = pd.util.hash_array(np.arange(1, rows.shape[1] + 1))
    return pd.util.hash_array((rows.view(np.uint64) ^ salts).ravel()).reshape(rows.shape)


def _running_totals(keys: Array) -> Array:
    """Along the last axis, from zero."""
    return np.cumulative_sum(keys, axis=-1, include_initial=True)


@njit(cache=True, nogil=True)
def _mixes(
    rows: Array, starts: Array, turns: Array, row: Array, walk: Array, n_swapped: Array
) -> Array:
    mixes = np.empty((len(row), rows.shape[1]))
    for mix in range(len(row)):
        cells, made = rows[row[mix]], n_swapped[mix]
        start, turn = starts[walk[mix]], turns[walk[mix]]
        for column in range(rows.shape[1]):
            own, other = cells[column], start[column]
            mixes[mix, column] = own if turn[column] < made else other
    return mixes
