"""Steps that give an affine model more to work with than the features themselves."""

import numpy as np

from automl.core.arrays import Array, Matrix
from automl.core.plain import plain

LEAST_POSITIVE = 1e-5  # less may be a zero that rounding has moved


@plain("monomials")
class Monomials:
    """Products of inputs.

    >>> Monomials(np.array([[0, -1], [0, 1], [1, 1]]))(np.array([[2.0, 3.0]]))
    array([[2., 6., 9.]])
    """

    factors: Array  # a row per product: the inputs to multiply, filled out with -1

    def __call__(self, x: Array) -> Array:
        padded = np.column_stack([x, np.ones(len(x))])
        products = padded[:, self.factors[:, 0]]
        for inputs in self.factors.T[1:]:
            products *= padded[:, inputs]
        return products


@plain("is_positive")
class IsPositive:
    def __call__(self, x: Matrix) -> Matrix:
        return x > LEAST_POSITIVE
