"""Cutting numbers at values that a person would choose."""

import math
from collections.abc import Sequence

import numpy as np

from automl.core.arrays import Array

CLOCK_STEPS = (86_400.0, 3_600.0, 60.0, 1.0)


def roundest(near: float, low: float, high: float, steps: Sequence[float] = ()) -> float:
    """The number in [low, high) with the fewest digits, or a multiple of the first step that fits.

    >>> roundest(2.5, 2, 3), roundest(1234.5, 1190.25, 1310), roundest(0.1237, 0.1231, 0.1249)
    (2.0, 1200.0, 0.124)
    """
    near, low, high = float(near), float(low), float(high)
    top = math.floor(math.log10(max(abs(low), abs(high), 1e-290))) + 1
    for step in (*steps, *(10.0**power for power in range(min(top, 308), top - 15, -1))):
        multiples = (float(f"{(near // step + up) * step:.15g}") for up in (0, 1))
        if fitting := [multiple for multiple in multiples if low <= multiple < high]:
            return min(fitting, key=lambda multiple: abs(multiple - near)) + 0.0
    return low


def round_edges(cells: Array, count: int, steps: Sequence[float] = (), tails: float = 0) -> Array:
    """The edges between up to `count` bins, about equally full; `tails` thins the outer ones.

    >>> round_edges(np.arange(1.0, 1001), 4)
    array([250., 500., 750.])
    """
    values, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    cuts = lows = highs = np.arange(len(values) - 1)
    if len(values) > count:
        # A value that many rows share must not use up the bins of the others.
        ranks = np.cumsum(counts.clip(max=max(1, counts.sum() // count)))
        places = (np.arange(1, count)[:, None] + [-0.15, 0, 0.15]) / count
        places += tails * ((1 - np.cos(np.pi * places)) / 2 - places)
        lows, cuts, highs = np.searchsorted(ranks, places.T * ranks[-1]).clip(max=len(values) - 2)
    edges = (
        roundest(values[cut] / 2 + values[cut + 1] / 2, values[low], values[high + 1], steps)
        for low, cut, high in zip(lows, cuts, highs, strict=True)
    )
    # No bin may be so thin that a stray row or two would set its value.
    least, totals = np.clip(counts.sum() // 200, 1, 20), np.cumsum(counts)
    kept, passed = [], 0
    for edge in sorted(edges):
        below = totals[np.searchsorted(values, edge, "right") - 1]
        if len(values) == 2 or min(below - passed, totals[-1] - below) >= least:
            kept.append(edge)
            passed = below
    return np.array(kept)
