"""Axes that place values in shares of their length, so that drawings fit any screen."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from automl.core.arrays import Array

Values = TypeVar("Values", float, Array)
_SUFFIXES = {10**3: "k", 10**6: "M", 10**9: "B"}
_MARGIN = 0.04


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    @staticmethod
    def over(*samples: Array | list[float]) -> "Axis":
        """From the least to the greatest value, zero included."""
        values = _finite([0.0], *samples)
        return Axis(float(values.min()), float(values.max()))

    @staticmethod
    def around(*samples: Array | list[float]) -> "Axis":
        """The values with a margin on each side.

        >>> Axis.around([100, 200]), Axis.around([math.nan])
        (Axis(low=96.0, high=204.0), Axis(low=0.0, high=1.0))
        """
        values = _finite(*samples)
        if not len(values):
            return Axis(0.0, 1.0)
        low, high = float(values.min()), float(values.max())
        is_flat = high - low <= 1e-13 * abs(high)
        margin = (abs(high) or 1.0) / 10 if is_flat else _MARGIN * (high - low)
        return Axis(low - margin, high + margin)

    def place(self, value: Values) -> Values:
        """From 0 at the low end to 1 at the high one."""
        if self.high > self.low:
            return (value - self.low) / (self.high - self.low)
        return value * 0 + 0.5

    def ticks(self, most: int = 4) -> list[float]:
        """Round values, in at most that many steps.

        >>> Axis(-1.2, 2.5).ticks()
        [-1.0, 0.0, 1.0, 2.0]
        """
        least = (self.high - self.low) / most or 1.0
        power = 10.0 ** math.floor(math.log10(least))
        step = next(size * power for size in (1, 2, 5, 10, 20) if size * power >= least)
        return [step * n for n in range(math.ceil(self.low / step), int(self.high // step) + 1)]

    def label(self, value: float) -> str:
        """
        >>> Axis(0, 1).label(0.1 + 0.2), Axis(-1e6, 0).label(-25e4), Axis(98e3, 99e3).label(98_050)
        ('0.3', '−250k', '98050')
        """
        span = self.high - self.low
        fitting = (unit for unit in _SUFFIXES if unit <= min(abs(value), 5 * span) and span > 5_000)
        unit = max(fitting, default=1) if abs(value) < 1e12 else 1
        return f"{value / unit:.14g}{_SUFFIXES.get(unit, '')}".replace("-", "−")

    def labels(self, room: int, show: Callable[[float], str] | None = None) -> dict[float, str]:
        """As many ticks as have room for their labels in that many characters.

        >>> list(Axis(0, 0.001).labels(room=30).values())
        ['0', '0.0005', '0.001']
        """
        labels: dict[float, str] = {}
        for most in range(7, 1, -1):
            fewer = {value: (show or self.label)(value) for value in self.ticks(most)}
            if labels and len(fewer) < 2:
                break
            labels = fewer
            if len(labels) * (max(map(len, labels.values()), default=0) + 1) <= room:
                break
        return labels


def _finite(*samples: Array | list[float]) -> Array:
    values = np.concatenate(samples)
    return values[np.isfinite(values)]
