"""Training the curves that a network puts its numbers through.

Each curve is a sum of cosines over its feature's quantiles, the quicker ones with less amplitude,
so that broad shapes are learnt before fine ones. Periodic and piecewise-linear embeddings
(Gorishniy et al. 2022) do the same job at several times the cost.
"""

import numpy as np

from automl.core.arrays import Array
from automl.core.compiling import njit
from automl.learners.cuts import bins_of, even_cuts
from automl.runtime.binned import at
from automl.runtime.curves import Curves, places_among

_MOST_INPUTS = 64


class CurveLayer:
    def __init__(self, x: Array, n_curves: int, n_knots: int, smoothness: float) -> None:
        """`n_curves` is for all inputs together. Of many features, the widest spread get them."""
        cuts = even_cuts(x, n_knots - 2) if n_curves else []
        spreads = np.array([x[:, i].std() * (len(c) > 1) for i, c in enumerate(cuts)])
        inputs = np.argsort(-spreads, kind="stable")[: min(_MOST_INPUTS, n_curves // 2)]
        inputs = np.sort(inputs[spreads[inputs] > 0])
        ends = ([x[:, i].min(), x[:, i].max()] for i in inputs)
        self._knots = bins_of(
            {i: np.union1d(cuts[i], own) for i, own in zip(inputs, ends, strict=True)}
        )
        sizes = np.diff(self._knots.starts)
        self.places = places_among(self._knots, x)

        n_waves = max(2, n_knots // 2)
        waves = np.arange(1.0, n_waves + 1)
        along = (np.arange(n_knots) + 0.5) / sizes[:, None]
        basis = np.cos(np.pi * along[:, :, None] * waves) * waves**-smoothness
        basis *= (waves < sizes[:, None, None]) / np.sqrt(np.sum(waves ** (-2.0 * smoothness)) / 2)
        self._basis = (basis * spreads[inputs, None, None]).astype(np.float32)
        self.shape = (len(inputs), n_waves, int(np.clip(n_curves // max(1, len(inputs)), 2, 8)))
        self.n_outputs = self.shape[0] * self.shape[2]

    def places_of(self, x: Array) -> Array:
        return places_among(self._knots, x)

    def heights(self, weights: Array) -> Array:
        return np.ascontiguousarray((self._basis @ weights.reshape(self.shape)).swapaxes(0, 1))

    def gradients(self, places: Array, upstream: Array) -> Array:
        """By the weights, given the `upstream` ones by each row's outputs."""
        by_height = np.zeros((*self._basis.shape[:2], self.shape[2]), np.float32)
        _gather_by_knot(places, upstream, by_height)
        return (self._basis.swapaxes(1, 2) @ by_height).ravel()

    def step(self, weights: Array) -> Curves:
        return Curves(self._knots, self.heights(weights))


@njit(cache=True, nogil=True)
def _gather_by_knot(places: Array, upstream: Array, by_height: Array) -> None:
    n_inputs, _, n_curves = by_height.shape
    for row in range(len(places)):
        for i in range(n_inputs):
            knot = np.int32(places[row, i])
            rise = places[row, i] - np.float32(knot)
            for curve in range(n_curves):
                whole = upstream[row, at(i * n_curves + curve)]
                by_height[i, at(knot), curve] += whole - rise * whole
                by_height[i, at(knot + 1), curve] += rise * whole
