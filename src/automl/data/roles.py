"""The columns that steer a fit without being learnt from: weights, groups and times."""

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.core.errors import DataError
from automl.core.options import Options
from automl.data.cells import NOTHING, distinct, fold, spell
from automl.data.frames import column_named
from automl.data.inference import Reader


def read_weights(cells: pd.Series, reader: Reader) -> Array:
    weights = reader.read(cells, "number").values
    _refuse(cells, ~(np.isfinite(weights) & (weights >= 0)), "weight", "a number from zero up")
    if not weights.any():
        raise DataError(f"Every weight in {cells.name!r} is zero, so no row would count.")
    return weights / weights.max()


def weights_in(frame: pd.DataFrame, name: str | None) -> Array:
    """Of new rows, which weigh alike if they lack the column."""
    given = column_named(frame, name)
    return np.ones(len(frame)) if given is None else read_weights(given, Reader(frame, Options()))


def read_groups(cells: pd.Series) -> Array:
    """A number for each group. A row without a group is a group of its own."""
    if cells.dtype.kind in "iuf":
        groups, is_blank = pd.factorize(cells)[0], cells.isna().to_numpy()
    else:
        codes, different = distinct(cells)
        keys = np.array([fold(spell(cell)) for cell in different], dtype=object)
        groups, is_blank = pd.factorize(keys)[0][codes], np.isin(keys, list(NOTHING))[codes]
    groups = np.where(is_blank, -1 - np.arange(len(cells)), groups)
    return pd.factorize(groups)[0].astype(np.int64)


def read_times(cells: pd.Series, reader: Reader) -> Array:
    times = (reader.quantities(cells) or reader.read(cells, "date")).values
    _refuse(cells, ~np.isfinite(times), "time", "a date or a number")
    return times


def _refuse(cells: pd.Series, is_bad: Array, role: str, expected: str) -> None:
    if is_bad.any():
        first = int(is_bad.argmax())
        raise DataError(
            f"Each {role} must be {expected}, but {cells.name!r} fails that in {is_bad.sum():,} of "
            f"{len(cells):,} rows. The first is row {cells.index[first] + 1:,}, which has "
            f"{repr(text) if (text := spell(cells.iloc[first])) else 'a blank'}."
        )
