"""A small model of how large each row's error is, cross-fitted on the out-of-fold errors."""

from typing import Any

import numpy as np

from automl.core.arrays import Array
from automl.data.schema import Schema
from automl.data.splits import Split
from automl.families.tree_export import from_lightgbm
from automl.runtime.profile import quantiles
from automl.runtime.uncertainty import SpreadInputs, SpreadModel

MOST_COLUMNS = 50
_LEAST_ROWS = 100
_N_MARKS = 30
_POWERS = np.linspace(0.7, 1.4, 15).tolist()
_LEAST_GAIN = 0.002  # in log-likelihood per row; less is noise


def fit_spread(
    schema: Schema, cells: Array, centres: Array, errors: Array, splits: list[Split], seed: int
) -> tuple[SpreadModel, Array] | None:
    """The model, and each row's spread from the fold that left it out. None if it is no use."""
    sizes = np.abs(errors).clip(max=np.quantile(np.abs(errors), 0.995))
    if len(sizes) < _LEAST_ROWS or len(splits) < 2 or not sizes.any():
        return None
    try:
        import lightgbm
    except (ImportError, OSError):  # as on macOS without libomp
        return None
    sizes = sizes / sizes.mean() + 0.02  # the gamma loss would chase an error of zero
    inputs = _inputs(schema, cells, centres)
    x = inputs(cells, centres)
    settings = {
        "objective": "gamma",
        "learning_rate": 0.2,
        "max_delta_step": 1.0,
        "num_leaves": int(np.clip(len(x) // 400, 3, 16)),
        "min_data_in_leaf": int(np.clip(len(x) // 100, 15, 80)),
        "feature_fraction_bynode": 0.7,
        "max_bin": 63,
        "seed": seed,
        "num_threads": 1,
        "force_col_wise": True,
        "feature_pre_filter": False,
        "verbose": -1,
    }
    stopping = lightgbm.early_stopping(5, verbose=False, min_delta=2e-4)
    folds: Any = lightgbm.cv(
        settings,
        lightgbm.Dataset(x, sizes),
        50,
        splits,
        callbacks=[stopping],
        return_cvbooster=True,
    )["cvbooster"]
    spreads = np.empty(len(x))
    for booster, (_, valid) in zip(folds.boosters, splits, strict=True):
        spreads[valid] = booster.predict(x[valid], num_threads=1)

    def loss(power: float) -> float:
        return np.log(np.mean(sizes / spreads**power)) + power * np.log(spreads).mean()

    power = min(_POWERS, key=loss)
    if loss(0) - loss(power) < _LEAST_GAIN:
        return None
    trees = tuple(from_lightgbm(b).first(b.best_iteration) for b in folds.boosters)
    return SpreadModel(inputs, trees, power), spreads**power


def _inputs(schema: Schema, cells: Array, centres: Array) -> SpreadInputs:
    kinds = np.array([column.kind for column in schema.columns])
    usable = np.flatnonzero(kinds != "text")
    if len(usable) > MOST_COLUMNS:
        # Chosen by the predictions: a choice by the errors would leak into the cross-fitting.
        every = 1 + cells.size // 1_000_000
        known, levels = cells[::every, usable], centres[::every] - centres[::every].mean()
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
