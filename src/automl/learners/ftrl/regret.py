"""The theory behind FTRL, on linear losses, where every player has a closed form.

In round t a player picks a point w of the ball of radius R, and then pays g_t · w. Each function
takes all the rounds' g as a matrix, and gives the point played in each round.
"""

import numpy as np

from automl.core.arrays import Array


def leaders(gradients: Array, radius: float, sigma: float = 0.0) -> Array:
    """What minimises the first t losses plus σ‖w‖²/2, for t from 0 to T.

    >>> leaders(np.array([[0.5], [-1.0]]), radius=1).ravel() + 0
    array([ 0., -1.,  1.])
    """
    sums = np.cumsum(np.vstack([np.zeros(gradients.shape[1]), gradients]), axis=0)
    scales = np.maximum(sigma, np.linalg.norm(sums, axis=1, keepdims=True) / radius)
    return -sums / np.where(scales > 0, scales, 1)


def follow_the_leader(gradients: Array, radius: float) -> Array:
    """Plays what did best on the past."""
    return leaders(gradients, radius)[:-1]


def be_the_leader(gradients: Array, radius: float) -> Array:
    """Plays what does best on the past and the present, which no real player can know."""
    return leaders(gradients, radius)[1:]


def follow_the_regularised_leader(gradients: Array, radius: float, largest: float) -> Array:
    """Adds the penalty that suits T rounds of gradients no longer than `largest`."""
    return leaders(gradients, radius, sigma=largest * np.sqrt(2 * len(gradients)) / radius)[:-1]


def losses(gradients: Array, plays: Array) -> Array:
    return (gradients * plays).sum(axis=1)


def regret(gradients: Array, plays: Array, radius: float) -> Array:
    """After each round, the loss so far less that of the best fixed point in hindsight."""
    best = -radius * np.linalg.norm(np.cumsum(gradients, axis=0), axis=1)
    return np.cumsum(losses(gradients, plays)) - best


def regret_bound(n_rounds: int, radius: float, largest: float) -> float:
    """GR√(2T), which `follow_the_regularised_leader` never exceeds."""
    return largest * radius * (2 * n_rounds) ** 0.5


def alternating(n_rounds: int) -> Array:
    """The losses on which the leader changes sides in every round, and is always wrong.

    >>> alternating(5).ravel()
    array([ 0.5, -1. ,  1. , -1. ,  1. ])
    """
    return np.append(0.5, (-1.0) ** np.arange(1, n_rounds))[:, None]
