"""One form for every library's binary trees, and compiled code that serves them all."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from automl.core.arrays import Array
from automl.core.compiling import njit
from automl.core.plain import plain

_BLOCK = 256  # rows that stay in cache while every tree passes over them
_MOST_SWEPT_NODES = 600
_LANES = 16  # rows walked in step, so that their memory reads overlap


@plain("trees")
class Trees:
    """A sum of trees. The nodes of all trees lie end to end, each before its children.

    A row goes to a node's second child if its feature exceeds the threshold. A leaf's first child
    is itself and its threshold is infinite; its second is a row of `values`.
    """

    roots: Array  # uint32
    outputs: Array  # uint32: the first output that each tree adds to
    tests: Array  # uint32: twice the feature, plus one if missing values go to the second child
    thresholds: Array  # float32
    children: Array  # uint32, two per node, counted from the tree's root
    values: Array  # float32
    bias: Array

    def __call__(self, x: Array) -> Array:
        return self.partial(x, 0, len(self.roots)) + self.bias

    @cached_property
    def _ends(self) -> Array:
        return np.append(self.roots[1:], np.uint32(len(self.tests)))

    def partial(self, x: Array, start: int, stop: int) -> Array:
        """The sum of some of the trees, without the bias."""
        total = np.zeros((len(x), len(self.bias)))
        x = np.require(x, np.float32, ["C", "W"])  # one layout, so one compilation
        nodes = (self.tests, self.thresholds, self.children, self.values)
        trees = (self.roots[start:stop], self._ends[start:stop], self.outputs[start:stop])
        _add_trees(x, *trees, *nodes, total)
        return total

    def first(self, count: int) -> "Trees":
        if count >= len(self.roots):
            return self
        end = self.roots[count]
        children = self.children[:end].copy()
        n_values = children[np.isinf(self.thresholds[:end]), 1].max() + 1
        return replace(
            self,
            roots=self.roots[:count],
            outputs=self.outputs[:count],
            tests=self.tests[:end].copy(),
            thresholds=self.thresholds[:end].copy(),
            children=children,
            values=self.values[:n_values].copy(),
        )


@njit(cache=True, nogil=True)
def _add_trees(
    x: Array,
    roots: Array,
    ends: Array,
    outputs: Array,
    tests: Array,
    thresholds: Array,
    children: Array,
    values: Array,
    total: Array,
) -> None:
    # Each feature twice, with missing as the lowest and as the highest value: no test asks again.
    block = np.empty((2 * x.shape[1], min(_BLOCK, len(x))), np.float32)
    places = np.empty(_BLOCK, np.uint32)
    for first in range(0, len(x), _BLOCK):
        n_rows = min(_BLOCK, len(x) - first)
        for feature in range(x.shape[1]):
            for row in range(n_rows):
                value = x[first + row, feature]
                block[2 * feature, row] = value if value == value else -np.inf
                block[2 * feature + 1, row] = value if value == value else np.inf
        for tree in range(len(roots)):
            root, end = np.uint64(roots[tree]), np.uint64(ends[tree])
            for row in range(n_rows):
                places[row] = 0
            if end - root < min(_MOST_SWEPT_NODES, 4 * n_rows):
                _sweep(block, n_rows, root, end, tests, thresholds, children, places)
            else:
                _walk(block, n_rows, root, tests, thresholds, children, places)
            for output in range(values.shape[1]):
                column = np.uint64(outputs[tree] + output)
                for row in range(n_rows):
                    leaf = children[root + places[row], 1]
                    total[np.uint64(first + row), column] += values[leaf, output]


@njit(inline="always")
def _sweep(
    block: Array,
    n_rows: int,
    root: Any,
    end: Any,
    tests: Array,
    thresholds: Array,
    children: Array,
    places: Array,
) -> None:
    """Put every test to every row. That is more work than walking, but it vectorises."""
    for node in range(root, end):
        if thresholds[node] < np.inf:
            test, threshold, here = tests[node], thresholds[node], np.uint32(node - root)
            to_left, to_right = children[node, 0] - here, children[node, 1] - children[node, 0]
            for row in range(n_rows):  # arithmetic, since a masked store is four times slower
                step = to_left + np.uint32(block[test, row] > threshold) * to_right
                places[row] += np.uint32(places[row] == here) * step


@njit(inline="always")
def _walk(
    block: Array,
    n_rows: int,
    root: Any,
    tests: Array,
    thresholds: Array,
    children: Array,
    places: Array,
) -> None:
    for start in range(0, n_rows, _LANES):
        moved = True
        while moved:
            moved = False
            for row in range(np.uint64(start), np.uint64(min(start + _LANES, n_rows))):
                place = places[row]
                node = root + place
                side = np.uint64(block[tests[node], row] > thresholds[node])
                places[row] = children[node, side]
                moved |= places[row] != place
