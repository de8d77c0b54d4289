"""A small model of how large each row's error is, cross-fitted on the out-of-fold errors."""

import numpy as np

from automl.core.arrays import Array
from automl.core.sampling import one_in
from automl.data.schema import Schema
from automl.data.splits import Split
from automl.learners.boosting.booster import Booster
from automl.runtime.binned import BinnedTrees
from automl.runtime.profile import quantiles
from automl.runtime.uncertainty import SpreadInputs, SpreadModel

MOST_COLUMNS = 50
_LEAST_ROWS = 100
_N_MARKS = 30
_MOST_ROUNDS, _PATIENCE = 50, 5
_POWERS = np.linspace(0.7, 1.4, 15).tolist()
_LEAST_GAIN = 0.002  # in log-likelihood per row; less is noise


def fit_spread(
    schema: Schema, cells: Array, centres: Array, errors: Array, splits: list[Split], seed: int
) -> tuple[SpreadModel, Array] | None:
    """The model, and each row's spread from the fold that left it out. None if it is no use."""
    sizes = np.abs(errors).clip(max=np.quantile(np.abs(errors), 0.995))
    if len(sizes) < _LEAST_ROWS or len(splits) < 2 or not sizes.any():
        return None
    sizes = sizes / sizes.mean()
    inputs = _inputs(schema, cells, centres)
    trees, logs = _cross_fit(inputs(cells, centres), sizes, splits, seed)
    power = min(_POWERS, key=lambda power: _loss(sizes, power * logs))
    if _loss(sizes, 0 * logs) - _loss(sizes, power * logs) < _LEAST_GAIN:
        return None
    return SpreadModel(inputs, trees, power), np.exp(power * logs)


def _loss(sizes: Array, logs: Array) -> float:
    """Of errors whose scale is in proportion to exp(logs), as a Laplace log-likelihood."""
    return float(np.log(np.mean(sizes * np.exp(-logs))) + logs.mean())


def _cross_fit(
    x: Array, sizes: Array, splits: list[Split], seed: int
) -> tuple[tuple[BinnedTrees, ...], Array]:
    """The folds grow in step and stop at one round. Also gives each row's log spread."""
    boosters = [
        Booster(
            loss="tweedie",
            learning_rate=0.2,
            leaves=int(np.clip(len(x) // 400, 3, 16)),
            leaf_rows=float(np.clip(len(x) // 100, 15, 80)),
            ridge=5.0,
            column_share=0.8,
            bins=64,
            seed=seed,
        )
        for _ in splits
    ]
    runs = [
        booster.train(x[train], sizes[train, None], None, x[valid])
        for booster, (train, valid) in zip(boosters, splits, strict=True)
    ]
    logs, least_loss, best_round, best_logs = np.zeros(len(x)), np.inf, 0, np.zeros(len(x))
    for rounds in range(1, _MOST_ROUNDS + 1):
        for run, (_, valid) in zip(runs, splits, strict=True):
            logs[valid] = next(run)[:, 0]
        if (loss := _loss(sizes, logs)) < least_loss - _LEAST_GAIN / 10:
            least_loss, best_round, best_logs = loss, rounds, logs.copy()
        elif rounds >= best_round + _PATIENCE:
            break
    return tuple(booster.trees().first(best_round) for booster in boosters), best_logs


def _inputs(schema: Schema, cells: Array, centres: Array) -> SpreadInputs:
    kinds = np.array([column.kind for column in schema.columns])
    usable = np.flatnonzero(kinds != "text")
    if len(usable) > MOST_COLUMNS:
        # Chosen by the predictions: a choice by the errors would leak into the cross-fitting.
        kept = one_in(1 + cells.size // 1_000_000, len(cells))
        known, levels = cells[np.ix_(kept, usable)], centres[kept] - centres[kept].mean()
        is_high = known > quantiles(known, np.array([0.5]))
        ties = np.abs(levels @ is_high) / (is_high.std(axis=0) + 0.01)
        usable = usable[np.argsort(-ties, kind="stable")[:MOST_COLUMNS]]
    numbers, categories = usable[kinds[usable] != "category"], usable[kinds[usable] == "category"]
    marks = quantiles(cells[:, numbers], np.arange(_N_MARKS) / _N_MARKS).T
    counts = tuple(_counts(cells[:, at], len(schema.columns[at].levels)) for at in categories)
    return SpreadInputs(numbers, marks, categories, counts)


def _counts(codes: Array, n_levels: int) -> Array:
    """Of each level, then of missing and of unseen ones. A fraction sets equal counts apart."""
    counts = np.bincount(np.nan_to_num(codes, nan=n_levels).astype(int), minlength=n_levels + 1)
    return np.append(counts + np.linspace(0, 0.9, n_levels + 1), 0).astype(np.float32)
