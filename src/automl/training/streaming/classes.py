"""Classes that first appear after the rows that fixed the target."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.core.errors import DataError, listing
from automl.core.limits import MAX_CLASSES
from automl.data.cells import spell
from automl.data.table import UNSEEN
from automl.data.target import Target


def encode_growing(target: Target, cells: pd.Series) -> tuple[Target, Array, list[int]]:
    """The target with these cells' new classes added, the cells' codes, and where each came."""
    codes, firsts = target.encode(cells).copy(), []
    while target.labels and (codes == UNSEEN).any():
        first = int((codes == UNSEEN).argmax())
        target = _with_class(target, spell(cells.iloc[first]))
        codes[first:] = target.encode(cells.iloc[first:])
        firsts.append(first)
    return target, codes, firsts


def _with_class(target: Target, text: str) -> Target:
    if len(target.labels) >= MAX_CLASSES:
        raise DataError(
            f"The target {target.name!r} has come to more than {MAX_CLASSES:,} classes, lately "
            f"{listing(target.labels[-3:])}. If it is a quantity, start again with --task "
            "regression."
        )
    assert target.spelling is not None
    (column,) = target.spelling.columns
    spelling = replace(target.spelling, columns=(replace(column, levels=(*column.levels, text)),))
    return replace(
        target, task="multiclass", labels=_labels(target.labels, text), spelling=spelling
    )


def _labels(labels: tuple[Any, ...], text: str) -> tuple[Any, ...]:
    """Labels stay numbers for as long as each new one is such a number."""
    if (kind := type(labels[0])) in (int, float):
        with suppress(ValueError):
            if spell(kind(text)) == text and np.abs(float(text)) < 2**62:
                return (*labels, kind(text))
    return (*(label if isinstance(label, str) else spell(label) for label in labels), text)
