"""A training column, read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from automl.core.arrays import Array
from automl.data.schema import Column


@dataclass(frozen=True)
class Reading:
    column: Column
    values: Array
    n_present: int
    n_different: int
    low: float
    high: float
    is_whole: bool  # a number column, with no fractions
    strays: tuple[str, ...] = ()  # the cells that could not be read
    texts: Mapping[str, float] = field(default_factory=dict)

    @staticmethod
    def of(
        column: Column,
        values: Array,
        strays: tuple[str, ...] = (),
        texts: Mapping[str, float] | None = None,
    ) -> "Reading":
        """Sorts the values once, and keeps only a summary: a large table has no room for more."""
        ordered = np.sort(values)
        ordered = ordered[: np.searchsorted(ordered, np.nan)]
        low, high = (ordered[0], ordered[-1]) if len(ordered) else (np.nan, np.nan)
        n_different = int(np.count_nonzero(ordered[1:] != ordered[:-1])) + bool(len(ordered))
        is_whole = column.kind == "number" and not (ordered != np.rint(ordered)).any()
        return Reading(
            column, values, len(ordered), n_different, low, high, is_whole, strays, texts or {}
        )
