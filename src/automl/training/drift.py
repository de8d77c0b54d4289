"""How new rows differ from training's: the columns that moved, and the cells that are odd."""

from collections.abc import Iterator

import numpy as np

from automl.core.arrays import Array
from automl.core.errors import listing
from automl.core.findings import Finding
from automl.runtime.evaluation import Drifted
from automl.runtime.model import Model
from automl.training.new_rows import NewRows


def drifted_columns(
    model: Model, cells: Array, indices: Array, least: float
) -> tuple[Drifted, ...]:
    by_luck = model.profile.drift_by_luck(len(cells), model.record.n_rows)
    moved = np.flatnonzero(indices > np.maximum(least, by_luck)).tolist()
    if not moved:
        return ()
    from automl.explain.importance import column_weights

    weights, columns = column_weights(model), model.predictor.schema.columns
    drifted = [
        Drifted(
            columns[at].name,
            float(indices[at]),
            weights[columns[at].name],
            model.profile.change(at, columns[at], cells),
        )
        for at in moved
    ]
    return tuple(sorted(drifted, key=lambda each: (-each.weight, -each.index)))


def odd_cells(model: Model, seen: NewRows) -> Iterator[Finding]:
    columns, n_seen = model.predictor.schema.columns, len(seen.beside)
    for topic, flagged, fault in [
        ("unreadable", seen.unreadable, "a cell that cannot be read and counts as missing"),
        ("out_of_range", seen.strange, "a value unlike any in training"),
    ]:
        if n_rows := flagged.n_rows:
            counts = flagged.by_column
            names = [columns[at].name for at in np.argsort(-counts, kind="stable") if counts[at]]
            text = f"{n_rows:,} of {n_seen:,} rows have {fault}, in {listing(names)}."
            yield Finding(topic, text, tuple(names), caution=n_rows > 0.05 * n_seen)


def unread_words(model: Model) -> Iterator[Finding]:
    if names := [column.name for column in model.predictor.schema.columns if column.kind == "text"]:
        text = (
            f"Drift in {listing(names)} covers blanks and whole texts that repeat, not a change in "
            "the words used."
        )
        yield Finding("text_drift", text, tuple(names))
