"""Interventional Shapley values of the whole predictor, over the user's own columns.

The walks are fixed once per model, so a row's values do not depend on the rows beside it.
docs/explanations.md has the method, and says when it is exact.
"""

import time
from dataclasses import dataclass

import numpy as np

from automl.core.arrays import Array
from automl.data.table import Table
from automl.explain.explainer import explainer_of
from automl.explain.pilot import FULL, QUICK, Effort
from automl.runtime.model import Model


@dataclass(frozen=True)
class Attributions:
    table: Table
    values: Array  # rows by the schema's columns by outputs
    base: Array  # with the sum over columns, the prediction in `unit`
    unit: str


def explain(model: Model, table: Table, effort: Effort = FULL) -> Attributions:
    explainer, link, target = (
        explainer_of(model, effort),
        model.predictor.link,
        model.predictor.target,
    )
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


def explain_sample(model: Model, seconds: float) -> Attributions:
    """As many of the stored training rows as the time allows, against a small background."""
    sample, deadline, n_trial = model.sample, time.monotonic() + seconds, 4
    explainer_of(model, QUICK)  # so that the first batch times the rows alone
    parts: list[Attributions] = []
    n_done, n_next = 0, n_trial
    while n_next >= n_trial and n_done < len(sample):
        started = time.monotonic()
        rows = sample.values[n_done : n_done + n_next]
        parts.append(explain(model, Table(rows, sample.texts), QUICK))
        n_done += n_next
        now = time.monotonic()
        n_next = int(n_next * (deadline - now) / max(now - started, 1e-3))
    values = np.concatenate([part.values for part in parts])
    done = Table(sample.values[: len(values)], sample.texts)
    return Attributions(done, values, parts[0].base, parts[0].unit)
