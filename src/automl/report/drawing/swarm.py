"""Beeswarms, placed in shares of the width so that they fit any screen without scaling."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from automl.core.arrays import Array
from automl.report.drawing.axes import Axis

_N_SLOTS = 90  # dots in one slot pile up
_LOW, _HIGH, _NEITHER = np.array([37, 99, 201]), np.array([214, 69, 93]), "#8792a2"


@dataclass(frozen=True)
class Swarm:
    label: str
    note: str
    dots: list[tuple[float, float, str]]  # across, down, colour


def swarm(
    label: str, effects: Array, axis: Axis, values: Array | None = None, note: str = ""
) -> Swarm:
    """A dot for each effect, coloured by the rank of its value."""
    across = [axis.place(effect) for effect in effects]
    heights: Counter[int] = Counter()
    levels = []
    for slot in (round(place * _N_SLOTS) for place in across):
        heights[slot] += 1
        levels.append(heights[slot] // 2 * (-1) ** heights[slot])  # 0, 1, -1, 2, -2, ...
    step = min(0.09, 0.38 / max(1, *levels))
    colours = [_NEITHER] * len(effects) if values is None else _colours(values)
    down = [0.5 + step * level for level in levels]
    return Swarm(label, note, list(zip(across, down, colours, strict=True)))


def _colours(values: Array) -> list[str]:
    known = np.sort(values[~np.isnan(values)])
    if not len(known):
        return [_NEITHER] * len(values)
    ranks = np.searchsorted(known, values) + np.searchsorted(known, values, side="right")
    scale = Axis(ranks.min(), ranks[~np.isnan(values)].max())
    mixes = (np.rint(_LOW + (_HIGH - _LOW) * scale.place(rank)).astype(int) for rank in ranks)
    return [
        _NEITHER if math.isnan(value) else "#{:02x}{:02x}{:02x}".format(*mix)
        for value, mix in zip(values, mixes, strict=True)
    ]
