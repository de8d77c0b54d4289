"""A network's layer in float32, summed in one order whatever the batch.

BLAS rounds a row by its place among the others, and in float64 it takes twice as long.
"""

import numpy as np

from automl.core.arrays import Array
from automl.core.compiling import njit

_AT_ONCE = 8  # inputs


def through_layer(x: Array, weights: Array, bias: Array) -> Array:
    """`x` and the result have a row per feature."""
    out = np.empty((len(bias), x.shape[1]), np.float32)
    x, weights, bias = (np.require(each, np.float32, ["C", "W"]) for each in (x, weights, bias))
    _multiply(x, weights, bias, out)
    return out


@njit(cache=True, nogil=True, fastmath={"contract"})
def _multiply(x: Array, weights: Array, bias: Array, out: Array) -> None:
    n_whole = len(x) // _AT_ONCE
    for unit in range(len(bias)):
        for row in range(x.shape[1]):
            out[unit, row] = bias[unit]
    for group in range(n_whole):
        i = group * _AT_ONCE
        for unit in range(len(bias)):
            a, b, c, d = (
                weights[i, unit],
                weights[i + 1, unit],
                weights[i + 2, unit],
                weights[i + 3, unit],
            )
            e, f, g, h = (
                weights[i + 4, unit],
                weights[i + 5, unit],
                weights[i + 6, unit],
                weights[i + 7, unit],
            )
            for row in range(x.shape[1]):
                total = out[unit, row] + a * x[i, row] + b * x[i + 1, row] + c * x[i + 2, row]
                total = total + d * x[i + 3, row] + e * x[i + 4, row] + f * x[i + 5, row]
                out[unit, row] = total + g * x[i + 6, row] + h * x[i + 7, row]
    for i in range(n_whole * _AT_ONCE, len(x)):
        for unit in range(len(bias)):
            a = weights[i, unit]
            for row in range(x.shape[1]):
                out[unit, row] += a * x[i, row]
