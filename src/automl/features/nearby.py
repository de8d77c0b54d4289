"""The target at the nearest other rows, in the few columns where nearness says most about it.

Trees are slow to learn a map, such as prices by latitude and longitude.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from automl.core.arrays import Array
from automl.core.sampling import thinned
from automl.features.encoder import Encoder, Feature
from automl.features.fold import Fold
from automl.runtime.nearby import Nearby

_COUNTS = (2, 6, 16)
_MOST_STORED = 60_000
_MOST_TRIED, _MOST_INPUTS = 2500, 5


def telling_inputs(x: Array, residuals: Array) -> list[int]:
    """The inputs in whose space residuals most resemble their neighbours'; none if they do not."""
    from scipy.spatial import cKDTree

    x, residuals = thinned(x, _MOST_TRIED), thinned(residuals, _MOST_TRIED)
    residuals = residuals.clip(*np.quantile(residuals, [0.01, 0.99]))
    x = x + np.random.default_rng(0).normal(0, 1e-4, x.shape)  # ties would hide a row from itself

    def likeness(inputs: tuple[int, ...]) -> float:
        nearest = cKDTree(x[:, inputs], balanced_tree=False).query(x[:, inputs], range(2, 6))[1]
        around = residuals[nearest].mean(axis=1)
        norms = np.sqrt((around**2).sum() * (residuals**2).sum() + 1e-30)
        return float((around * residuals).sum() / norms)

    chosen: tuple[int, ...]
    best, chosen = max((likeness(pair), pair) for pair in combinations(range(x.shape[1]), 2))
    while len(chosen) < min(_MOST_INPUTS, x.shape[1]):
        wider = ((*chosen, i) for i in range(x.shape[1]) if i not in chosen)
        if (rival := max((likeness(inputs), inputs) for inputs in wider))[0] < 1.03 * best:
            break
        best, chosen = rival
    return list(chosen) if best > 3.5 / np.sqrt(len(x)) else []


@dataclass(eq=False, repr=False)
class NearbyMeans(Encoder):
    """Training rows get their neighbours from other inner folds only."""

    fold: Fold
    n_inputs: int

    def fit_transform(self, x: Array, y: object = None) -> Array:
        self.step_ = self._among(x, np.arange(len(x)))
        features = np.tile(np.median(self.step_(x[:50]), axis=0), (len(x), 1))
        for train, held_out in self.fold.inner_splits:
            features[held_out] = self._among(x, train)(x[held_out])
        return features

    def learn(self, x: Array) -> Nearby:
        return self._among(x, np.arange(len(x)))

    def _among(self, x: Array, rows: Array) -> Nearby:
        rows, inputs = thinned(rows, _MOST_STORED * len(rows) // len(x)), np.arange(self.n_inputs)
        values = self.fold.responses[rows].astype(np.float16)
        return Nearby(inputs, x[rows][:, inputs], values, _COUNTS)

    def describe(self, inputs: list[Feature]) -> list[Feature]:
        label = "nearby in " + ", ".join(feature.label for feature in inputs[: self.n_inputs])
        count = len(_COUNTS) * self.fold.responses.shape[1] + 1
        return [Feature(label, None, is_derived=True)] * count
