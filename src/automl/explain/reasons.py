"""Each row's strongest SHAP values, in plain words."""

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.data.cells import spell
from automl.data.frames import locate
from automl.data.schema import Column, Parsed
from automl.data.table import UNSEEN, Table
from automl.explain.shapley import explain
from automl.runtime.model import Model

_VALUES_AT_ONCE = 2**23
_NEGLIGIBLE = 1e-6  # of a row's strongest effect: rounding, not a reason
_MOST_CHARACTERS = 40


def reasons(model: Model, frame: pd.DataFrame, parsed: Parsed, n: int) -> list[list[str]]:
    """Each row's `n` strongest reasons, or as many as it has, the strongest first.

    They speak of the target's amount, of the positive class, or of the class predicted. `parsed`
    is the frame as it was read for its predictions: a few rows alone might read differently.
    """
    columns = model.predictor.schema.columns
    positions = locate([column.name for column in columns], [str(name) for name in frame.columns])
    values, said = parsed.table.values, list[list[str]]()
    size = max(1, _VALUES_AT_ONCE // (len(columns) * len(model.predictor.bias)))
    for first in range(0, len(frame), size):
        effects, subjects = _effects(model, Table(values[first : first + size], parsed.table.texts))
        cells = frame.iloc[first : first + size, positions].to_numpy(dtype=object)
        for row, (own, subject) in enumerate(zip(effects, subjects, strict=True)):
            read, unreadable = values[first + row], parsed.unreadable[first + row]
            said.append([])
            for at in _strongest(own, n):
                fact = _fact(columns[at], cells[row, at], read[at], unreadable[at])
                said[-1].append(f"{fact}, which {_consequence(model, subject, own[at])}")
    return said


def _effects(model: Model, table: Table) -> tuple[Array, list[str]]:
    """Rows by columns, and what each row's effects are effects on."""
    attributions, target = explain(model, table), model.predictor.target
    if target.task == "multiclass":
        labels = model.decisions(model.values(table))
        outputs = pd.Index(target.labels).get_indexer(labels)
        effects = attributions.values[np.arange(len(table)), :, outputs]
        return effects, [_quoted(label) for label in labels]
    effects = attributions.values[:, :, 0]
    if target.task == "binary":
        return effects, [_quoted(target.labels[1])] * len(table)
    if model.predictor.link.logarithmic:  # back to the target's units, in the same proportions
        totals = effects.sum(axis=1, keepdims=True)
        slopes = np.divide(np.expm1(totals), totals, out=np.ones_like(totals), where=totals != 0)
        effects = effects * slopes * np.exp(attributions.base)
    return effects, [target.name] * len(table)


def _strongest(effects: Array, n: int) -> Array:
    sizes = np.abs(effects)
    order = np.argsort(-sizes, kind="stable")[:n]
    return order[sizes[order] > _NEGLIGIBLE * sizes.max()]


def _fact(column: Column, cell: object, value: float, is_unreadable: bool) -> str:
    if np.isnan(value):
        return f"{column.name} is {'unreadable' if is_unreadable else 'missing'}"
    if column.kind in ("number", "date"):
        return f"{column.name} is {spell(cell) if isinstance(cell, str) else column.show(value)}"
    is_new = column.kind == "category" and value == UNSEEN
    return f"{column.name} is {_quoted(cell)}{' (new to the model)' * bool(is_new)}"


def _consequence(model: Model, subject: str, effect: float) -> str:
    if model.predictor.target.labels:
        return f"makes {subject} {'more' if effect > 0 else 'less'} likely"
    amount = float(f"{abs(effect):.3g}")
    return f"{'raises' if effect > 0 else 'lowers'} {subject} by {amount:,.15g}"


def _quoted(cell: object) -> str:
    """One short line.

    >>> _quoted("a long\\nstory " * 9)
    "'a long story a long story a long story …'"
    """
    line = " ".join(spell(cell).split())
    return f"'{line if len(line) <= _MOST_CHARACTERS else line[: _MOST_CHARACTERS - 1] + '…'}'"
