"""The little that a stream keeps of its rows. None of it depends on where the chunks end."""

from dataclasses import replace

import numpy as np

from automl.core.arrays import Array
from automl.data.schema import Schema
from automl.data.table import Table, text_code
from automl.learners.ftrl.learner import Scored
from automl.runtime.encoders import mix
from automl.runtime.holdout import Holdout
from automl.runtime.stream_state import Reservoir

N_SAMPLED = 200
_RESERVOIR_CELLS, _EXAMPLE_CELLS, _HOLDOUT_VALUES = 200_000, 60_000, 100_000
_POINTS = np.unique((10 * 1.06 ** np.arange(500)).round())  # of the running loss, in rows


def empty_reservoir(n_columns: int) -> Reservoir:
    return Reservoir(
        Table(np.empty((0, n_columns))), np.empty(0, np.uint64), np.full((2, n_columns), np.nan)
    )


def refilled(reservoir: Reservoir, table: Table, n_before: int, schema: Schema) -> Reservoir:
    """Each row draws a lot by its number, and the lowest lots stay: a uniform sample."""
    size = int(np.clip(_RESERVOIR_CELLS // len(schema.columns), N_SAMPLED, 10_000))
    lots = mix(mix(mix(np.arange(n_before + 1, n_before + 1 + len(table), dtype=np.uint64))))
    is_full = len(reservoir.lots) == size
    hopeful = np.flatnonzero(lots < reservoir.lots[-1]) if is_full else np.arange(len(lots))
    lots = np.append(reservoir.lots, lots[hopeful])
    kept = np.argsort(lots, kind="stable")[:size]
    values = np.vstack([reservoir.table.values, table.values[hopeful]])[kept]

    texts = reservoir.table.texts
    if (kept[:N_SAMPLED] >= len(reservoir.lots)).any():
        codes = set(values[:N_SAMPLED, _are_texts(schema)].flat)
        texts = tuple(sorted({text for text in texts + table.texts if text_code(text) in codes}))
    lowest = np.fmin(reservoir.extremes[0], np.fmin.reduce(table.values))
    highest = np.fmax(reservoir.extremes[1], np.fmax.reduce(table.values))
    return Reservoir(Table(values, texts), lots[kept], np.stack([lowest, highest]))


def extended_curve(curve: Array, scored: Scored, n_before: int) -> Array:
    rows = _POINTS[(n_before < _POINTS) & (n_before + len(scored.truth) >= _POINTS)]
    return np.vstack(
        [curve, np.column_stack([rows, scored.losses[rows.astype(int) - n_before - 1]])]
    )


def latest(older: Holdout | None, newer: Holdout, n_rows: int) -> Holdout:
    """The second half of the rows so far, or as many of the last ones as are worth storing."""
    n_values = 2 if newer.values.ndim == 1 else newer.values.shape[1]
    return _last(older, newer, min((n_rows + 1) // 2, max(2_000, _HOLDOUT_VALUES // n_values)))


def latest_examples(
    older: Holdout | None, newer: Holdout, cells: Array, schema: Schema, n_rows: int
) -> Holdout:
    """Fewer still, with their cells."""
    count = min((n_rows + 1) // 2, 2_000, max(50, _EXAMPLE_CELLS // cells.shape[1]))
    cells = np.where(_are_texts(schema), np.nan, cells[-count:])
    return _last(older, replace(newer.take(slice(-count, None)), cells=cells), count)


def _last(older: Holdout | None, newer: Holdout, count: int) -> Holdout:
    if older is not None:
        if newer.values.ndim == 2:  # a class had no chance before it appeared
            n_new = newer.values.shape[1] - older.values.shape[1]
            older = replace(older, values=np.pad(older.values, ((0, 0), (0, n_new))))
        held = {name: array for name, array in vars(older).items() if array is not None}
        newer = Holdout(**{n: np.concatenate([a, getattr(newer, n)]) for n, a in held.items()})
    return newer.take(slice(-count, None))


def _are_texts(schema: Schema) -> list[bool]:
    return [column.kind == "text" for column in schema.columns]
