"""The groups into which a protected column divides the rows."""

from itertools import pairwise

import numpy as np

from automl.core.arrays import Array
from automl.core.plain import plain
from automl.data.schema import Column
from automl.runtime.profile import bins_of

_MOST_GROUPS = 12


@plain("grouping")
class Grouping:
    column: Column
    marks: Array  # the values that are each a group, or the upper ends of bands
    by_level: bool

    @staticmethod
    def of(column: Column, values: Array) -> "Grouping":
        """The commonest levels, or the quarters of a number with many values."""
        known = values[np.isfinite(values)]
        different, counts = np.unique(known, return_counts=True)
        if column.kind == "category" or len(different) <= _MOST_GROUPS:
            common = different[np.argsort(-counts, kind="stable")[:_MOST_GROUPS]]
            return Grouping(column, np.sort(common), by_level=True)
        quartiles = np.quantile(known, [0.25, 0.5, 0.75], method="lower")
        return Grouping(column, np.unique(quartiles), by_level=False)

    @property
    def names(self) -> list[str]:
        shown = [self.column.show(mark) for mark in self.marks]
        if self.by_level:
            return ["(others)", *shown, "(missing)"]
        between = [f"over {low} to {high}" for low, high in pairwise(shown)]
        return [f"up to {shown[0]}", *between, f"over {shown[-1]}", "(missing)"]

    def __call__(self, values: Array) -> Array:
        """Each row's position in `names`."""
        return bins_of(values[:, None], self.marks[None], np.array([self.by_level]))[:, 0]
