"""What drives the predictions: SHAP values, laid out for drawing."""

import time
from dataclasses import dataclass, replace

import numpy as np

from automl.core.arrays import Array
from automl.data.schema import Column
from automl.data.table import Table
from automl.explain.memory import once_per_model
from automl.explain.pilot import Effort
from automl.explain.shapley import Attributions, explain
from automl.report.drawing.axes import Axis
from automl.report.drawing.swarm import Swarm, swarm
from automl.report.sections.columns import Cells, commonest
from automl.report.wording import counted, number, percent, quoted
from automl.runtime.model import Model

_IN_SUMMARY, _IN_DEPENDENCE, _IN_FORCE = 12, 6, 8
_MOST_LEVELS = 6
# Plots need less than a row's reasons do, and show only the leading columns.
_EFFORT = Effort(n_background=12, per_row=50, pilot=600, most_for_one_round=100)
_BATCH_ROWS = 50


@dataclass(frozen=True)
class Driver:
    column: Column
    share: float  # of all the influence
    label: str | None  # with several classes, the one that it moves most
    values: Array
    effects: Array
    cells: tuple[float | str, ...] = ()  # the values, with levels, dates and texts spelled out

    @property
    def towards(self) -> str:
        return "" if self.label is None else f"for {quoted(self.label)}"


@dataclass(frozen=True)
class Swarms:
    rows: list[Swarm]
    axis: Axis


@dataclass(frozen=True)
class Dependence:
    driver: Driver
    by_level: Swarms | None  # None where a scatter plot suits better


@dataclass(frozen=True)
class Push:
    name: str
    cell: str
    effect: float
    start: float  # its left end in the force plot


@dataclass(frozen=True)
class Force:
    """One row. Pushes up come from the left, pushes down from the right, and meet at `result`."""

    prediction: str
    base: float
    result: float
    pushes: list[Push]
    axis: Axis


@dataclass(frozen=True)
class Influence:
    n_rows: int
    unit: str
    drivers: list[Driver]  # strongest first
    summary: Swarms
    dependences: list[Dependence]
    force: Force

    @property
    def shares(self) -> list[tuple[str, float]]:
        return [(driver.column.name, driver.share) for driver in self.drivers]


@once_per_model
def influence_of(model: Model, seconds: float) -> Influence | None:
    """It depends on the clock, so only if it is kept do the page, the card and the JSON agree."""
    if not model.predictor.members or not len(model.sample):
        return None
    return summarise_influence(model, explain_stored_rows(model, seconds))


def explain_stored_rows(model: Model, seconds: float) -> Attributions:
    """One batch of them in any case, and more until the time is up."""
    sample, deadline = model.sample, time.monotonic() + seconds
    parts: list[Attributions] = []
    for first in range(0, len(sample), _BATCH_ROWS):
        batch = Table(sample.values[first : first + _BATCH_ROWS], sample.texts)
        parts.append(explain(model, batch, _EFFORT))
        if time.monotonic() >= deadline:
            break
    values = np.concatenate([part.values for part in parts])
    return replace(parts[0], table=Table(sample.values[: len(values)], sample.texts), values=values)


def summarise_influence(model: Model, shap: Attributions) -> Influence | None:
    """None if no column moves the predictions."""
    cells = Cells(shap.table)
    drivers = _drivers(model, shap, cells)
    if not drivers:
        return None
    axis = Axis.over(*(driver.effects for driver in drivers))
    rows = [
        swarm(d.column.name, d.effects, axis, d.values if _is_ordered(d) else None, d.towards)
        for d in drivers
    ]
    dependences = [
        Dependence(driver, None if _is_continuous(driver) else _by_level(driver, cells))
        for driver in drivers[:_IN_DEPENDENCE]
    ]
    force = _force(model, shap, cells)
    return Influence(len(shap.table), shap.unit, drivers, Swarms(rows, axis), dependences, force)


def _is_ordered(driver: Driver) -> bool:
    return driver.column.kind in ("number", "date")


def _is_continuous(driver: Driver) -> bool:
    return _is_ordered(driver) and len(np.unique(driver.values)) > 3  # not a flag with blanks


def _drivers(model: Model, shap: Attributions, cells: Cells) -> list[Driver]:
    columns, target = model.predictor.schema.columns, model.predictor.target
    strengths = np.abs(shap.values).mean(axis=0)
    totals, outputs = strengths.sum(axis=1), strengths.argmax(axis=1)
    return [
        Driver(
            columns[at],
            totals[at] / totals.sum(),
            str(target.labels[outputs[at]]) if target.task == "multiclass" else None,
            shap.table.values[:, at],
            shap.values[:, at, outputs[at]],
            cells.spelled(columns[at], shap.table.values[:, at]),
        )
        for at in np.argsort(-totals, kind="stable")[:_IN_SUMMARY]
        if totals[at] > 1e-6 * totals.sum()
    ]


def _by_level(driver: Driver, cells: Cells) -> Swarms:
    """A category's commonest levels, or the texts that push hardest each way."""

    def effects_at(level: float) -> Array:
        rows = np.isnan(driver.values) if np.isnan(level) else driver.values == level
        return driver.effects[rows]

    most = len(driver.values) if driver.column.kind == "text" else _MOST_LEVELS
    levels = sorted(commonest(driver.values, most), key=lambda level: -effects_at(level).mean())
    del levels[_MOST_LEVELS // 2 : -_MOST_LEVELS // 2]
    axis = Axis.over(*map(effects_at, levels))
    return Swarms([swarm(cells.show(driver.column, x), effects_at(x), axis) for x in levels], axis)


def _force(model: Model, shap: Attributions, cells: Cells) -> Force:
    scores = shap.base + shap.values.sum(axis=1)
    # A high prediction has something to show; the very highest may be a freak.
    row = np.argsort(scores.max(axis=1))[int(0.9 * (len(scores) - 1))]
    output = int(scores[row].argmax())
    effects, values = shap.values[row, :, output], shap.table.values[row]
    columns, order = model.predictor.schema.columns, np.argsort(-np.abs(effects), kind="stable")
    named, rest = np.split(order, [_IN_FORCE if len(order) > _IN_FORCE + 1 else len(order)])
    parts = [(columns[at].name, cells.show(columns[at], values[at]), effects[at]) for at in named]
    parts.append((counted(len(rest), "other column"), "", effects[rest].sum()))
    result = left = right = float(scores[row, output])
    pushes = []
    for name, cell, effect in parts:
        if effect > 0:
            left -= effect
            pushes.append(Push(name, cell, effect, left))
        elif effect < 0:
            pushes.append(Push(name, cell, effect, right))
            right -= effect
    base = float(shap.base[output])
    prediction = _prediction(model, Table(values[None], shap.table.texts), output)
    return Force(prediction, base, result, pushes, Axis(left, right))


def _prediction(model: Model, row: Table, output: int) -> str:
    target, predicted = model.predictor.target, model.values(row)[0]
    if target.task == "regression":
        return f"a prediction of {number(predicted)}"
    position = 1 if target.task == "binary" else output
    return f"a probability of {percent(predicted[position])} for {quoted(target.labels[position])}"
