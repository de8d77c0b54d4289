"""The column to predict: its task, its labels or scale, and the way to and from codes."""

from typing import Any

import pandas as pd

from automl.core.arrays import Array
from automl.core.plain import plain
from automl.core.tasks import Task


@plain("target")
class Target:
    name: str
    task: Task
    labels: tuple[Any, ...] = ()  # as the user spelled them; a binary target's positive one is last
    centre: float = 0.0
    scale: float = 1.0
    non_negative: bool = False

    def encode(self, cells: pd.Series) -> Array:
        """Float64 positions in `labels` (-1 if unknown), or the numbers; NaN where blank."""
        raise NotImplementedError

    def decode(self, codes: Array) -> Array:
        """Labels, in the dtype that the user gave them."""
        raise NotImplementedError
