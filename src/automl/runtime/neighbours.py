"""Nearest neighbours."""

from functools import cached_property

import numpy as np

from automl.core.arrays import Array
from automl.core.plain import plain
from automl.runtime.batches import in_batches


def closeness(distances: Array, power: float) -> Array:
    """The weight of a neighbour; finite even for a copy of the row itself."""
    return (distances + 0.01) ** -power


@plain("neighbours")
class Neighbours:
    """The weighted mean of the values of the nearest stored training rows."""

    support: Array
    values: Array  # a row for each of the support's
    count: int
    power: float  # of the distance by which a weight falls; 0 weighs all alike

    @cached_property
    def _support(self) -> tuple[Array, Array]:
        support = self.support.astype(np.float64)
        return -2 * support.T, (support**2).sum(axis=1)

    def __call__(self, x: Array) -> Array:
        return in_batches(self._means, x.astype(np.float64), len(self.support))

    def _means(self, x: Array) -> Array:
        doubled, norms = self._support
        squares = x @ doubled
        squares += norms
        squares += (x**2).sum(axis=1, keepdims=True)
        squares.round(7, out=squares)  # or rounding errors, which vary by batch, would break ties
        nearest = squares.argpartition(self.count - 1, axis=1)[:, : self.count]
        distances = np.sqrt(np.take_along_axis(squares, nearest, axis=1).clip(0))
        weights = closeness(distances, self.power)
        weights /= weights.sum(axis=1, keepdims=True)
        return np.einsum("rn,rno->ro", weights, self.values[nearest])
