"""Transformers of categories, and of anything else whose values repeat."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.data.schema import Schema
from automl.features.encoder import Encoder, Feature
from automl.features.fold import Fold
from automl.runtime.encoders import Codes, Levels, Lookup, OneHot, cell_keys


def each_alone(n_inputs: int) -> Array:
    return np.arange(n_inputs)[:, None]


def _find_levels(x: Array, groups: Array) -> tuple[Levels, Array]:
    """The levels that occur, and each row's level in each group."""
    keys = cell_keys(x, groups)
    positions, distinct = pd.factorize(keys.ravel())
    return Levels(groups, distinct), positions.reshape(keys.shape)


@dataclass(eq=False, repr=False)
class TargetMeans(Encoder):
    """Each level's smoothed mean of the target, and optionally how common it is.

    Training rows get means from other rows only. Unlike scikit-learn's TargetEncoder, this honours
    weights and time order, and takes crosses of columns.
    """

    fold: Fold
    groups: Array
    smoothing: float
    with_counts: bool = False

    def fit_transform(self, x: Array, y: object = None) -> Array:
        levels, positions = _find_levels(x, self.groups)
        table = self._table(levels, positions, np.arange(len(x)))
        self.step_ = Lookup(levels, table)
        encoded = np.zeros((*positions.shape, table.shape[1]), np.float32)
        for train, held_out in self.fold.inner_splits:
            encoded[held_out] = self._table(levels, positions, train)[positions[held_out]]
        return encoded.reshape(len(x), -1)

    def learn(self, x: Array) -> Lookup:
        self.fit_transform(x)
        return self.step_

    def _table(self, levels: Levels, positions: Array, rows: Array) -> Array:
        cells, weights = positions[rows].ravel(), self.fold.weights[rows]

        def total(per_row: Array) -> Array:
            return np.bincount(cells, np.repeat(per_row, len(self.groups)), len(levels.keys) + 1)

        counts = total(weights)
        responses = self.fold.responses[rows]
        responses = responses - np.average(responses, axis=0, weights=weights)
        columns = [total(weights * r) / (counts + self.smoothing) for r in responses.T]
        if self.with_counts:
            columns.append(np.log1p(counts))
        return np.column_stack(columns).astype(np.float32)

    def describe(self, inputs: list[Feature]) -> list[Feature]:
        features = []
        for group in self.groups:
            label = " × ".join(inputs[i].label for i in group)
            column = inputs[group[0]].column if len(group) == 1 else None
            features += [Feature(label, column, is_derived=True)] * self.step_.table.shape[1]
        return features


@dataclass(eq=False, repr=False)
class TargetOrder(Encoder):
    """One number per level, so that a tree can part the levels that differ in a single split."""

    fold: Fold

    def learn(self, x: Array) -> Lookup:
        levels, positions = _find_levels(x, each_alone(x.shape[1]))
        table = np.zeros((len(levels.keys) + 1, 1), np.float32)
        for cells in positions.T:
            counts = np.bincount(cells, self.fold.weights, len(table))[:, None] + 5
            weighted = self.fold.responses.T * self.fold.weights
            means = np.column_stack([np.bincount(cells, r, len(table)) for r in weighted]) / counts
            # With several classes, the direction in which the levels differ most.
            direction = np.linalg.eigh((means * counts).T @ means)[1][:, -1]
            own = np.unique(cells)
            # Levels with equal means must stay apart: they may differ in an interaction.
            order = np.argsort(np.append(means[own] @ direction, 0), kind="stable")
            ranks = np.argsort(order)
            table[own, 0] = ranks[:-1] - ranks[-1]
        return Lookup(levels, table)

    def describe(self, inputs: list[Feature]) -> list[Feature]:
        return [feature.derived(feature.label) for feature in inputs]


@dataclass(eq=False, repr=False)
class Indicators(Encoder):
    """A flag for each of a column's commonest levels; missing is a level, and unknown is none."""

    schema: Schema
    most_levels: int
    least_rows: int = 1
    drop_commonest: bool = False  # as the reference level of readable coefficients

    def learn(self, x: Array) -> OneHot:
        self.flagged_: list[tuple[int, float]] = []
        keys, groups = [], each_alone(x.shape[1])
        for i, cells in enumerate(cell_keys(x, groups).T):
            distinct, first_rows, counts = np.unique(cells, return_index=True, return_counts=True)
            n_kept = min(self.most_levels, max(2, (counts >= self.least_rows).sum()))
            kept = np.lexsort((first_rows, -counts))[:n_kept]
            kept = kept[1:] if self.drop_commonest and len(kept) > 1 else kept
            keys.append(distinct[kept])
            self.flagged_ += [(i, value) for value in x[first_rows[kept], i]]
        return OneHot(Levels(groups, np.concatenate(keys)))

    def describe(self, inputs: list[Feature]) -> list[Feature]:
        features = []
        for i, value in self.flagged_:
            column = self.schema.columns[inputs[i].column or 0]
            level = "is missing" if np.isnan(value) else f"= {column.show(value)}"
            features.append(inputs[i].derived(f"{column.name} {level}", is_flag=True))
        return features


@dataclass(eq=False, repr=False)
class LevelCodes(Encoder):
    """Categories as they are, for the models that handle them natively."""

    def learn(self, x: Array) -> Codes:
        return Codes()

    def describe(self, inputs: list[Feature]) -> list[Feature]:
        return [replace(feature, is_code=True, is_derived=True) for feature in inputs]
