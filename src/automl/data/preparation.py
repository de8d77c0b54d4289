"""From a frame and its target to everything that a fit learns from."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.core.errors import DataError, listing
from automl.core.findings import Finding
from automl.core.limits import MAX_COLUMNS
from automl.core.options import Options
from automl.core.sampling import one_in
from automl.data.cells import spell
from automl.data.dataset import Dataset
from automl.data.frames import columns_of, find_column
from automl.data.inference import Reader
from automl.data.origin import Origin
from automl.data.reading import Reading
from automl.data.repeats import find_copies, merge_groups
from automl.data.roles import read_groups, read_times, read_weights
from automl.data.schema import Schema
from automl.data.screening import screen
from automl.data.strength import Gauge
from automl.data.table import Table, row_blocks
from automl.data.target_reading import WantedTask, read_target


def prepare(
    frame: pd.DataFrame,
    y: pd.Series,
    options: Options,
    *,
    task: WantedTask = None,
    weights: pd.Series | None = None,
    groups: pd.Series | None = None,
    times: pd.Series | None = None,
) -> Dataset:
    """Read, check and screen what `as_frame` and `as_series` gave. Rows match by position."""
    beside = [cells for cells in (y, weights, groups, times) if cells is not None]
    _check_shape(frame, beside)
    names = [*frame.columns, *(str(cells.name) for cells in beside)]
    drop = {find_column(name, names, "drop") for name in options.drop or ()}
    keep = {find_column(name, names, "keep") for name in options.keep or ()}
    reader = reader_for(frame, names, options, keep)

    rows, findings = np.arange(len(frame)), []
    if weights is not None:
        shares = read_weights(weights, reader)
        rows = np.flatnonzero(shares)
        findings += _weightless_rows(weights, len(rows))
    target, outcomes, about_target = read_target(_take(y, rows), reader, task)
    is_known = ~np.isnan(outcomes)
    rows = rows[is_known]
    outcomes = outcomes[is_known].astype(np.int64 if target.labels else np.float64)

    values, readings = _read_columns(drop, rows, reader)
    kept, about_columns = screen(readings, Gauge(outcomes, bool(target.labels)), keep)
    values, kept = _keep_columns(values, readings, kept)
    dataset = Dataset(
        Schema(tuple(reading.column for reading in kept), tuple(frame.columns), reader.separator),
        target,
        Table(values, tuple({text: None for reading in kept for text in reading.texts})),
        outcomes,
        weights=None if weights is None else shares[rows] / shares[rows].mean(),
        groups=None if groups is None else read_groups(_take(groups, rows)),
        times=None if times is None else read_times(_take(times, rows), reader),
        findings=(*about_target, *findings, *_misread_cells(kept), *about_columns),
        origin=Origin(rows, len(frame)) if len(rows) < len(frame) else None,
    )
    return _group_copies(dataset, find_copies(values, kept, outcomes))


def row_order(dataset: Dataset) -> tuple[str, Array] | None:
    """A date column by which the rows nearly run, up or down, and its values with gaps filled."""
    for position, column in enumerate(dataset.schema.columns):
        if column.kind != "date":
            continue
        dates = pd.Series(dataset.table.values[:, position])
        known = dates.iloc[one_in(1 + len(dates) // 20_000, len(dates))].dropna()
        if dates.count() < 0.9 * len(dates) or known.nunique() < 5:
            continue
        if abs(np.corrcoef(known.rank(), known.index)[0, 1]) >= 0.95:
            return column.name, dates.ffill().bfill().to_numpy(copy=True)
    return None


def _check_shape(frame: pd.DataFrame, beside: Iterable[pd.Series]) -> None:
    n_rows, n_columns = frame.shape
    if not n_rows:
        raise DataError("The table has no rows to learn from.")
    if not n_columns:
        raise DataError(
            f"The table has no column to learn from: 0 feature(s) (shape={frame.shape}) while a "
            "minimum of 1 is required."
        )
    if n_columns > MAX_COLUMNS:
        raise DataError(f"The table has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}.")
    for cells in beside:
        if len(cells) != n_rows:
            raise DataError(
                f"The table has {n_rows:,} rows but {cells.name!r} has {len(cells):,}: "
                "inconsistent numbers of samples."
            )


def reader_for(
    frame: pd.DataFrame, names: Sequence[str], options: Options, keep: set[str]
) -> Reader:
    kinds = {find_column(n, names, "kinds"): kind for n, kind in (options.kinds or {}).items()}
    missing = {
        find_column(name, names, "missing"): tuple(map(spell, given if np.ndim(given) else [given]))
        for name, given in (options.missing or {}).items()
    }
    return Reader(frame, options, kinds, missing, keep)


def _take(data: Any, rows: Array) -> Any:
    return data if len(rows) == len(data) else data.iloc[rows]


def _read_columns(drop: set[str], rows: Array, reader: Reader) -> tuple[Array, list[Reading]]:
    """Each column goes straight to its place in the table, so that memory holds it only once."""
    columns = [cells for cells in columns_of(reader.frame) if cells.name not in drop]
    values, readings = np.empty((len(rows), len(columns))), []
    for cells, place in zip(columns, values.T, strict=True):
        reading = reader.read(_take(cells, rows))
        place[:] = reading.values
        readings.append(replace(reading, values=place))
    return values, readings


def _keep_columns(
    values: Array, readings: Sequence[Reading], kept: list[Reading]
) -> tuple[Array, list[Reading]]:
    """Close the gaps in the table where it lies."""
    if len(kept) == len(readings):
        return values, kept
    names = {reading.column.name for reading in kept}
    positions = [at for at, reading in enumerate(readings) if reading.column.name in names]
    narrow = values.ravel()[: len(values) * len(kept)].reshape(len(values), len(kept))
    for rows in row_blocks(*values.shape):
        narrow[rows] = values[rows].take(positions, axis=1)
    return narrow, [replace(r, values=place) for r, place in zip(kept, narrow.T, strict=True)]


def _weightless_rows(weights: pd.Series, n_left: int) -> list[Finding]:
    text = f"Left out {len(weights) - n_left:,} of {len(weights):,} rows for their weight of zero."
    return [Finding("zero_weight", text, (str(weights.name),))] if n_left < len(weights) else []


def _misread_cells(readings: Iterable[Reading]) -> list[Finding]:
    return [
        Finding(
            "unreadable",
            f"{reading.column.name!r} holds {reading.column.kind}s, but {len(reading.strays):,} of "
            f"its cells cannot be read and count as missing: "
            f"{listing(dict.fromkeys(stray[:40] for stray in reading.strays), most=3)}.",
            (reading.column.name,),
        )
        for reading in readings
        if reading.strays
    ]


def _group_copies(dataset: Dataset, copies: Array | None) -> Dataset:
    if copies is None:
        return dataset
    text = (
        f"{len(copies) - 1 - copies.max():,} of {len(copies):,} rows are duplicates of earlier "
        "rows. All are kept, and copies stay in one fold so that they do not flatter the score."
    )
    groups = copies if dataset.groups is None else merge_groups(dataset.groups, copies)
    return replace(
        dataset, groups=groups, findings=(*dataset.findings, Finding("duplicates", text))
    )
