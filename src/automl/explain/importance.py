"""How much the model relies on each column."""

from automl.explain.pilot import FULL, pilot_of
from automl.runtime.model import Model


def column_weights(model: Model) -> dict[str, float]:
    """Each column's share of the mean absolute effect on the stored rows, the greatest first.

    The shares add up to 1, unless no column moves the prediction at all.
    """
    strengths = pilot_of(model, FULL).strengths
    shares = (strengths / (strengths.sum() or 1)).tolist()
    names = (column.name for column in model.predictor.schema.columns)
    return dict(sorted(zip(names, shares, strict=True), key=lambda pair: -pair[1]))
