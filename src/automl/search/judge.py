"""Scores out-of-fold predictions, in the run's metric and in the smooth loss behind it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from automl.core.arrays import Array
from automl.core.metrics import Metric, Predictions
from automl.core.sampling import one_in
from automl.learners.link_regression import fit_weights
from automl.learners.losses import row_losses
from automl.search.problem import Problem

_MOST_CELLS = 150_000  # rows times classes, which is plenty for fitting a few weights


@dataclass(frozen=True)
class Judge:
    """For one set of the table's rows. Every `scores` argument has a row for each of them."""

    problem: Problem
    metric: Metric
    rows: Array

    def on(self, positions: Array) -> "Judge":
        return Judge(self.problem, self.metric, self.rows[positions])

    @cached_property
    def loss_weights(self) -> Array:
        return self.problem.weights_of(self.rows)

    def predictions(self, scores: Array, tilt: Array | None = None) -> Predictions:
        dataset = self.problem.dataset
        weights = np.ones(len(self.rows)) if dataset.weights is None else dataset.weights[self.rows]
        values = self.problem.link.predictions(scores)
        return Predictions(dataset.y[self.rows], values, weights, tilt, len(dataset.schema.columns))

    def score(self, scores: Array, tilt: Array | None = None) -> float:
        return self.metric.score(self.predictions(scores, tilt))

    def best_score(self, scores: Array) -> float:
        return self.score(scores, self.best_tilt(scores))

    def best_tilt(self, scores: Array) -> Array | None:
        """The decision rule that suits the metric: a threshold, or a lift for the rarer classes."""
        if not self.metric.needs_threshold:
            return None
        plain = self.predictions(scores)
        if scores.shape[1] == 1:
            # Thresholds between the two classes' typical scores, the middle ones first to win ties.
            levels = np.array(sorted(np.linspace(0.02, 0.98, 25), key=lambda q: abs(q - 0.5)))
            low = np.quantile(scores[plain.truth == 0], 0.2) if (plain.truth == 0).any() else -1
            high = np.quantile(scores[plain.truth == 1], 0.8) if plain.truth.any() else 1
            cuts = [*(low + levels * (high - low)), scores.min() - 1]
            tilts = [np.array([np.exp(np.clip(cut, -30, 30)), 1]) for cut in cuts]
        else:
            shares = plain.values.mean(axis=0)
            tilts = [shares**-power for power in (0, 0.25, 0.5, 0.75, 1)]
        tilted = (Predictions(plain.truth, plain.values, plain.weights, tilt) for tilt in tilts)
        return tilts[int(np.argmax([self.metric.score(each) for each in tilted]))]

    def row_losses(self, scores: Array) -> Array:
        """Weighted, so that their mean is the smooth loss."""
        losses = row_losses(self.problem.loss, scores, self.problem.y[self.rows])
        return losses * self.loss_weights / self.loss_weights.mean()

    def fit_weights(self, members: list[Array], *, calibrate: bool) -> tuple[Array, Array]:
        """The non-negative weights and the bias that give these scores the least smooth loss."""
        kept = one_in(1 + members[0].size // _MOST_CELLS, len(self.rows))
        rows, stacked = self.rows[kept], np.stack([scores[kept] for scores in members])
        problem = self.problem
        prior = problem.constant_scores(self.rows) if calibrate else None
        return fit_weights(problem.loss, stacked, problem.y[rows], problem.weights_of(rows), prior)
