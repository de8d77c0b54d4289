"""One form for every library's binary trees, and a compiled walk that serves them all."""

from dataclasses import replace

import numpy as np
from numba import njit

from automl.core.arrays import Array
from automl.core.plain import plain

_BLOCK = 128  # rows that stay in cache while every tree passes over them
_LANES = 16  # rows walked in step, so that their memory reads overlap


@plain("trees")
class Trees:
    """A sum of trees. The nodes of all trees lie end to end, each tree's root first.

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

    def partial(self, x: Array, start: int, stop: int) -> Array:
        """The sum of some of the trees, without the bias."""
        total = np.zeros((len(x), len(self.bias)))
        x = np.require(x, np.float32, ["C", "W"])  # one layout, so one compilation
        nodes = (self.tests, self.thresholds, self.children, self.values)
        _add_trees(x, self.roots[start:stop], self.outputs[start:stop], *nodes, total)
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
    outputs: Array,
    tests: Array,
    thresholds: Array,
    children: Array,
    values: Array,
    total: Array,
) -> None:
    # Each feature twice, with missing as the lowest and as the highest value: the walk never asks.
    block = np.empty((min(_BLOCK, len(x)), 2 * x.shape[1]), np.float32)
    nodes = np.empty(_LANES, np.uint64)
    for first in range(0, len(x), _BLOCK):
        n_rows = min(_BLOCK, len(x) - first)
        for row in range(n_rows):
            for feature in range(x.shape[1]):
                value = x[first + row, feature]
                block[row, 2 * feature] = value if value == value else -np.inf
                block[row, 2 * feature + 1] = value if value == value else np.inf
        for tree in range(len(roots)):
            root = np.uint64(roots[tree])
            for start in range(0, n_rows, _LANES):
                n_lanes = min(_LANES, n_rows - start)
                for lane in range(n_lanes):
                    nodes[lane] = root
                moved = np.uint64(1)
                while moved:
                    moved = np.uint64(0)
                    for lane in range(n_lanes):
                        node = nodes[lane]
                        side = block[np.uint64(start + lane), tests[node]] > thresholds[node]
                        nodes[lane] = root + children[node, np.uint64(side)]
                        moved |= nodes[lane] ^ node
                for lane in range(n_lanes):
                    leaf, row = children[nodes[lane], 1], first + start + lane
                    for output in range(values.shape[1]):
                        total[row, outputs[tree] + output] += values[leaf, output]
