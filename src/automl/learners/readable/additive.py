"""The additive model, by backfitting: each curve in turn is fitted to what the others leave.

Curves start on fine bins. Once they have settled, the columns that earn no place are dropped and
each curve's bins are merged into a few, and the backfitting goes on with those.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.optimize import isotonic_regression
from scipy.special import expit

from automl.core.arrays import Array
from automl.core.tasks import to_probabilities
from automl.learners.losses import SmoothLoss
from automl.learners.readable.smoothing import merge_bins, smooth, wandering_prior
from automl.runtime.additive import POINT, Additive, Bins, Curve, LevelBins, NumberBins

_MOST_FINE_SWEEPS = 30
_COARSE_SWEEPS = 5


@dataclass(frozen=True)
class Input:
    feature: int
    column: int  # the parts of a date share one
    bins: Bins  # fine ones
    direction: int = 0  # 1 or -1 if the curve may only rise or fall


class _Shape:
    """A curve while it is being fitted."""

    def __init__(self, given: Input, cells: Array, weights: Array, n_outputs: int) -> None:
        count = given.bins.count
        self.input, self.places = given, given.bins(cells)
        self.is_ordered = isinstance(given.bins, NumberBins)
        self.n_plain = count - (1 if self.is_ordered else 2)  # before those for other and missing
        self.prior = wandering_prior(count) if self.is_ordered else np.eye(count) / 4
        self.adder = sparse.csc_array(
            (weights, self.places, np.arange(len(cells) + 1)), (count, len(cells))
        )
        self.shares = self.adder.sum(axis=1) / weights.sum()
        self.values, self.precisions = np.zeros((2, count, n_outputs))
        self.groups: Array | None = None
        self.evidence = 0.0

    def proposal(self, gradients: Array, curvatures: Array) -> Array:
        self.precisions = self.adder @ curvatures
        sums = self.adder @ gradients + self.precisions * self.values
        values, self.evidence = smooth(sums, self.precisions, self.prior)
        return values

    def constrained(self, values: Array) -> Array:
        weights, direction = self.precisions.clip(1e-12), self.input.direction
        if direction:
            plain = np.s_[: self.n_plain, 0]
            fit = isotonic_regression(
                values[plain], weights=weights[plain], increasing=direction > 0
            )
            values[plain] = fit.x
        if self.groups is None:
            return values
        together = self.groups[:, None] == self.groups
        return together @ (values * weights) / (together @ weights)

    def merge(self, most: int) -> None:
        values, precisions = self.values[: self.n_plain], self.precisions[: self.n_plain]
        groups = merge_bins(values, precisions, most, in_order=self.is_ordered)
        rest = groups.max(initial=-1) + 1 + np.arange(len(self.values) - self.n_plain)
        self.groups = np.append(groups, rest)

    def curve(self) -> Curve:
        assert self.groups is not None
        bins, plain = self.input.bins, self.groups[: self.n_plain]
        if isinstance(bins, NumberBins):
            bins = NumberBins(bins.edges[np.diff(plain) > 0])
        else:
            bins = LevelBins(bins.codes, plain[bins.bins])
        values = self.values[np.unique(self.groups, return_index=True)[1]]
        return Curve(self.input.feature, bins, values, np.bincount(self.groups, self.shares))


class _Backfitting:
    def __init__(self, responses: Array, weights: Array, loss: SmoothLoss) -> None:
        self.responses, self.weights, self.loss = responses, weights, loss
        self.bias = np.average(responses, axis=0, weights=weights)
        if loss == "log_loss":
            self.bias = np.log(self.bias / (1 - self.bias if len(self.bias) == 1 else 1))
        self.scores = np.tile(self.bias, (len(responses), 1))

    def derivatives(self) -> tuple[Array, Array]:
        """The log-likelihood's gradient and curvature in each row's scores."""
        if self.loss == "log_loss":
            chances = expit(self.scores) if len(self.bias) == 1 else to_probabilities(self.scores)
            return self.responses - chances, (chances * (1 - chances)).clip(1e-6)
        residuals = self.responses - self.scores
        if self.loss == "squared":
            variance = self.weights @ residuals**2 / self.weights.sum() + 1e-8
            curvatures = np.broadcast_to(1 / variance, residuals.shape)
        else:  # reweighted least squares, with a Laplace likelihood
            scale = self.weights @ np.abs(residuals) / self.weights.sum() + 1e-4
            curvatures = 1 / (scale * np.maximum(np.abs(residuals), scale / 4))
        return residuals * curvatures, curvatures

    def sweep(self, shapes: list[_Shape], least_evidence: float = 0.0, pace: float = 1.0) -> bool:
        """Refits each curve once, and tells whether they have settled."""
        before = self.scores.copy()
        # Each class steps as if the others stood still, so full steps would overshoot.
        pace = min(pace, 0.7) if len(self.bias) > 1 else pace
        reach = 1.5 if self.loss == "log_loss" else np.inf  # where Newton's step can be trusted
        for shape in shapes:
            wanted = shape.proposal(*self.derivatives()) * (shape.evidence > least_evidence)
            step = pace * (wanted - shape.values).clip(-reach, reach)
            self.move(shape, shape.constrained(shape.values + step))
            self.level()
        movement = self.weights @ ((self.scores - before) ** 2 * self.derivatives()[1]).sum(axis=1)
        return bool(movement < 2e-5 * self.weights.sum())

    def move(self, shape: _Shape, values: Array) -> None:
        self.scores += (values - shape.values)[shape.places]
        shape.values = values

    def level(self) -> None:
        gradients, curvatures = self.derivatives()
        step = 0.7 * (self.weights @ gradients / (self.weights @ curvatures)).clip(-1, 1)
        self.bias, self.scores = self.bias + step, self.scores + step

    def keep(self, shapes: list[_Shape], wanted: list[_Shape]) -> list[_Shape]:
        for shape in (shape for shape in shapes if shape not in wanted):
            self.move(shape, np.zeros_like(shape.values))
        return wanted


def _columns_by_evidence(shapes: list[_Shape]) -> list[int]:
    evidence: dict[int, float] = {}
    for shape in shapes:
        evidence[shape.input.column] = evidence.get(shape.input.column, 0) + shape.evidence
    return sorted(evidence, key=lambda column: -evidence[column])


def fit_additive(
    x: Array,
    responses: Array,
    weights: Array,
    inputs: Sequence[Input],
    loss: SmoothLoss,
    *,
    max_bins: int = 12,
    max_columns: int = 0,
    least_evidence: float = 1.0,
) -> Additive:
    """`responses` is the standardised target, a flag of the positive class, or a flag per class.

    A column needs a log Bayes factor of `least_evidence` to get a curve.
    """
    fit = _Backfitting(responses, weights, loss)
    shapes = [_Shape(given, x[:, given.feature], weights, responses.shape[1]) for given in inputs]
    for sweep in range(_MOST_FINE_SWEEPS):
        # Short first steps share the credit among related columns, whichever comes first.
        is_settled = fit.sweep(shapes, least_evidence, pace=min(1, 0.25 * (sweep + 1)))
        if sweep >= 2:
            shapes = fit.keep(shapes, [s for s in shapes if s.evidence > least_evidence])
            if is_settled:
                break
    while 0 < max_columns < len(columns := _columns_by_evidence(shapes)):
        kept = columns[: max_columns + 2 * (len(columns) - max_columns) // 3]
        shapes = fit.keep(shapes, [shape for shape in shapes if shape.input.column in kept])
        fit.sweep(shapes)
        fit.sweep(shapes)
    for shape in shapes:
        shape.merge(max_bins)
    for _ in range(_COARSE_SWEEPS):
        if fit.sweep(shapes):
            break
    in_points = loss == "log_loss" and len(fit.bias) == 1
    return _finished([shape.curve() for shape in shapes], fit.bias, in_points)


def _finished(curves: list[Curve], bias: Array, in_points: bool) -> Additive:
    """Centres each curve, so that a bin which training never saw can take the average, 0."""
    finished = []
    for curve in curves:
        mean = curve.shares @ curve.values
        values = np.where(curve.shares[:, None] > 0, curve.values - mean, 0)
        values = np.round(values / POINT) * POINT if in_points else values
        bias = bias + mean - curve.shares @ values
        if np.abs(values).max() > 1e-9:
            finished.append(replace(curve, values=values))
    return Additive(tuple(sorted(finished, key=lambda curve: -curve.strength)), bias)
