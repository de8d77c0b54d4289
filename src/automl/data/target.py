"""The column to predict: its task, its labels or scale, and the way to and from codes."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.core.plain import plain
from automl.core.tasks import Task
from automl.data.cells import spell
from automl.data.schema import Column, Schema


@plain("target")
class Target:
    name: str
    task: Task
    labels: tuple[Any, ...] = ()  # as the user spelled them; a binary target's positive one is last
    centre: float = 0.0
    scale: float = 1.0
    non_negative: bool = False
    spelling: Schema | None = None  # how training read the cells

    def encode(self, cells: pd.Series) -> Array:
        """Float64 positions in `labels` (-1 if unknown), or the numbers; NaN where blank."""
        kind = "category" if self.labels else "number"
        plainly = Column(self.name, kind, tuple(map(spell, self.labels)))  # type: ignore[arg-type]
        schema = self.spelling or Schema((plainly,), (self.name,))
        return schema.parse(cells.to_frame(self.name)).table.values[:, 0]

    def is_scorable(self, truth: Array) -> Array:
        """Which of the values that `encode` gave are known classes or finite numbers."""
        return truth >= 0 if self.labels else np.isfinite(truth)

    def decode(self, codes: Array) -> Array:
        """Labels, in the dtype that the user gave them."""
        return self._classes[np.asarray(codes, dtype=np.intp)]

    @cached_property
    def sorted_order(self) -> Array:
        """The labels' positions in the order of scikit-learn's `classes_`."""
        return np.argsort(self._classes)

    @cached_property
    def _classes(self) -> Array:
        types = {type(label) for label in self.labels}
        return np.array(self.labels, dtype=None if types in ({bool}, {int}, {float}) else object)
