"""What is settled once for a model: its background, its walks and their correction."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from automl.core.arrays import Array
from automl.data.table import Table
from automl.explain.background import choose_background
from automl.explain.design import Design, design_for
from automl.explain.memory import once_per_model
from automl.explain.pilot import Effort, pilot_of
from automl.runtime.model import Model
from automl.runtime.predictor import Predictor
from automl.runtime.threads import in_threads
from automl.runtime.words import Corpus

_MOST_ROWS_A_PIECE = 128
_LEAST_PIECES = 8
_VALUES_A_PIECE = 2**20
_N_CHECKED_ROWS = 16
_TOLERATED_ERROR = 0.06
_MOST_EXTRA_COST = 4


@dataclass(frozen=True)
class Explainer:
    predictor: Predictor
    background: Table
    base: Array
    design: Design
    # Exact values average to zero over the background, so the walks' average there is an error.
    # Removing it makes a column that acts alone exact, however few rows it was walked from.
    offsets: Array

    def __call__(self, table: Table) -> Array:
        """Rows by columns by outputs, on the scale of the scores."""
        corpus = Corpus(tuple(dict.fromkeys(table.texts + self.background.texts)))
        corpus.prepare()
        return _in_pieces(partial(self._values, corpus=corpus), table.values, len(self.base))

    def _values(self, rows: Array, corpus: Corpus) -> Array:
        values = self.design.effects(rows, corpus) - self.offsets
        gaps = self.predictor.score_values(rows, corpus) - self.base - values.sum(axis=1)
        # What the walks leave unexplained goes to the least certain columns, never to an idle one.
        claims = self.design.doubts[:, None] + 1e-9 * np.abs(values)
        totals = claims.sum(axis=1)
        return values + claims * (gaps / np.where(totals > 0, totals, 1))[:, None]


@once_per_model
def explainer_of(model: Model, effort: Effort) -> Explainer:
    predictor, pilot, corpus = model.predictor, pilot_of(model, effort), Corpus(model.sample.texts)
    corpus.prepare()
    per_pass = max(1, min(effort.n_background, len(pilot.rows)) // pilot.n_shares)
    background = choose_background(pilot, per_pass * pilot.n_shares)
    base = predictor.score_values(background, corpus).mean(axis=0)

    def walked(design: Design, rows: Array) -> Array:
        return _in_pieces(partial(design.effects, corpus=corpus), rows, len(base))

    design = design_for(pilot, background, effort.per_row, seed=0)
    own = walked(design, background)
    if background.shape[1] <= effort.most_checked_columns:
        rival = design_for(pilot, background[::-1], effort.per_row, seed=1)
        error = _error_of_either(own[:_N_CHECKED_ROWS], walked(rival, background[:_N_CHECKED_ROWS]))
        if error > _TOLERATED_ERROR:
            growth = min(_MOST_EXTRA_COST, (error / _TOLERATED_ERROR) ** 2)
            design = design_for(pilot, background, growth * effort.per_row, seed=0)
            own = walked(design, background)
    rows = Table(background, model.sample.texts)
    return Explainer(predictor, rows, base, design, own.mean(axis=0))


def _error_of_either(first: Array, second: Array) -> float:
    """Of two independent estimates: the mean absolute error over the mean absolute value."""
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    return np.abs(first - second).mean() / np.sqrt(2) / (np.abs(first).mean() or 1)


def _in_pieces(work: Callable[[Array], Array], rows: Array, n_outputs: int) -> Array:
    values = np.empty((*rows.shape, n_outputs))
    most = min(_MOST_ROWS_A_PIECE, _VALUES_A_PIECE // (rows.shape[1] * n_outputs))
    size = max(1, min(most, -(-len(rows) // _LEAST_PIECES)))

    def fill(first: int) -> Array:
        piece = slice(first, first + size)
        values[piece] = work(np.ascontiguousarray(rows[piece], np.float64))
        return values[piece]

    in_threads(fill, range(0, len(rows), size))
    return values
