"""Attributions as a `shap.Explanation` over the columns of the user's own frame."""

from typing import Any

import numpy as np
import pandas as pd

from automl.data.frames import locate
from automl.explain.shapley import explain
from automl.runtime.model import Model


def shap_explanation(model: Model, frame: pd.DataFrame) -> Any:
    """A column that the model does not use gets zero."""
    import shap  # slow to import, and needed only for its container

    schema, target = model.predictor.schema, model.predictor.target
    attributions = explain(model, model.read(frame).table)
    positions = np.array(locate([column.name for column in schema.columns], list(frame.columns)))
    values = np.zeros((*frame.shape, len(attributions.base)))
    values[:, positions] = attributions.values
    # shap's plots colour by `data`, which must be numbers; they label with `display_data`.
    data = np.full(frame.shape, np.nan)
    data[:, positions] = attributions.table.values
    is_multiclass = target.task == "multiclass"
    outputs = target.sorted_order if is_multiclass else 0
    return shap.Explanation(
        values[:, :, outputs],
        base_values=np.tile(attributions.base, (len(frame), 1))[:, outputs],
        data=data,
        display_data=frame.to_numpy(dtype=object),
        feature_names=list(frame.columns),
        output_names=[str(c) for c in target.decode(target.sorted_order)]
        if is_multiclass
        else None,
    )
