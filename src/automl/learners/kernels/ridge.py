"""Kernel ridge, exact or by Nyström's approximation, which scikit-learn has only in two parts."""

from dataclasses import replace

import numpy as np
from scipy import linalg

from automl.core.arrays import Array
from automl.runtime.forms import Kernel, KernelMachine
from automl.runtime.steps import Affine


def with_landmarks(kernel: Kernel, count: int, seed: int) -> Kernel:
    rows = np.random.default_rng(seed).permutation(len(kernel.support))[:count]
    return replace(kernel, support=kernel.support[rows])


def kernel_ridge(
    kernel: Kernel, x: Array, responses: Array, weights: Array | None, alpha: float
) -> KernelMachine:
    """Exact if the kernel's support is `x` itself, and otherwise Nyström's approximation."""
    weights = np.ones(len(x)) if weights is None else weights
    mean = np.average(responses, axis=0, weights=weights)
    gram = kernel(kernel.support)
    if kernel.support is x:
        gram[np.diag_indices_from(gram)] += alpha / weights
        system, right = gram, (responses - mean).astype(gram.dtype)
    else:
        system, right = alpha * gram.astype(np.float64), 0
        for start in range(0, len(x), 2048):
            rows = slice(start, start + 2048)
            roots = np.sqrt(weights[rows])[:, None]
            block = kernel(x[rows]) * roots
            system += block.T @ block
            right = right + block.T @ ((responses[rows] - mean) * roots)
        system[np.diag_indices_from(system)] += 1e-9 * system.diagonal().mean()
    try:
        dual = linalg.cho_solve(linalg.cho_factor(system, check_finite=False), right)
    except linalg.LinAlgError:  # rounding can leave a nearly singular system indefinite
        dual = np.linalg.solve(system.astype(np.float64), right)
    return KernelMachine(kernel, Affine(dual, mean))
