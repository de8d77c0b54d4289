"""Whether new rows belong to the model that their update would overwrite."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.core.errors import DataError, listing
from automl.core.sampling import one_in
from automl.data.cells import spell
from automl.data.frames import find_column
from automl.data.table import UNSEEN
from automl.data.target import Target
from automl.runtime.model import Model

_MOST_ROWS = 2_000
_FAR_OFF = 3  # times the error of a model that knows nothing
_SETTLED = 100  # rows, before which a model's surprise means little


def check_belonging(model: Model, frame: pd.DataFrame, path: str) -> None:
    """Refuse the first rows of an update if most of them are unlike the model's in one way."""
    frame = frame.iloc[one_in(1 + len(frame) // _MOST_ROWS, len(frame))]
    if sign := next(_signs(model, frame), None):
        raise DataError(
            f"These rows do not look like those that {path} learnt from, so it is unchanged: "
            f"{sign}. If this is the right input, write the update to another file with out= "
            "(--out)."
        )


def _signs(model: Model, frame: pd.DataFrame) -> Iterator[str]:
    schema, target = model.predictor.schema, model.predictor.target
    cells = frame[find_column(target.name, list(frame), "target")]
    assert target.spelling is not None
    outcomes, parsed = target.spelling.parse(cells.to_frame(target.name)), schema.parse(frame)
    truth = outcomes.table.values[:, 0]
    is_strange = truth == UNSEEN if target.labels else outcomes.unreadable[:, 0]
    if _are_most(is_strange):
        yield f"the target {target.name!r} has values such as {_examples(cells[is_strange])}"
    for column, is_unreadable in zip(schema.columns, parsed.unreadable.T, strict=True):
        if _are_most(is_unreadable):
            given = frame[find_column(column.name, list(frame), "needed")][is_unreadable]
            yield f"{column.name!r} should hold {column.kind}s, but has {_examples(given)}"
    if model.record.n_rows >= _SETTLED:
        is_known = ~(np.isnan(truth) | is_strange)
        values = model.values(parsed.table)[is_known]
        if _are_most(_is_far_off(target, truth[is_known], values, model.record.estimate.baseline)):
            yield f"in most of them {target.name!r} is far from what the model predicts"


def _is_far_off(target: Target, truth: Array, values: Array, naive_error: float) -> Array:
    if not target.labels:
        return np.abs(values - truth) > _FAR_OFF * max(naive_error, target.scale)
    return values[np.arange(len(truth)), truth.astype(int)] < 0.5 / len(target.labels)


def _are_most(flags: Array) -> bool:
    """Over half, by a margin that a handful of odd rows cannot reach."""
    return bool(np.count_nonzero(flags) > len(flags) / 2 + math.sqrt(len(flags)))


def _examples(cells: pd.Series) -> str:
    return listing(list(dict.fromkeys(spell(cell)[:40] for cell in cells))[:3])
