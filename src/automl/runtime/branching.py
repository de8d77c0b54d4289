"""A tree whose nodes have any number of branches, as ID3 and C4.5 grow them."""

import numpy as np

from automl.core.arrays import Array
from automl.core.plain import plain

MISSING_CODE = -2  # how a view writes a missing category


@plain("branching_tree")
class BranchingTree:
    """Nodes lie breadth first, each with the test of the branch that leads to it.

    A row takes the branch with low < value <= high; a level's code c is the range from c - 1 to c.
    A missing value takes the branch that claims it, or else all of them, in proportion to their
    training weight. Any other value without a branch stops where it is.
    """

    coded: Array  # True for the features that are categories
    features: Array  # that each node tests; 0 at a leaf
    n_children: Array
    lows: Array
    highs: Array
    takes_missing: Array
    weights: Array  # of the training rows that reached each node
    values: Array  # nodes by outputs

    @property
    def first_children(self) -> Array:
        return 1 + np.cumsum(self.n_children) - self.n_children

    @property
    def parents(self) -> Array:
        """The root's is itself."""
        return np.append(0, np.repeat(np.arange(len(self.features)), self.n_children))

    def __call__(self, x: Array) -> Array:
        total, first_children = np.zeros((len(x), self.values.shape[1])), self.first_children
        rows, nodes, shares = np.arange(len(x)), np.zeros(len(x), int), np.ones(len(x))
        while len(rows):
            features, counts = self.features[nodes], self.n_children[nodes]
            cells = x[rows, features]
            missing = np.isnan(cells) | (self.coded[features] & (cells == MISSING_CODE))
            # Every branch open to every row, end to end.
            origins = np.repeat(np.arange(len(rows)), counts)
            children = (first_children[nodes] - np.cumsum(counts) + counts)[origins]
            children += np.arange(len(origins))
            cells, claims = cells[origins], self.takes_missing[children]
            unclaimed = np.bincount(origins, claims, len(rows))[origins] == 0
            within = (self.lows[children] < cells) & (cells <= self.highs[children])
            taken = np.where(missing[origins], claims | unclaimed, within)
            origins, children = origins[taken], children[taken]
            onward = np.bincount(origins, self.weights[children], len(rows))
            ends = onward == 0
            np.add.at(total, rows[ends], shares[ends, None] * self.values[nodes[ends]])
            shares = shares[origins] * self.weights[children] / onward[origins]
            rows, nodes = rows[origins], children
        return total
