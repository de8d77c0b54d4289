"""Which columns will not be there at prediction, going by a sample of such rows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.core.errors import suggestion
from automl.data.dataset import Dataset
from automl.data.frames import locate
from automl.data.schema import Column
from automl.data.table import UNSEEN

_BY_LUCK = 0.01
_MOSTLY = 0.5  # of the rows, beyond training's own share of blanks


def unavailable(dataset: Dataset, new: pd.DataFrame) -> dict[str, str]:
    """The columns that a model would use and should not, each with the reason."""
    schema, names = dataset.schema, list(new.columns)
    positions = locate([column.name for column in schema.columns], names)
    there = tuple(c for c, at in zip(schema.columns, positions, strict=True) if at is not None)
    strangers = [name for name in names if name not in schema.input_names]
    read = {}
    if there:
        parsed = replace(schema, columns=there).parse(new)
        read = {
            c.name: (parsed.table.values[:, i], parsed.unreadable[:, i])
            for i, c in enumerate(there)
        }
    faults = {}
    for column, then in zip(schema.columns, dataset.table.values.T, strict=True):
        if column.name in read:
            faults[column.name] = _fault(column, then, *read[column.name])
        else:
            hint = suggestion(column.name, strangers)
            faults[column.name] = f"is absent. {hint}" if hint.startswith("Did") else "is absent"
    return {name: fault for name, fault in faults.items() if fault}


def _fault(column: Column, then: Array, now: Array, unreadable: Array) -> str:
    was_blank, is_blank = np.isnan(then).mean(), np.isnan(now).mean()
    if unreadable.mean() > _MOSTLY:
        return f"cannot be read as a {column.kind} in {unreadable.mean():.0%} of the rows"
    if is_blank == 1 and was_blank ** len(now) < _BY_LUCK:
        return "is blank in every row"
    if len(now) >= 10 and is_blank > was_blank + _MOSTLY:
        return f"is blank in {is_blank:.0%} of the rows, against {was_blank:.0%} in training"
    if len(now) < 10 or is_blank == 1:
        return ""
    if column.kind == "category" and np.all((now == UNSEEN) | np.isnan(now)):
        return "has only values that training lacks"
    # As an amount paid is, before there has been time to pay. New rows may well share a date.
    if column.kind != "date" and (now == now[0]).all() and (then == now[0]).mean() < _MOSTLY:
        shown = "the same text" if column.kind == "text" else column.show(now[0])
        return f"is {shown} in every row, which may be a placeholder"
    return ""
