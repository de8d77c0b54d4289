"""Interventional Shapley values of the whole predictor, over the user's own columns.

The walks are fixed once per model, so a row's values do not depend on the rows beside it.
docs/explanations.md has the method, and says when it is exact.
"""

from dataclasses import dataclass

from automl.core.arrays import Array
from automl.data.table import Table
from automl.explain.explainer import explainer_of
from automl.explain.pilot import FULL, Effort
from automl.runtime.model import Model


@dataclass(frozen=True)
class Attributions:
    table: Table
    values: Array  # rows by the schema's columns by outputs
    base: Array  # with the sum over columns, the prediction in `unit`
    unit: str


def explain(model: Model, table: Table, effort: Effort = FULL) -> Attributions:
    explainer = explainer_of(model, effort)
    link, target = model.predictor.link, model.predictor.target
    values, base = explainer(table), explainer.base
    if link.task == "regression":
        unit = f"log(1 + {target.name})" if link.logarithmic else target.name
        values *= link.scale
        return Attributions(table, values, base * link.scale + link.centre, unit)
    unit = f"log-odds of {target.labels[1]!r}" if link.task == "binary" else "log-probability"
    return Attributions(table, values, base.copy(), unit)


def background_of(model: Model) -> Table:
    """The stored rows that `explain` compares a row with."""
    return explainer_of(model, FULL).background
