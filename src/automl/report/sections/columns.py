"""The table as it was read."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from automl.core.arrays import Array
from automl.data.schema import Column
from automl.data.table import Table, text_code
from automl.report.wording import counted, number, shorten
from automl.runtime.model import Model

_MOST_LISTED = 2_000


@dataclass(frozen=True)
class ColumnRow:
    name: str
    kind: str
    missing: float  # the share of rows
    typical: str


@dataclass(frozen=True)
class Columns:
    count: int
    kinds: dict[str, int]
    rows: list[ColumnRow]
    left_out: list[str]


class Cells:
    """Shows a table's cells, text included, briefly."""

    def __init__(self, table: Table) -> None:
        self._texts = {text_code(text): text for text in table.texts}

    def show(self, column: Column, value: float) -> str:
        if column.kind == "text":
            return shorten(self._texts.get(value, "(missing)"), 60)
        if column.kind == "number" and np.isfinite(value) and not float(value).is_integer():
            return min(column.show(value), number(value, 4), key=len)
        return shorten(column.show(value))

    def spelled(self, column: Column, values: Array) -> tuple[float | str, ...]:
        """Numbers and blanks stay as they are."""
        is_number = column.kind == "number"
        return tuple(x if is_number or np.isnan(x) else self.show(column, x) for x in values)


def commonest(values: Array, most: int) -> Array:
    """Distinct values, commonest first. All NaNs count as one value."""
    distinct, counts = np.unique(values, return_counts=True)
    return distinct[np.argsort(-counts, kind="stable")[:most]]


def summarise_columns(model: Model) -> Columns:
    schema, cells = model.predictor.schema, Cells(model.sample)
    used = {column.name for column in schema.columns}
    listed = zip(schema.columns, model.profile.missing_shares, model.sample.values.T, strict=True)
    return Columns(
        count=len(schema.columns),
        kinds=dict(Counter(column.kind for column in schema.columns).most_common()),
        rows=[
            ColumnRow(column.name, column.kind, missing, _typical(column, values, cells))
            for column, missing, values in list(listed)[:_MOST_LISTED]
        ],
        left_out=[name for name in schema.input_names if name not in used],
    )


def _typical(column: Column, values: Array, cells: Cells) -> str:
    values = np.sort(values[np.isfinite(values)])
    if not len(values):
        return ""
    if column.kind == "text":
        return f"“{cells.show(column, values[0])}”"
    if column.kind == "category":
        shown = [cells.show(column, value) for value in commonest(values, 3)]
        rest = ", …" * (len(column.levels) > len(shown))
        return f"{counted(len(column.levels), 'level')}: {', '.join(shown)}{rest}"
    tail = len(values) // 20
    low, high = cells.show(column, values[tail]), cells.show(column, values[-1 - tail])
    return low if low == high else f"{low} to {high}"
