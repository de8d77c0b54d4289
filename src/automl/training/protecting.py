"""Protected columns: read for the record, and never shown to a model."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from automl.core.arrays import Array
from automl.core.errors import DataError, listing
from automl.core.findings import Finding
from automl.data.dataset import Dataset
from automl.data.inference import Reader
from automl.ensemble.groups import outcomes_by_group, proxies_of
from automl.runtime.decisions import Protected
from automl.runtime.grouping import Grouping
from automl.runtime.holdout import Holdout


@dataclass(frozen=True)
class Guarded:
    grouping: Grouping
    groups: Array  # for each row of the dataset

    @staticmethod
    def of(cells: pd.Series, reader: Reader) -> "Guarded":
        reading = reader.read(cells)
        if reading.column.kind == "text":
            reading = reader.categories(cells)
        if not reading.n_present:
            raise DataError(f"The protected column {cells.name!r} is blank in every row.")
        grouping = Grouping.of(reading.column, reading.values)
        return Guarded(grouping, grouping(reading.values))

    def study(self, dataset: Dataset, rows: Array, made: Holdout, tilt: Array | None) -> Protected:
        """`made` holds the out-of-fold predictions for these `rows` of the dataset."""
        names, task = self.grouping.names, dataset.target.task
        return Protected(
            self.grouping.column.name,
            outcomes_by_group(names, self.groups[rows], made, task, tilt),
            proxies_of(self.groups, dataset.table.values, dataset.schema),
        )


def kept_out(names: Sequence[str]) -> tuple[Finding, ...]:
    text = f"Left out {listing(names, most=10)} as protected. Outcomes are reported by group."
    return (Finding("protected", text, tuple(names)),) if names else ()
