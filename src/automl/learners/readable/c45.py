"""C4.5 (Quinlan 1993), with the 1996 release's charge for choosing a threshold."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from automl.core.arrays import Array
from automl.learners.readable.information import NEGLIGIBLE, Contingency, Node, bits

_MOST_DEPTH = 100
_LEAST_FRACTION = 1e-3  # of a row; without a floor, rows with many blanks would multiply endlessly
_PRUNING_LEEWAY = 0.1  # errors that a smaller tree may add, as in Quinlan's program


class Cases(NamedTuple):
    rows: Array
    weights: Array  # fractions of a row, below a test that it could not answer


class Candidates(NamedTuple):
    """The best test of each feature. The gain is -inf where none is allowed."""

    gains: Array
    split_information: Array
    midpoints: Array


def pessimistic_errors(weight: float, errors: float, confidence: float) -> float:
    """The errors to expect of a leaf, at the upper confidence limit of its binomial rate.

    >>> round(pessimistic_errors(6, 0, 0.25), 3)
    1.238
    """
    return float(weight * betaincinv(errors + 1, weight - errors, 1 - confidence))


@dataclass
class C45:
    x: Array  # NaN where missing
    y: Array
    weights: Array
    coded: Array  # True for the features that are categories
    least_rows: float = 2  # that at least two branches of a test must get
    confidence: float = 0.25  # lower prunes harder

    @cached_property
    def n_classes(self) -> int:
        return int(self.y.max()) + 1

    @property
    def cases(self) -> Cases:
        return Cases(np.arange(len(self.y)), self.weights)

    def fit(self) -> Node:
        return self.prune(self.grow(self.cases), self.cases)[0]

    def grow(self, cases: Cases, depth: int = 0) -> Node:
        leaf = self._leaf(cases)
        if leaf.errors < NEGLIGIBLE or leaf.counts.sum() < 2 * self.least_rows:
            return leaf
        tests = self.tests(cases)
        useful = tests.gains > NEGLIGIBLE
        if depth == _MOST_DEPTH or not useful.any():
            return leaf
        # A lopsided test has a high ratio for little gain, so the gain must be at least average.
        typical = useful & ~self._many_valued if (useful & ~self._many_valued).any() else useful
        useful &= tests.gains >= tests.gains[typical].mean() - NEGLIGIBLE
        ratios = np.where(useful, tests.gains, -1) / tests.split_information.clip(NEGLIGIBLE)
        node = Node(leaf.counts, int(ratios.argmax()))
        if not self.coded[node.feature]:
            # The threshold is a value that occurs in the data: the last one up to the midpoint.
            values = self._sorted[:, node.feature]
            last = np.searchsorted(values, tests.midpoints[node.feature], "right") - 1
            node.edges = values[[last]]
        node.children = {key: self.grow(part, depth + 1) for key, part in self._parts(node, cases)}
        return node

    def tests(self, cases: Cases) -> Candidates:
        x, y = self.x[cases.rows], self.y[cases.rows]
        weights, total = np.where(np.isnan(x), 0, cases.weights[:, None]), cases.weights.sum()
        found = np.zeros((3, x.shape[1]))
        measures = (self.coded, self._level_tests), (~self.coded, self._threshold_tests)
        for kind, measure in measures:
            if kind.any():
                found[:, kind] = measure(x[:, kind], y, weights[:, kind])
        information, branch_bits, midpoints = found
        # Rows that lack the value gain nothing, and count as one more branch of the split.
        split = bits(total) - branch_bits - bits(total - weights.sum(axis=0))
        return Candidates(information / total, split / total, midpoints)

    def prune(self, node: Node, cases: Cases) -> tuple[Node, float]:
        """The best of the subtree, a leaf and its largest branch, with the errors to expect."""
        leaf = self._leaf(cases)
        as_leaf = self._expected_errors(leaf, cases)
        pruned = {
            key: self.prune(node.children.get(key, leaf), part)
            for key, part in self._parts(node, cases)
        }
        if not pruned:
            return leaf, as_leaf
        children = {key: child for key, (child, _) in pruned.items()}
        as_tree = sum(errors for _, errors in pruned.values())
        largest = max(children.values(), key=lambda child: child.counts.sum())
        as_branch = self._expected_errors(largest, cases)
        if as_leaf <= min(as_tree, as_branch) + _PRUNING_LEEWAY:
            return leaf, as_leaf
        if as_branch <= as_tree + _PRUNING_LEEWAY:
            return self.prune(largest, cases)
        return replace(node, counts=leaf.counts, children=children), as_tree

    def _expected_errors(self, node: Node, cases: Cases) -> float:
        leaf = self._leaf(cases)
        if parts := list(self._parts(node, cases)):
            return sum(self._expected_errors(node.children.get(k, leaf), part) for k, part in parts)
        return pessimistic_errors(leaf.counts.sum(), leaf.errors, self.confidence)

    def _leaf(self, cases: Cases) -> Node:
        return Node(np.bincount(self.y[cases.rows], cases.weights, self.n_classes))

    def _parts(self, node: Node, cases: Cases) -> Iterator[tuple[int, Cases]]:
        """Each branch's cases. One that lacks the value goes down all of them, in fractions."""
        if node.feature < 0:
            return
        cells = self.x[cases.rows, node.feature]
        missing = np.isnan(cells)
        keys = cells if node.edges is None else np.where(missing, np.nan, cells > node.edges[0])
        known_weight = cases.weights[~missing].sum()
        for key in np.unique(keys[~missing]):
            own = keys == key
            weights = cases.weights * np.where(own, 1, cases.weights[own].sum() / known_weight)
            kept = own | (missing & (weights > _LEAST_FRACTION))
            yield int(key), Cases(cases.rows[kept], weights[kept])

    def _level_tests(self, x: Array, y: Array, weights: Array) -> tuple[Array, Array, Array]:
        table = Contingency(np.nan_to_num(x).astype(int), y, weights, self.n_classes)
        allowed = table.per_attribute(table.sizes >= self.least_rows - NEGLIGIBLE) >= 2
        information = np.where(allowed, table.information(), -np.inf)
        return information, table.per_attribute(bits(table.sizes)), np.zeros(len(allowed))

    def _threshold_tests(self, x: Array, y: Array, weights: Array) -> tuple[Array, Array, Array]:
        """Every threshold of every feature at once, at a cost that the classes do not multiply."""
        if len(y) < 2:
            return np.full(x.shape[1], -np.inf), x[0] * 0, x[0]
        each, order = np.arange(x.shape[1]), np.argsort(x, axis=0)
        totals = np.eye(self.n_classes)[y].T @ weights
        x, y, weights = x[order, each], y.astype(np.int16)[order], weights[order, each]
        # A row that crosses the threshold changes only its own class's weight on either side.
        by_class, passed = np.argsort(y, axis=0, kind="stable"), np.empty(x.shape)
        passed[by_class, each] = np.cumsum(weights[by_class, each], axis=0)
        passed -= (np.cumsum(totals, axis=0) - totals)[y, each]
        ahead = totals[y, each] - passed
        changes = bits(passed) - bits(passed - weights) + bits(ahead) - bits(ahead + weights)
        known, below = totals.sum(axis=0), np.cumsum(weights, axis=0)[:-1]
        branch_bits = bits(below) + bits(known - below)
        information = bits(known) - branch_bits + np.cumsum(changes, axis=0)[:-1]
        least = np.maximum(np.minimum(0.1 * known / self.n_classes, 25), self.least_rows)
        allowed = (x[:-1] < x[1:]) & (np.minimum(below, known - below) >= least - NEGLIGIBLE)
        information[~allowed] = -np.inf
        best = information.argmax(axis=0)
        low, high = x[best, each], x[best + 1, each]
        return (
            information[best, each] - np.log2(allowed.sum(axis=0).clip(1)),
            branch_bits[best, each],
            np.minimum(low / 2 + high / 2, np.nextafter(high, low)),
        )

    @cached_property
    def _sorted(self) -> Array:
        return np.sort(self.x, axis=0)

    @cached_property
    def _many_valued(self) -> Array:
        """Categories so fine that their gains would distort the average."""
        n_values = 1 + (self._sorted[:-1] < self._sorted[1:]).sum(axis=0)
        return self.coded & (n_values >= 0.3 * len(self.y))
