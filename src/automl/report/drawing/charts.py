"""A chart as plain data, which `chart.html` draws as SVG.

Marks are placed in shares of the drawing and the browser sets the text, so labels keep their size
on a phone and are drawn properly in any script.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from automl.core.arrays import Array
from automl.report.drawing.axes import Axis

Colour = Literal["blue", "red", "amber", "green", "ink", "muted", "faint"]  # as in base.css
Kind = Literal["line", "hairline", "guide", "area", "dots", "rings", "points", "crosses"]
_ROOM = 32  # characters across the narrowest chart


@dataclass(frozen=True)
class Marks:
    kind: Kind
    x: ArrayLike
    y: ArrayLike
    colour: Colour = "blue"
    name: str = ""  # for the legend

    @property
    def is_joined(self) -> bool:
        return self.kind in ("line", "hairline", "guide", "area")


@dataclass(frozen=True)
class Scale:
    title: str
    axis: Axis
    ticks: dict[float, str]

    @staticmethod
    def of(title: str, axis: Axis, show: Callable[[float], str] | None = None) -> "Scale":
        return Scale(title, axis, axis.labels(_ROOM, show))

    @staticmethod
    def around(title: str, *samples: Array | list[float]) -> "Scale":
        return Scale.of(title, Axis.around(*samples))

    @staticmethod
    def of_shares(title: str, top: float = 1.0) -> "Scale":
        return Scale.of(title, Axis(-0.02 * top, 1.02 * top), lambda share: f"{100 * share:g}%")

    @staticmethod
    def of_counts(title: str, counts: Array | list[float]) -> "Scale":
        scale = Scale.around(title, counts)
        whole = {value: label for value, label in scale.ticks.items() if round(value, 6) % 1 == 0}
        return Scale(title, scale.axis, whole)

    @staticmethod
    def of_dates(seconds: Array, show: Callable[[float], str]) -> "Scale":
        axis = Axis.around(seconds)
        ticks = np.linspace(axis.low, axis.high, 5)[1::2].round().tolist()
        part = slice(10) if ticks[1] - ticks[0] > 86_400 else slice(16)
        return Scale("", axis, {tick: show(tick)[part] for tick in ticks})


@dataclass(frozen=True)
class Chart:
    description: str  # what a screen reader says
    across: Scale
    up: Scale
    marks: list[Marks]  # from the back to the front

    def points(self, marks: Marks) -> list[list[float]]:
        """In percent from the top left. Dots stop at the edge, while lines run off it."""
        across = self.across.axis.place(np.asarray(marks.x, float))
        down = 1 - self.up.axis.place(np.asarray(marks.y, float))
        reach = 50 if marks.is_joined else 0
        points = 100 * np.column_stack([across, down]).clip(-reach, 1 + reach)
        return points[~np.isnan(points).any(axis=1)].round(1).tolist()


def guide(x: list[float], y: list[float], name: str = "") -> Marks:
    return Marks("guide", x, y, "muted", name)


def staircase(edges: ArrayLike, heights: ArrayLike) -> tuple[Array, Array]:
    """
    >>> staircase([0, 1, 3], [5, 7])
    (array([0, 1, 1, 3]), array([5, 5, 7, 7]))
    """
    return np.repeat(edges, 2)[1:-1], np.repeat(heights, 2)
