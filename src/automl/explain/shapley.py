"""Interventional Shapley values of the whole predictor, over the user's own columns.

The walks are fixed once per model, so a row's values do not depend on the rows beside it.
docs/explanations.md has the method, and says when it is exact.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from automl.core.arrays import Array
from automl.data.table import Table
from automl.explain.background import choose_background
from automl.explain.design import MOST_EXACT_COLUMNS, every_walk, rounds_within, sampled_walks
from automl.explain.memory import once_per_model
from automl.explain.parts import Part
from automl.explain.pilot import FULL, QUICK, Effort, pilot_of
from automl.explain.walks import Walks
from automl.runtime.model import Model
from automl.runtime.predictor import in_threads
from automl.runtime.words import Corpus

_MOST_ROWS_A_PIECE = 128
_LEAST_PIECES = 8
_VALUES_A_PIECE = 2**20

Route = tuple[Part, int, Walks]  # for one share of one part


@dataclass(frozen=True)
class Attributions:
    table: Table
    values: Array  # rows by the schema's columns by outputs
    base: Array  # with the sum over columns, the prediction in `unit`
    unit: str


@dataclass(frozen=True)
class _Explainer:
    background: Table
    base: Array
    routes: list[Route]
    offsets: Array  # columns by outputs: the walks' mean over the background, which should be zero
    doubts: Array  # by column: the variance that comes of leaving background rows out


def explain(model: Model, table: Table, effort: Effort = FULL) -> Attributions:
    predictor, explainer = model.predictor, _explainer_of(model, effort)
    corpus = Corpus(tuple(dict.fromkeys(table.texts + model.sample.texts)))
    corpus.prepare()

    def settled(rows: Array) -> Array:
        values = _walked(explainer.routes, corpus, rows) - explainer.offsets
        gaps = predictor.score_values(rows, corpus) - explainer.base - values.sum(axis=1)
        return values + gaps[:, None] * _shares_of_gap(explainer.doubts, values)

    values, base = _in_pieces(settled, table.values, len(explainer.base)), explainer.base
    link, target = predictor.link, predictor.target
    if link.task == "regression":
        unit = f"log(1 + {target.name})" if link.logarithmic else target.name
        values *= link.scale
        return Attributions(table, values, base * link.scale + link.centre, unit)
    unit = f"log-odds of {target.labels[1]!r}" if link.task == "binary" else "log-probability"
    return Attributions(table, values, base, unit)


def background_of(model: Model) -> Table:
    """The stored rows that `explain` compares a row with."""
    return _explainer_of(model, FULL).background


def explain_sample(model: Model, seconds: float) -> Attributions:
    """As many of the stored training rows as the time allows, against a small background."""
    sample, deadline, n_trial = model.sample, time.monotonic() + seconds, 4
    _explainer_of(model, QUICK)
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


@once_per_model
def _explainer_of(model: Model, effort: Effort) -> _Explainer:
    predictor, pilot = model.predictor, pilot_of(model, effort)
    n_shares = predictor.n_shares
    per_pass = max(1, min(effort.n_background, len(pilot.rows)) // n_shares)
    background = choose_background(pilot, per_pass * n_shares)
    rounds = rounds_within(effort.per_row, pilot, n_shares, per_pass)
    routes: list[Route] = []
    for at, part in enumerate(pilot.parts):
        if len(part.columns) <= MOST_EXACT_COLUMNS:
            by_share, rounds[at] = every_walk(part, background), per_pass
        else:
            by_share = sampled_walks(part, background, rounds[at], seed=at)
        routes += [(part, share, walks) for share, walks in enumerate(by_share)]
    corpus = Corpus(model.sample.texts)
    corpus.prepare()
    base = predictor.score_values(background, corpus).mean(axis=0)
    own = _in_pieces(partial(_walked, routes, corpus), background, len(base))
    doubts = (pilot.tangles**2 * (1 / rounds.clip(1, per_pass) - 1 / per_pass)).sum(axis=0)
    return _Explainer(Table(background, model.sample.texts), base, routes, own.mean(axis=0), doubts)


def _walked(routes: list[Route], corpus: Corpus, rows: Array) -> Array:
    values = np.zeros((*rows.shape, routes[0][0].n_outputs))
    for part, share, walks in routes:
        values += walks.effects(part.scorer(share, corpus), rows, part.n_outputs)
    return values


def _shares_of_gap(doubts: Array, values: Array) -> Array:
    """What the walks leave unexplained goes to the least certain columns, never to an idle one."""
    weights = doubts[:, None] + 1e-9 * np.abs(values)
    totals = weights.sum(axis=1, keepdims=True)
    return weights / np.where(totals > 0, totals, 1)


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
