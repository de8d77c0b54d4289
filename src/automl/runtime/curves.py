"""Learnt curves of single features, through which a network sees fine detail in each."""

import numpy as np

from automl.core.arrays import Array
from automl.core.compiling import njit
from automl.core.plain import plain
from automl.runtime.binned import Bins, at


@plain("curves")
class Curves:
    """The features themselves, and then several piecewise-linear curves of some of them."""

    knots: Bins  # at least two for each input
    heights: Array  # float32: knots by inputs by curves

    def __call__(self, x: Array) -> Array:
        return with_curves(x, places_among(self.knots, x), self.heights)


def places_among(knots: Bins, x: Array) -> Array:
    """Rows by inputs: how far along the knots each cell is, so 2.5 is midway from 2 to 3."""
    x = np.require(x, np.float32, ["C", "W"])
    places = np.empty((len(x), len(knots.inputs)), np.float32)
    _find_places(x, knots(x), knots.inputs, knots.starts, knots.edges, places)
    return places


def with_curves(x: Array, places: Array, heights: Array) -> Array:
    features = np.empty((len(x), x.shape[1] + heights[0].size), np.float32)
    features[:, : x.shape[1]] = x
    _interpolate(places, heights, features)
    return features


@njit(cache=True, nogil=True, error_model="numpy")
def _find_places(
    x: Array, bins: Array, inputs: Array, starts: Array, knots: Array, places: Array
) -> None:
    for row in range(len(x)):
        for i in range(len(inputs)):
            knot = min(max(bins[i, row] - 2, 0), starts[i + 1] - starts[i] - 2)
            low, high = knots[at(starts[i] + knot)], knots[at(starts[i] + knot + 1)]
            # Short of 1, so that the next knot up is always a real one.
            places[row, i] = knot + min(0.9999, max(0, (x[row, inputs[i]] - low) / (high - low)))


@njit(cache=True, nogil=True)
def _interpolate(places: Array, heights: Array, features: Array) -> None:
    _, n_inputs, n_curves = heights.shape
    first = features.shape[1] - n_inputs * n_curves
    for row in range(len(places)):
        for i in range(n_inputs):
            knot = np.int32(places[row, i])
            rise = places[row, i] - np.float32(knot)
            for curve in range(n_curves):
                low, high = heights[at(knot), i, curve], heights[at(knot + 1), i, curve]
                features[row, at(first + i * n_curves + curve)] = low + rise * (high - low)
