"""Outcomes and errors in the groups of a protected column, and the columns that stand in for it."""

import numpy as np

from automl.core.arrays import Array
from automl.core.metrics import Predictions, all_scores
from automl.core.sampling import one_in
from automl.core.tasks import Task
from automl.data.schema import Schema
from automl.runtime.decisions import GroupOutcome, Proxy
from automl.runtime.holdout import Holdout
from automl.runtime.profile import quantiles

_N_PROXIES = 5
_LEAST_STRENGTH = 0.1
_N_BINS = 20
_MOST_ROWS, _MOST_CELLS = 20_000, 1_500_000


def outcomes_by_group(
    names: list[str], groups: Array, made: Holdout, task: Task, tilt: Array | None
) -> tuple[GroupOutcome, ...]:
    """`groups` has each row's position in `names`."""
    present = sorted(np.unique(groups), key=lambda at: names[at] in ("(others)", "(missing)"))
    return tuple(_outcome(names[at], made.take(groups == at), task, tilt) for at in present)


def _outcome(name: str, made: Holdout, task: Task, tilt: Array | None) -> GroupOutcome:
    p = Predictions(made.truth, made.values, made.weights, tilt)
    scores = all_scores(task, p)
    scores.pop("adjusted_r2", None)  # it is about a whole fit, not a part of the rows
    if task == "regression":
        return GroupOutcome(name, len(p.truth), (p.mean(p.truth),), (p.mean(p.values),), scores)
    shares = p.confusion / p.confusion.sum()
    actual, predicted = shares.sum(axis=1), shares.sum(axis=0)
    if task == "binary":
        for truth, rate in enumerate(["false_alarm_rate", "miss_rate"]):
            if actual[truth]:
                scores[rate] = float(shares[truth, 1 - truth] / actual[truth])
    return GroupOutcome(name, len(p.truth), (*actual.tolist(),), (*predicted.tolist(),), scores)


def proxies_of(groups: Array, cells: Array, schema: Schema) -> tuple[Proxy, ...]:
    every = 1 + max(len(cells) // _MOST_ROWS, min(cells.size // _MOST_CELLS, len(cells) // 500))
    kept = one_in(every, len(cells))
    groups, cells = groups[kept].astype(int), cells[kept]
    marks = quantiles(cells, np.arange(_N_BINS) / _N_BINS).T
    proxies = []
    for column, values, edges in zip(schema.columns, cells.T, marks, strict=True):
        if column.kind in ("number", "date") and not column.maybe_code:
            values = np.searchsorted(np.append(edges, np.inf), values)
        proxies.append(Proxy(column.name, _strength(values, groups)))
    proxies.sort(key=lambda proxy: -proxy.strength)
    return tuple(proxy for proxy in proxies[:_N_PROXIES] if proxy.strength >= _LEAST_STRENGTH)


def _strength(values: Array, groups: Array) -> float:
    """The root of Goodman and Kruskal's tau, adjusted as R² is, so that many levels gain nothing.

    >>> sex = np.arange(400) % 2
    >>> _strength(np.arange(400) % 10, sex), _strength(np.arange(400) // 4, sex)
    (1.0, 0.0)
    """
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    n_rows, n_levels, n_groups = len(values), len(counts), groups.max() + 1
    total = n_rows - (np.bincount(groups) ** 2).sum() / n_rows
    if not 1 < n_levels < n_rows or total <= 0:
        return 0.0
    table = np.bincount(codes * n_groups + groups, minlength=n_levels * n_groups)
    within = n_rows - ((table.reshape(n_levels, n_groups) ** 2).sum(axis=1) / counts).sum()
    explained = 1 - (within / (n_rows - n_levels)) / (total / (n_rows - 1))
    by_luck = 4 * np.sqrt(2 * n_levels / (n_rows * (n_rows - n_levels)))
    return float(np.sqrt(explained)) if explained > min(by_luck, 0.9) else 0.0
