"""Interventional Shapley values of the whole predictor, over the user's own columns.

A row is explained against each background row by swapping its cells in, one column at a time, in a
random order and then in the reverse order. The steps add up to the prediction exactly, effects of
up to two columns at once are shared exactly, and a column that the model ignores gets zero. Each
background row is scored by one share of the fold models, which divides the cost by their number.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from automl.core.arrays import Array
from automl.data.table import Table
from automl.runtime.model import Model
from automl.runtime.predictor import in_threads
from automl.runtime.words import Corpus

N_BACKGROUND = 24
_CELLS_AT_ONCE = 2_000_000
_ROWS_AT_ONCE = 2048
_EXPLAINED_AT_ONCE = 100


@dataclass(frozen=True)
class Attributions:
    table: Table
    values: Array  # rows by the schema's columns by outputs
    base: Array  # with the sum over columns, the prediction in `unit`
    unit: str


def explain(model: Model, table: Table, n_background: int = N_BACKGROUND) -> Attributions:
    predictor, n_columns = model.predictor, table.values.shape[1]
    corpus = Corpus(tuple(dict.fromkeys(table.texts + model.sample.texts)))
    corpus.prepare()
    n_shares = predictor.n_shares
    per_share = max(1, n_background // n_shares)
    backgrounds = np.resize(model.sample.values, (n_shares, per_share, n_columns))

    def over_share(piece: tuple[int, int]) -> Array:
        first, share = piece
        rows = table.values[first : first + _EXPLAINED_AT_ONCE]
        totals = np.zeros((len(rows), n_columns, len(predictor.bias)))
        for term, (number, background) in product(
            predictor.terms(share), enumerate(backgrounds[share])
        ):
            order = np.random.default_rng([share, number]).permutation(term.view.columns)
            for direction in (order, order[::-1]):
                _add_walk(totals, partial(term, corpus=corpus), rows, background, direction)
        return totals / (2 * n_shares * per_share)

    values = np.zeros((len(table), n_columns, len(predictor.bias)))
    pieces = list(product(range(0, len(table), _EXPLAINED_AT_ONCE), range(n_shares)))
    for (first, _), part in zip(pieces, in_threads(over_share, pieces), strict=True):
        values[first : first + len(part)] += part
    starts = [predictor.score_values(rows, corpus, share) for share, rows in enumerate(backgrounds)]
    base, link, target = np.mean(starts, axis=(0, 1)), predictor.link, predictor.target
    if link.task == "regression":
        unit = f"log(1 + {target.name})" if link.logarithmic else target.name
        return Attributions(table, values * link.scale, base * link.scale + link.centre, unit)
    unit = f"log-odds of {target.labels[1]!r}" if link.task == "binary" else "log-probability"
    return Attributions(table, values, base, unit)


def _add_walk(
    totals: Array, score: Callable[[Array], Array], rows: Array, background: Array, order: Array
) -> None:
    """Add what each swap changes on the way from the background row to each of the rows."""
    cells, start = rows[:, order], background[order]
    differs = (cells != start) & ~(np.isnan(cells) & np.isnan(start))
    row_of, step_of = np.nonzero(differs)  # only these swaps can change anything
    if not len(row_of):
        return
    turn = np.full(rows.shape[1], len(order))
    turn[order] = np.arange(len(order))
    size = int(np.clip(_CELLS_AT_ONCE // rows.shape[1], 1, _ROWS_AT_ONCE))
    row_of, step_of = np.append(0, row_of), np.append(-1, step_of)  # first, the background itself
    batches = (slice(first, first + size) for first in range(0, len(row_of), size))
    mixed = (np.where(turn <= step_of[b, None], rows[row_of[b]], background) for b in batches)
    scores = np.vstack([score(batch) for batch in mixed])
    follows_own_row = (row_of[1:] == row_of[:-1])[:, None]
    before = np.where(follows_own_row, scores[:-1], scores[0])
    totals[row_of[1:], order[step_of[1:]]] += scores[1:] - before


def explain_sample(model: Model, seconds: float) -> Attributions:
    """As many of the stored training rows as the time allows, against a small background."""
    sample, n_background = model.sample, 12
    # The first rows are the background, so the examples come from the end.
    rows, n_trial = sample.values[::-1], 4
    model.predictor.scores(Table(rows[:1], sample.texts))  # loads whatever is loaded lazily
    parts: list[Attributions] = []
    deadline, n_done, n_next = time.monotonic() + seconds, 0, n_trial
    while n_next >= n_trial and n_done < len(rows):
        started = time.monotonic()
        parts.append(
            explain(model, Table(rows[n_done : n_done + n_next], sample.texts), n_background)
        )
        n_done += n_next
        now = time.monotonic()
        n_next = int(n_next * (deadline - now) / max(now - started, 1e-3))
    values = np.concatenate([part.values for part in parts])
    return Attributions(
        Table(rows[: len(values)], sample.texts), values, parts[0].base, parts[0].unit
    )
