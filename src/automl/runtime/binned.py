"""Trees over features that are cut into bins. A byte per cell lets one instruction test 32 rows."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from automl.core.arrays import Array
from automl.core.compiling import njit
from automl.core.plain import plain

MOST_EDGES = 254  # bin 0 is for missing values
MOST_LEAVES = 256
_FEWEST_SWEPT = 8
_BLOCK = 1024  # rows that stay in cache while every tree passes over them

at = np.uint64  # an unsigned index needs no check for wrapping round, so its loop can vectorise


@plain("bins")
class Bins:
    inputs: Array  # uint32
    starts: Array  # of each input's edges, and then their end
    edges: Array  # float32, rising within each input

    def __call__(self, x: Array) -> Array:
        """A row per input: 0 if the cell is missing, else one more than the edges below it."""
        bins = np.empty((len(self.inputs), len(x)), np.uint8)
        x = np.require(x, np.float32, ["C", "W"])  # one layout, so one compilation
        _find_bins(x, self.inputs, self.starts, self.edges, bins)
        return bins


@plain("binned_trees")
class BinnedTrees:
    """A sum of trees whose leaves hold a value for every output.

    All rows start in leaf 0, and a tree's n-th split moves some of one leaf's rows to leaf n:
    those whose bin, less the shift, exceeds the cut. A shift of 1 wraps missing round to 255.
    """

    bins: Bins
    starts: Array  # of each tree's splits, and then their end
    features: Array  # uint32, by split: a position among the inputs of `bins`
    splits: Array  # uint8, three rows: the leaf, the cut and the shift
    values: Array  # float16: outputs by the leaves of all trees, end to end
    bias: Array

    @cached_property
    def _values(self) -> Array:
        return self.values.astype(np.float32)

    def __call__(self, x: Array) -> Array:
        return self.partial(self.bins(x), 0, len(self.starts) - 1) + self.bias

    def partial(self, bins: Array, start: int, stop: int) -> Array:
        """The sum of some of the trees, without the bias."""
        total = np.zeros((len(self.bias), bins.shape[1]), np.float32)
        add = _add_trees if bins.shape[1] >= _FEWEST_SWEPT else _add_trees_by_row
        add(bins, self.starts, start, stop, self.features, self.splits, self._values, total)
        return total.T

    def first(self, count: int) -> "BinnedTrees":
        """It keeps the bins of only those inputs that these trees test."""
        end, bins = self.starts[count], self.bins
        used, features = np.unique(self.features[:end], return_inverse=True)
        sizes = np.diff(bins.starts)
        is_kept = np.repeat(np.isin(np.arange(len(sizes)), used), sizes)
        return replace(
            self,
            bins=Bins(bins.inputs[used], np.append(0, sizes[used].cumsum()), bins.edges[is_kept]),
            starts=self.starts[: count + 1].copy(),
            features=features.astype(np.uint32),
            splits=self.splits[:, :end].copy(),
            values=self.values[:, : end + count].copy(),
        )


@njit(cache=True, nogil=True)
def _find_bins(x: Array, inputs: Array, starts: Array, edges: Array, bins: Array) -> None:
    cells, places = np.empty(256, np.float32), np.empty(256, np.int64)
    for first in range(0, len(x), 256):
        n_rows = min(256, len(x) - first)
        for feature in range(len(inputs)):
            start, span = starts[feature], starts[feature + 1] - starts[feature] + 1
            for row in range(n_rows):
                cells[row], places[row] = x[at(first + row), inputs[feature]], start
            while span > 1:  # all rows bisect in step, with no branch to mispredict
                half = span // 2
                for row in range(n_rows):
                    places[row] += half * (cells[row] > edges[at(places[row] + half - 1)])
                span -= half
            for row in range(n_rows):
                is_known = cells[row] == cells[row]
                bins[feature, at(first + row)] = is_known * (places[row] - start + 1)


@njit(cache=True, nogil=True)
def _add_trees(
    bins: Array,
    starts: Array,
    first_tree: int,
    end_tree: int,
    features: Array,
    splits: Array,
    values: Array,
    total: Array,
) -> None:
    leaves = np.empty(_BLOCK, np.uint8)
    for first in range(0, bins.shape[1], _BLOCK):
        n_rows = min(_BLOCK, bins.shape[1] - first)
        for tree in range(first_tree, end_tree):
            find_leaves(
                bins, features, splits, starts[tree], starts[tree + 1], first, leaves[:n_rows]
            )
            offset = starts[tree] + tree
            for output in range(len(values)):
                for row in range(n_rows):
                    total[output, at(first + row)] += values[output, at(offset + leaves[row])]


@njit(cache=True, nogil=True)
def _add_trees_by_row(
    bins: Array,
    starts: Array,
    first_tree: int,
    end_tree: int,
    features: Array,
    splits: Array,
    values: Array,
    total: Array,
) -> None:
    """For too few rows to fill an instruction: only the splits of a row's own leaf are tested."""
    for row in range(bins.shape[1]):
        for tree in range(first_tree, end_tree):
            start, leaf = starts[tree], 0
            for split in range(at(start), at(starts[tree + 1])):
                if splits[0, split] == leaf:
                    moves = _moves(bins[features[split], row], splits[1, split], splits[2, split])
                    leaf = np.int64(split) - start + 1 if moves else leaf
            for output in range(len(values)):
                total[output, row] += values[output, at(start + tree + leaf)]


@njit(inline="always")
def _moves(cell: int, cut: int, shift: int) -> bool:
    return bool(np.uint8(cell - shift) > cut)


@njit(cache=True, nogil=True)
def find_leaves(
    bins: Array, features: Array, splits: Array, start: int, stop: int, first: int, leaves: Array
) -> None:
    """Put every split of one tree to the rows from `first` on: more tests than a walk, but wide."""
    for row in range(len(leaves)):
        leaves[row] = 0
    for split in range(start, stop):
        leaf, cut, shift = splits[0, split], splits[1, split], splits[2, split]
        feature, step = features[split], np.uint8(split - start + 1 - leaf)
        for row in range(len(leaves)):  # arithmetic, since a masked store is far slower
            moves = _moves(bins[feature, at(first + row)], cut, shift) & (leaves[row] == leaf)
            leaves[row] += np.uint8(moves) * step
