"""Non-negative weights for scores on the link scale. It both blends and calibrates."""

import numpy as np
from scipy import linalg, optimize

from automl.core.arrays import Array
from automl.core.tasks import to_probabilities
from automl.learners.losses import SmoothLoss, row_losses

_PULL_TO_EQUAL = 20.0  # a Gaussian prior's precision, against the log-likelihood of all rows
_PULL_TO_SUM_OF_ONE = 0.5  # keeps the weights finite when the classes separate perfectly


def fit_weights(
    loss: SmoothLoss, members: Array, y: Array, row_weights: Array, prior: Array | None
) -> tuple[Array, Array]:
    """Weights and a bias for `members`, which is members by rows by outputs; by Newton's method.

    With several classes the bias is a multiple of `prior`, the classes' overall scores. With no
    `prior` the result is a plain weighted mean: no bias, and weights that add up to one.
    """
    n_members = len(members)
    direction = np.zeros(members.shape[2])
    if prior is not None:
        direction = prior if len(prior) > 1 else np.ones(1)
    # The bias may have either sign, so it enters as two opposite members.
    ends = np.broadcast_to(np.stack([direction, -direction])[:, None], (2, *members.shape[1:]))
    design = np.concatenate([members, ends], dtype=np.float64)
    flat = design.reshape(len(design), -1)

    is_member = np.arange(len(design)) < n_members
    together = np.outer(is_member, is_member)
    pull = _PULL_TO_EQUAL * (1 + min(3, 2000 / len(y)))  # few rows have also chosen the members
    penalty = pull * (np.diag(is_member) - together / n_members)
    penalty += _PULL_TO_SUM_OF_ONE * together + 1e-3 * np.diag(~is_member)
    penalty += (prior is None) * 1e4 * len(y) * together
    start = is_member / n_members

    def scores_of(weights: Array) -> Array:
        return (weights @ flat).reshape(members.shape[1:])

    if loss != "log_loss":  # in units of the noise, so that the prior means the same on any table
        noise = min(np.average(row_losses(loss, m, y), weights=row_weights) for m in members)
        row_weights = row_weights / max(noise * (2 if loss == "squared" else 1), 1e-10)

    def objective(weights: Array) -> float:
        offset = weights - start
        fit = row_losses(loss, scores_of(weights), y) @ row_weights
        return float(fit + offset @ penalty @ offset / 2)

    weights, value = start, objective(start)
    for _ in range(30):
        gradient, curvature = _newton_terms(loss, design, scores_of(weights), y, row_weights)
        gradient += penalty @ (weights - start)
        curvature += penalty + 1e-10 * np.diag(curvature.diagonal())
        root = linalg.cholesky(curvature)
        goal = root @ weights - linalg.solve_triangular(root, gradient, trans="T")
        step = optimize.nnls(root, goal, maxiter=100 * len(goal))[0] - weights
        while (new_value := objective(weights + step)) > value and np.abs(step).max() > 1e-6:
            step /= 2
        weights, gain, value = weights + step, value - new_value, new_value
        if loss == "squared" or gain < 0.05:
            break
    if prior is None:
        return weights[:n_members] / weights[:n_members].sum(), direction
    return weights[:n_members], (weights[-2] - weights[-1]) * direction


def _newton_terms(
    loss: SmoothLoss, design: Array, scores: Array, y: Array, row_weights: Array
) -> tuple[Array, Array]:
    if loss != "log_loss":
        errors = scores - y[:, None]
        # Reweighted least squares stands in for the absolute loss, which has no curvature.
        floor = 0.05 * np.abs(errors).mean() + 1e-12
        hessians = np.full_like(errors, 2) if loss == "squared" else 1 / np.abs(errors).clip(floor)
        gradients = errors * hessians
    elif scores.shape[1] == 1:
        chances = to_probabilities(scores)[:, 1:]
        gradients, hessians = chances - y[:, None], chances * (1 - chances)
    else:
        # Softmax's Hessian is the covariance of the members' scores under its probabilities.
        hessians = chances = to_probabilities(scores)
        gradients = chances - np.eye(scores.shape[1])[y]
        design = design - np.einsum("mnk,nk->mn", design, chances)[:, :, None]
    flat = design.reshape(len(design), -1)
    scaled = flat * np.sqrt(hessians * row_weights[:, None]).ravel()
    return flat @ (gradients * row_weights[:, None]).ravel(), scaled @ scaled.T
