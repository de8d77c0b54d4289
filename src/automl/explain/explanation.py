"""Attributions as a `shap.Explanation` over the columns of the user's own frame."""

from typing import Any

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.data.cells import spell
from automl.data.frames import locate
from automl.data.schema import Column
from automl.data.table import text_code
from automl.explain.shapley import background_of, explain
from automl.runtime.model import Model


def shap_explanation(model: Model, frame: pd.DataFrame) -> Any:
    """A column that the model does not use gets zero."""
    import shap  # slow to import, and needed only for its container

    schema, target = model.predictor.schema, model.predictor.target
    attributions = explain(model, model.read(frame).table)
    positions = np.array(locate([column.name for column in schema.columns], list(frame.columns)))
    values = np.zeros((*frame.shape, len(attributions.base)))
    is_multiclass = target.task == "multiclass"
    places = np.argsort(target.sorted_order) if is_multiclass else [0]
    values[:, positions[:, None], places] = attributions.values
    base = attributions.base[target.sorted_order if is_multiclass else 0]

    # shap's plots colour and place by `data`, which must be numbers, and label with `display_data`.
    data, labels = np.empty(frame.shape), np.empty(frame.shape, dtype=object)
    columns = zip(schema.columns, attributions.table.values.T, strict=True)
    read = dict(zip(positions, columns, strict=True))
    for at, (_, cells) in enumerate(frame.items()):
        data[:, at], labels[:, at] = _for_plots(cells, *read.get(at, (None, None)))
    classes = [str(target.labels[at]) for at in target.sorted_order] if is_multiclass else None
    return shap.Explanation(
        values if is_multiclass else values[:, :, 0],
        base_values=np.full((len(frame), *np.shape(base)), base),
        data=data,
        display_data=labels,
        feature_names=list(frame.columns),
        output_names=classes,
    )


def _for_plots(cells: pd.Series, column: Column | None, read: Array | None) -> tuple[Any, Any]:
    """Numbers and labels. The plots take floats and strings, but not None or a Timestamp."""
    if column is None and pd.api.types.is_any_real_numeric_dtype(cells):
        return (cells.to_numpy(float, na_value=np.nan),) * 2
    if column is not None and column.kind == "number":
        return read, read
    labels = np.array([spell(cell) or "(missing)" for cell in cells.tolist()], dtype=object)
    return pd.factorize(labels)[0] if column is None or column.kind == "text" else read, labels


def background_frame(model: Model) -> pd.DataFrame:
    """The rows that explanations compare with, as `predict` reads them."""
    background = background_of(model)
    texts = {text_code(text): text for text in background.texts}

    def cells(column: Column, values: Array) -> Any:
        if column.kind == "number":
            return values
        if column.kind == "date":
            return pd.to_datetime(values, unit="s")
        known = texts if column.kind == "text" else dict(enumerate(column.levels))
        return pd.Series(values).map(known)

    columns = zip(model.predictor.schema.columns, background.values.T, strict=True)
    return pd.DataFrame({column.name: cells(column, values) for column, values in columns})
