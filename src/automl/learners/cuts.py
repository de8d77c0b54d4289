"""Where to cut each feature, for a booster's bins and a network's knots."""

import numpy as np

from automl.core.arrays import Array
from automl.core.sampling import thinned
from automl.runtime.binned import Bins

_MOST_SORTED = 30_000


def even_cuts(x: Array, most_cuts: int) -> list[Array]:
    """Into about equally full parts. A value that many rows share does not use up the others'."""
    cuts = []
    for cells in np.sort(thinned(x, _MOST_SORTED).T, axis=1):
        lasts = np.flatnonzero(cells[1:] > cells[:-1])
        if len(lasts) > most_cuts:
            ranks = np.diff(lasts, prepend=-1).clip(max=len(cells) // most_cuts).cumsum()
            wanted = np.arange(1, most_cuts + 1) * (ranks[-1] / (most_cuts + 0.5))
            lasts = lasts[np.unique(np.searchsorted(ranks, wanted))]
        low, high = cells[lasts], cells[lasts + 1]
        middle = low / 2 + high / 2
        cuts.append(np.where(middle < high, middle, low))
    return cuts


def bins_of(cuts: dict[int, Array]) -> Bins:
    """From the cuts by input."""
    starts = np.cumsum([0, *map(len, cuts.values())])
    edges = np.concatenate([np.empty(0, np.float32), *cuts.values()])
    return Bins(np.array(list(cuts), np.uint32), starts, edges)
