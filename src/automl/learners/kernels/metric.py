"""Fitting a kernel to the data on a sample: its metric, and how much of the target is noise.

The metric stretches the directions in which the fitted function is steep, as in recursive feature
machines (Radhakrishnan et al. 2024).
"""

import numpy as np
from scipy import linalg

from automl.core.arrays import Array
from automl.learners.kernels.ridge import kernel_ridge
from automl.runtime.forms import Kernel

_ALPHAS = np.geomspace(1e-3, 30, 19)


def quietest_alpha(kernel: Kernel, responses: Array) -> float:
    """The ridge with the least leave-one-out error on the kernel's support."""
    strengths, axes = linalg.eigh(kernel(kernel.support), driver="evd", check_finite=False)
    along, squares = axes.T @ (responses - responses.mean(axis=0)), axes**2
    inverses = (1 / (strengths.clip(0) + alpha)[:, None] for alpha in _ALPHAS)
    errors = [np.mean((axes @ (along * each) / (squares @ each)) ** 2) for each in inverses]
    return float(_ALPHAS[np.argmin(errors)])


def steepness(kernel: Kernel, responses: Array, alpha: float) -> Array:
    """The mean outer product of the slopes of a kernel ridge, at its own support."""
    x = kernel.support
    dual = kernel_ridge(kernel, x, responses, None, alpha).head.weights
    pulls = kernel(x)
    if kernel.name == "laplace":  # the slope is over the distance, which the similarity gives back
        distances = -np.log(pulls.clip(1e-30))
        pulls = np.where(distances > 1e-3, pulls / distances.clip(1e-3), 0)
    slopes = (x * (pulls @ own)[:, None] - pulls @ (own[:, None] * x) for own in dual.T)
    return np.array([each.T @ each for each in slopes], np.float64).sum(axis=0)


def root_of(matrix: Array, power: float) -> Array:
    """The map whose Euclidean distances are those of `matrix` to this power."""
    strengths, axes = np.linalg.eigh(matrix)
    shares = strengths.clip(0) / max(strengths.max(), 1e-30)
    return axes * (shares + 1e-6) ** (power / 2)
