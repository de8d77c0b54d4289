"""Gradient boosting in which one tree serves every class, and which shows each tree a sample.

With several classes the splits are chosen on a few random mixtures of the classes' gradients (after
Iosipoi and Vakhrushev 2022). Each leaf's values are then Newton steps on all the training rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from automl.core.arrays import Array
from automl.learners.boosting.tree_growth import add_by_leaf, draw_rows, grow_tree, sum_by_leaf
from automl.learners.cuts import bins_of, even_cuts
from automl.learners.losses import Loss, derivatives, first_scores
from automl.runtime.binned import MOST_EDGES, MOST_LEAVES, BinnedTrees, find_leaves

_LARGEST_STEP = 3.0  # in log-odds, before the learning rate: a rare class's leaves can run away
_SWEPT_AT_ONCE = 16_384


def pair_count(n_outputs: int) -> int:
    """How many pairs of statistics each row adds to a tally."""
    return 1 if n_outputs == 1 else 2 if n_outputs < 12 else 3


@dataclass(kw_only=True)
class Booster:
    loss: Loss
    learning_rate: float = 0.1
    leaves: int = 31
    leaf_rows: float = 10  # the fewest sampled rows that a leaf may hold
    ridge: float = 1.0
    column_share: float = 0.5
    row_share: float = 1.0
    random_cuts: int = 0  # if set, only this many cuts of each column are tried at each split
    bins: int = 255
    seed: int = 0

    # As of the latest tree: each feature's gain over all splits, and the training rows' scores.
    gains: Array = field(init=False, repr=False)
    scores: Array = field(init=False, repr=False)

    def train(
        self, x: Array, targets: Array, weights: Array | None, watched: Array | None = None
    ) -> Iterator[Array]:
        """Add a tree at each step, and yield the scores of the `watched` rows."""
        random, (n_rows, n_outputs) = np.random.default_rng(self.seed), targets.shape
        self._bins = bins_of(dict(enumerate(even_cuts(x, min(MOST_EDGES, self.bins - 1)))))
        bins = np.hstack([self._bins(part) for part in (x, watched) if part is not None])
        widths = np.diff(self._bins.starts) + 2  # negated below for a column with missing values
        widths[bins[:, :n_rows].min(axis=1) == 0] *= -1
        useful = np.flatnonzero(widths != 2) if (widths != 2).any() else np.zeros(1, np.int64)
        n_columns = max(1, round(self.column_share * len(useful)))

        self._bias = first_scores(self.loss, targets, weights)
        self._trees: list[tuple[Array, Array, Array]] = []
        self.gains = np.zeros(x.shape[1])
        targets = np.ascontiguousarray(targets.T, np.float32)
        weights = None if weights is None else (weights / weights.mean()).astype(np.float32)
        scores = np.repeat(self._bias.astype(np.float32)[:, None], bins.shape[1], axis=1)

        n_pairs = pair_count(n_outputs)
        most_leaves = int(np.clip(self.leaves, 2, MOST_LEAVES))
        n_places = np.sort(np.where(widths < 0, -2 * widths, widths))[-n_columns:].sum()
        tallies = np.empty((most_leaves, 2 * n_pairs, n_places), np.int32)
        pairs, sizes = np.empty((n_pairs, n_rows), np.int64), np.empty(n_rows, np.float32)
        rows, spare_rows = np.empty((2, n_rows), np.uint32)
        leaves = np.empty(bins.shape[1], np.uint8)
        while True:
            gradients, hessians = derivatives(self.loss, scores[:, :n_rows], targets, weights)
            sketch = _sketch(gradients, hessians, 2 * n_pairs - 1, random)
            row_seed, cut_seed = random.integers(2**31, size=2).tolist()
            n_drawn, per_hessian, per_gradient = draw_rows(
                *sketch, float(self.row_share), row_seed, sizes, rows, pairs
            )
            columns = np.sort(random.permutation(useful)[:n_columns])
            features, gains = np.empty(most_leaves, np.uint32), np.empty(most_leaves)
            splits = np.empty((3, most_leaves), np.uint8)
            ridge = float(self.ridge * per_hessian)
            limits = (float(self.leaf_rows), ridge, self.random_cuts, cut_seed)
            room = (spare_rows, tallies, features, splits, gains)
            count = grow_tree(bins, widths, columns, rows[:n_drawn], pairs, *limits, *room)
            for first in range(0, len(leaves), _SWEPT_AT_ONCE):
                block = leaves[first : first + _SWEPT_AT_ONCE]
                find_leaves(bins, features, splits, 0, count, first, block)
            values = self._steps(leaves, gradients, hessians, count + 1)
            add_by_leaf(leaves, values.astype(np.float32), scores)
            self._trees.append((features[:count], splits[:, :count], values))
            unit = per_hessian / per_gradient**2
            np.add.at(self.gains, features[:count], gains[:count] * unit)
            self.scores = scores[:, :n_rows].T
            yield scores[:, n_rows:].T

    def _steps(self, leaves: Array, gradients: Array, hessians: Array, n_leaves: int) -> Array:
        """Outputs by leaves."""
        sums = np.zeros((2, len(gradients), n_leaves))
        sum_by_leaf(leaves, gradients, hessians, sums)
        steps = sums[0] / (sums[1] + (self.ridge + 1e-6))
        if self.loss not in ("squared", "absolute"):
            steps = np.minimum(np.maximum(steps, -_LARGEST_STEP), _LARGEST_STEP)
        return (-self.learning_rate * steps).astype(np.float16)

    def trees(self) -> BinnedTrees:
        starts = np.cumsum([0, *(len(features) for features, _, _ in self._trees)])
        parts = zip(*self._trees, strict=True)
        features, splits, values = (np.ascontiguousarray(np.hstack(part)) for part in parts)
        return BinnedTrees(self._bins, starts, features, splits, values, self._bias)


def _sketch(
    gradients: Array, hessians: Array, n_directions: int, random: np.random.Generator
) -> tuple[Array, Array]:
    """A few gradients and one hessian for each row, by which to choose splits."""
    if len(gradients) == 1:
        return gradients, hessians[0]
    mixing = np.eye(n_directions, len(gradients))
    if len(gradients) > n_directions:
        mixing = random.standard_normal((n_directions, len(gradients)))
    # A rare class has little curvature, so the same gradient promises it a greater gain.
    mixing /= (min(2000, hessians.shape[1]) * hessians.mean(axis=1) + 1) ** 0.25
    return mixing.astype(np.float32) @ gradients, hessians.mean(axis=0)
