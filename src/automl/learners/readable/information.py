"""What ID3 and C4.5 share: information gain, and the tree that they grow."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import chdtrc

from automl.core.arrays import Array
from automl.runtime.branching import MISSING_CODE, BranchingTree

NEGLIGIBLE = 1e-9


@dataclass
class Node:
    counts: Array  # the weight of each class
    feature: int = -1  # -1 at a leaf
    edges: Array | None = None  # the tops of a number's bins; None for a category
    children: dict[int, "Node"] = field(default_factory=dict)  # by bin, code or MISSING_CODE

    @property
    def errors(self) -> float:
        """The weight that it would misclassify as a leaf."""
        return float(self.counts.sum() - self.counts.max())


def bits(weights: Array) -> Array:
    """w log₂ w. A set's entropy times its weight is bits(total) - Σ bits(class's weight)."""
    return weights * np.log2(np.maximum(weights, 1e-300))


class Contingency:
    """The weight of each class under each value of several attributes."""

    def __init__(self, keys: Array, y: Array, weights: Array, n_classes: int) -> None:
        """`keys` are whole numbers, rows by attributes; `weights` is that shape or one column."""
        self.n_attributes = keys.shape[1]
        found, places = np.unique(
            keys * self.n_attributes + np.arange(self.n_attributes), return_inverse=True
        )
        cells = (places * n_classes + y[:, None]).ravel()
        weights = np.broadcast_to(weights, keys.shape).ravel()
        self.table = np.bincount(cells, weights, len(found) * n_classes).reshape(-1, n_classes)
        self.attributes = found % self.n_attributes  # of each row of the table
        self.sizes = self.table.sum(axis=1)
        self.totals = np.zeros((self.n_attributes, n_classes))
        np.add.at(self.totals, self.attributes, self.table)

    def per_attribute(self, per_value: Array) -> Array:
        return np.bincount(self.attributes, per_value, self.n_attributes)

    def information(self) -> Array:
        """Each attribute's gain in bits, times the weight of the rows."""
        before = bits(self.totals.sum(axis=1)) - bits(self.totals).sum(axis=1)
        return before - self.per_attribute(bits(self.sizes) - bits(self.table).sum(axis=1))

    def irrelevance(self) -> Array:
        """The p-value of a chi-square test that each attribute is independent of the class."""
        shares = self.totals / self.totals.sum(axis=1, keepdims=True)
        expected = self.sizes[:, None] * shares[self.attributes]
        squares = ((self.table - expected) ** 2 / expected.clip(1e-300)).sum(axis=1)
        freedom = (self.per_attribute(self.sizes > 0) - 1) * ((shares > 0).sum(axis=1) - 1)
        return chdtrc(freedom.clip(1), self.per_attribute(squares))


def flatten_tree(root: Node, coded: Array) -> BranchingTree:
    """Each node's class shares count one more row, spread as in its parent, so none is certain."""
    nodes, values = [root], [root.counts / root.counts.sum()]
    ranges, takes_missing = [(-np.inf, np.inf)], [False]
    for place, node in enumerate(nodes):  # which grows as we go
        bounds = None if node.edges is None else [-np.inf, *node.edges, np.inf]
        for key in sorted(node.children, key=lambda key: (key == MISSING_CODE, key)):
            child = node.children[key]
            nodes.append(child)
            values.append((child.counts + values[place]) / (child.counts.sum() + 1))
            takes_missing.append(key == MISSING_CODE)
            if key == MISSING_CODE:
                ranges.append((np.inf, np.inf))
            else:
                ranges.append((key - 1, key) if bounds is None else (bounds[key], bounds[key + 1]))
    lows, highs = np.array(ranges).T
    return BranchingTree(
        coded=coded,
        features=np.array([max(node.feature, 0) for node in nodes]),
        n_children=np.array([len(node.children) for node in nodes]),
        lows=lows.copy(),
        highs=highs.copy(),
        takes_missing=np.array(takes_missing),
        weights=np.array([node.counts.sum() for node in nodes]),
        values=np.array(values),
    )
