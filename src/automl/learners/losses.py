"""The losses that our own learners descend, and by which all models are compared."""

from typing import Literal

import numpy as np

from automl.core.arrays import Array
from automl.runtime.forms import silu_gate

SmoothLoss = Literal["log_loss", "squared", "absolute"]  # of scores on the link scale
# For poisson and tweedie, the target is over its mean, and scores are its logarithm.
Loss = Literal[SmoothLoss, "poisson", "tweedie"]
TWEEDIE_POWER = 1.5
_WORST_LOG_LOSS = -np.log(1e-15)


def row_losses(loss: Loss, scores: Array, y: Array) -> Array:
    """`scores` has a column per output, and `y` holds classes or numbers."""
    if loss == "log_loss":
        if scores.shape[1] == 1:
            against = np.where(y == 1, -scores[:, 0], scores[:, 0])
            losses = np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against)))
        else:
            logs = np.ascontiguousarray(scores.T)  # NumPy is slow to reduce short rows
            logs = logs - logs.max(axis=0)
            losses = np.log(np.exp(logs).sum(axis=0)) - logs[y, np.arange(len(y))]
        return np.minimum(losses, _WORST_LOG_LOSS, dtype=np.float64)
    if loss == "poisson":
        return np.exp(scores[:, 0]) - y * scores[:, 0]
    if loss == "tweedie":
        damping, power = np.exp((1 - TWEEDIE_POWER) * scores[:, 0]), TWEEDIE_POWER
        return damping * (y / (power - 1) + np.exp(scores[:, 0]) / (2 - power))
    errors = np.abs(scores[:, 0] - y)
    return errors if loss == "absolute" else errors**2


def first_scores(loss: Loss, targets: Array, weights: Array | None) -> Array:
    """A good constant, from targets with a column per output."""
    if loss == "absolute":
        median = np.quantile(targets[:, 0], [0.5], weights=weights, method="inverted_cdf")
        return median.astype(float)
    means = np.average(targets, axis=0, weights=weights).astype(float)
    if loss == "squared":
        return means
    is_binary = loss == "log_loss" and len(means) == 1
    return np.log(means + 1e-6) - (np.log(1 - means + 1e-6) if is_binary else 0)


def derivatives(
    loss: Loss, scores: Array, targets: Array, weights: Array | None = None
) -> tuple[Array, Array]:
    """Gradients and hessians, by the scores. Scores and targets have a row per output here."""
    if loss == "log_loss":
        if len(scores) == 1:
            chances = silu_gate(scores)
        else:
            chances = scores - scores.max(axis=0)
            np.exp(np.maximum(chances, -30, out=chances), out=chances)
            chances /= chances.sum(axis=0)
        gradients, hessians = chances - targets, chances * chances
        np.subtract(chances, hessians, out=hessians)
    elif loss == "squared":
        gradients, hessians = scores - targets, np.ones(scores.shape, np.float32)
    elif loss == "absolute":  # it has no curvature, so reweighted least squares stands in
        errors = scores - targets
        sizes = np.abs(errors)
        hessians = 1 / np.maximum(sizes, 0.2 * sizes.mean() + 1e-6)
        gradients = errors * hessians
    else:
        power = TWEEDIE_POWER if loss == "tweedie" else 1
        means = np.exp(scores.clip(-20, 20))
        damping = means ** (1 - power)
        gradients = (means - targets) * damping
        hessians = np.maximum(means, (means + targets) / 2) * damping
    return (gradients, hessians) if weights is None else (gradients * weights, hessians * weights)
