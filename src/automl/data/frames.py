"""Whatever holds the caller's data, as pandas with plain column names. Rows count by position."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from automl.core.errors import DataError, suggestion


def _tidy(name: object) -> str:
    if isinstance(name, tuple):  # the levels of a MultiIndex
        return " ".join(filter(None, map(_tidy, name)))
    return unicodedata.normalize("NFC", "" if name is None else str(name)).strip().strip("\ufeff")


def unique_names(names: Iterable[object]) -> list[str]:
    """Column names as text, each different from the others.

    >>> unique_names([" reading", "reading", "", 7])
    ['reading', 'reading.1', 'Unnamed: 2', '7']
    """
    wanted = [_tidy(name) or f"Unnamed: {position}" for position, name in enumerate(names)]
    taken = set(wanted)
    if len(taken) == len(wanted):
        return wanted
    copies: dict[str, int] = {}
    for position, name in enumerate(wanted):
        if name not in copies:
            copies[name] = 0
            continue
        while wanted[position] in taken:
            copies[name] += 1
            wanted[position] = f"{name}.{copies[name]}"
        taken.add(wanted[position])
    return wanted


def locate(names: Sequence[str], among: Sequence[str]) -> list[int | None]:
    """Where each name stands: as spelled, or else as the only match but for case and spacing.

    >>> locate(["Floor area", "age"], among=["id", "floor  AREA"])
    [1, None]
    """
    exact = {name: position for position, name in enumerate(among)}
    if all(name in exact for name in names):
        return [exact[name] for name in names]
    claimed = set(names)
    loose: dict[str, int | None] = {}
    for name in exact.keys() - claimed:
        key = loose_name(name)
        loose[key] = None if key in loose else exact[name]
    return [exact.get(name, loose.get(loose_name(name))) for name in names]


def loose_name(name: str) -> str:
    """Without regard to case and spacing."""
    return unicodedata.normalize("NFC", " ".join(name.casefold().split()))


def column_named(frame: pd.DataFrame, name: str | None) -> pd.Series | None:
    (position,) = locate([name], list(frame.columns)) if name else [None]
    return None if position is None else frame.iloc[:, position]


def find_column(name: object, names: Sequence[str], role: str) -> str:
    """The column that the user means by `name`; `role` says what for, as in "target"."""
    (position,) = locate([_tidy(name)], names)
    if position is None and isinstance(name, int | np.integer):  # as `as_frame` renamed it
        (position,) = locate([f"x{name}"], names)
    if position is None:
        hint = suggestion(_tidy(name), names)
        raise DataError(f"The {role} column {_tidy(name)!r} is not in the table. {hint}")
    return names[position]


def as_frame(X: object, names: Sequence[str] | None = None) -> pd.DataFrame:
    """X with unique text names. Columns that have no names take `names`, or x0, x1..."""
    frame = _to_pandas(X)
    labels = labels_of(frame)
    if labels and _are_tidy(labels):
        return frame
    if labels == tuple(range(len(labels))):
        if names is not None and len(names) != len(labels):
            raise DataError(
                f"X has {len(labels)} features, but automl is expecting {len(names)} features "
                "as input. Columns without names are matched by position."
            )
        return frame.set_axis(list(names or (f"x{position}" for position in labels)), axis=1)
    return frame.set_axis(unique_names(labels), axis=1)


def labels_of(frame: pd.DataFrame) -> tuple[Any, ...]:
    """The columns' labels, by a quicker way than pandas' own."""
    labels = frame.columns
    is_arrow = isinstance(labels.dtype, pd.StringDtype) and labels.dtype.storage == "pyarrow"
    return tuple(labels.to_numpy(dtype=object).tolist() if is_arrow else labels.tolist())


def columns_of(frame: pd.DataFrame) -> list[pd.Series]:
    """Without the frame's attrs, which pandas would copy for each column and each slice of it."""
    if frame.attrs:
        frame = frame.copy(deep=False)
        frame.attrs = {}
    return [cells for _, cells in frame.items()]


@lru_cache(maxsize=8)
def _are_tidy(labels: tuple[Any, ...]) -> bool:
    return tuple(unique_names(labels)) == labels


def as_series(y: Any, default_name: str) -> pd.Series:
    """One column of values, such as the target or the weights, with a text name."""
    if isinstance(y, list | tuple) and not any(isinstance(v, list | tuple) for v in y[:1]):
        y = pd.Series(y, dtype=None if y else float)
    elif _is_polars(y) and not hasattr(y, "columns"):
        y = y.to_frame()
    elif isinstance(y, pd.Index | pd.api.extensions.ExtensionArray):
        y = pd.Series(y)
    elif not (isinstance(y, pd.Series) or hasattr(y, "columns")):
        values = np.asarray(y)
        y = pd.Series(values) if values.ndim == 1 else values
    if not isinstance(y, pd.Series):
        if len(shape := np.shape(y)) != 2 or shape[1] != 1:
            raise DataError(f"{default_name} should be a 1d array or one column, not {shape}.")
        y = _to_pandas(y).iloc[:, 0]
    name = _tidy(y.name) if isinstance(y.name, str) else ""
    return y.reset_index(drop=True).rename(name or default_name)


def _is_polars(data: object) -> bool:
    return type(data).__module__.startswith("polars")


def _to_pandas(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    if _is_polars(X) and hasattr(X, "lazy"):
        X = X.lazy().collect().to_arrow()
    if isinstance(X, np.ma.MaskedArray) and X.ndim == 2:
        return pd.DataFrame(X)
    if isinstance(X, pa.Table):
        return X.to_pandas()
    if hasattr(X, "toarray"):
        raise DataError("Sparse input is not supported. Pass X.toarray() instead.")
    is_list = isinstance(X, list | tuple)
    if isinstance(X, dict) or (is_list and X and isinstance(X[0], dict)):
        is_one_row = isinstance(X, dict) and not any(map(np.ndim, X.values()))
        return pd.DataFrame([X] if is_one_row else X)
    # As objects, since NumPy would turn a list's numbers into text if any cell were text.
    cells = np.asarray(X, dtype=object if is_list else None)
    if cells.dtype.names:
        return pd.DataFrame(cells)
    if cells.ndim != 2:
        raise DataError(
            f"X must be a table of rows and columns, not of shape {cells.shape}. Reshape your "
            "data with reshape(-1, 1) if it is one column, or reshape(1, -1) if it is one row."
        )
    frame = pd.DataFrame(cells, copy=False)
    return frame.infer_objects() if cells.dtype == object else frame
