"""What an evaluation keeps of new rows, which may come in any number of frames."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.core.errors import DataError
from automl.data.frames import locate
from automl.runtime.model import Model
from automl.runtime.uncertainty import USUAL_COVERAGE

_SAMPLED_CELLS, _FEWEST_SAMPLED = 4_000_000, 10_000


@dataclass(frozen=True)
class Flagged:
    n_rows: int
    by_column: Array

    def plus(self, flags: Array) -> "Flagged":
        n_rows = self.n_rows + int(flags.any(axis=1).sum())
        return Flagged(n_rows, self.by_column + np.count_nonzero(flags, axis=0))


@dataclass(frozen=True)
class NewRows:
    """A few values for each row, and the cells of only some."""

    beside: pd.DataFrame  # the columns that were asked for, as given
    values: Array  # the predictions, if they were asked for
    ends: Array  # of the usual intervals, if the model has them
    sample: Array  # a uniform one of the rows' cells, or all of a small table's
    unreadable: Flagged
    strange: Flagged


def take_in(
    model: Model, frames: Iterable[pd.DataFrame], beside: Collection[str], *, predict: bool
) -> NewRows:
    schema, random = model.predictor.schema, np.random.default_rng(0)
    has_intervals = not model.predictor.target.labels and model.can_cover(USUAL_COVERAGE)
    unreadable = strange = Flagged(0, np.zeros(len(schema.columns), int))
    sample, lots = np.empty((0, len(schema.columns))), np.empty(0)
    kept, values, ends = [], [], []
    for frame in frames:
        if not len(frame):
            raise DataError("There are no rows to evaluate.")
        parsed = schema.parse(frame)
        table = parsed.table
        unreadable = unreadable.plus(parsed.unreadable)
        strange = strange.plus(model.profile.strange(table.values))
        sample, lots = _lowest(sample, lots, table.values, random.random(len(table)))
        found = {at for at in locate(list(beside), list(frame.columns)) if at is not None}
        kept.append(frame.iloc[:, sorted(found)].copy())
        if predict:
            values.append(model.values(table))
            ends += [model.intervals(table, values[-1], USUAL_COVERAGE)] if has_intervals else []
    given = pd.concat(kept, ignore_index=True)
    return NewRows(given, _joined(values), _joined(ends), sample, unreadable, strange)


def _joined(parts: list[Array]) -> Array:
    return np.concatenate(parts) if parts else np.empty(0)


def _lowest(sample: Array, lots: Array, cells: Array, new_lots: Array) -> tuple[Array, Array]:
    """The rows that drew the lowest lots so far. Where the frames end makes no difference."""
    size = max(_FEWEST_SAMPLED, _SAMPLED_CELLS // cells.shape[1])
    lots = np.concatenate([lots, new_lots])
    is_kept = lots <= (np.partition(lots, size - 1)[size - 1] if len(lots) > size else 1)
    return np.vstack([sample[is_kept[: len(sample)]], cells[is_kept[len(sample) :]]]), lots[is_kept]
