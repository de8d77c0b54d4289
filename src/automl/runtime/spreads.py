"""The predictive standard deviations of Bayesian models, noise included."""

from functools import cached_property

import numpy as np

from automl.core.arrays import Array
from automl.core.plain import plain
from automl.runtime.batches import in_batches
from automl.runtime.forms import Kernel
from automl.runtime.steps import Affine


@plain("linear_spread")
class LinearSpread:
    doubts: Affine  # the score's independent errors, one for each direction of the coefficients
    noise_variance: float

    def __call__(self, x: Array) -> Array:
        return np.sqrt(self.noise_variance + (self.doubts(x) ** 2).sum(axis=1, keepdims=True))


@plain("kernel_spread")
class KernelSpread:
    """That of a Gaussian process which has seen the kernel's support."""

    kernel: Kernel  # with a similarity of 1 between a row and itself
    signal_variance: float
    noise_variance: float

    @cached_property
    def _whitening(self) -> Array:
        """Worked out on first use: stored, it would be a square of the training rows."""
        gram = self.kernel(self.kernel.support).astype(np.float64)
        gram[np.diag_indices_from(gram)] += self.noise_variance / self.signal_variance
        return np.linalg.inv(np.linalg.cholesky(gram)).T

    def __call__(self, x: Array) -> Array:
        return in_batches(self._spreads, x, len(self.kernel.support))

    def _spreads(self, x: Array) -> Array:
        known = ((self.kernel(x) @ self._whitening) ** 2).sum(axis=1, keepdims=True)
        return np.sqrt(self.noise_variance + self.signal_variance * (1 - known).clip(0))
