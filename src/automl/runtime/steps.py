"""A step maps a matrix to a matrix. Encoders and fitted models are steps, and all plain data."""

from functools import cached_property
from typing import Protocol

import numpy as np
from scipy import sparse

from automl.core.arrays import Array, Matrix
from automl.core.plain import plain


class Step(Protocol):
    def __call__(self, x: Matrix, /) -> Matrix: ...


@plain("chain")
class Chain:
    steps: tuple[Step, ...]

    def __call__(self, x: Matrix) -> Matrix:
        for step in self.steps:
            x = step(x)
        return x


@plain("affine")
class Affine:
    weights: Array  # inputs by outputs
    bias: Array

    @cached_property
    def _weights(self) -> Array:
        return np.asarray(self.weights, np.float64)

    def __call__(self, x: Matrix) -> Array:
        # In float64, a row's result does not depend on which rows share its batch.
        return x @ self._weights + self.bias


@plain("select")
class Select:
    """Some of the inputs, each times a factor."""

    inputs: Array
    factors: Array

    def __call__(self, x: Array) -> Array:
        return x[:, self.inputs] * self.factors


@plain("constant")
class Constant:
    value: Array

    def __call__(self, x: Matrix) -> Array:
        return np.tile(self.value, (x.shape[0], 1))


def side_by_side(parts: list[Matrix]) -> Matrix:
    if any(sparse.issparse(part) for part in parts):
        return sparse.hstack([sparse.csr_array(p) for p in parts], format="csr", dtype=np.float32)
    return np.concatenate(parts, axis=1, dtype=np.float32)
