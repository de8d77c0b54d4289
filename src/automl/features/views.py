"""Fits the ColumnTransformer that a ViewSpec asks for, inside a fold."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import sklearn
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline, make_pipeline

from automl.core.arrays import Array, Matrix
from automl.core.sampling import one_in
from automl.features.branches import Branching
from automl.features.encoder import Encoder, Feature
from automl.features.fold import Fold
from automl.features.importance import FirstLook, look_at
from automl.features.numbers import Components, Emphasis
from automl.features.spec import TREES, ViewSpec
from automl.features.text import TextEncoder
from automl.runtime.steps import Chain, side_by_side
from automl.runtime.view import Block, View

_FIRST_LOOK_ROWS = 16_000
_FEWEST_FITTED_ROWS, _MOST_FITTED_CELLS, _ROWS_AT_ONCE = 100_000, 3_000_000, 8192


@dataclass
class Encoded:
    """A view fitted to a fold's training rows, and those rows as features."""

    fold: Fold
    branches: list[tuple[list[int], Pipeline]]
    x: Matrix
    after: tuple[Encoder, ...] = ()

    @cached_property
    def view(self) -> View:
        blocks = tuple(
            Block(
                np.array(columns),
                Chain(tuple(encoder.step_ for _, encoder in pipeline.steps)),
                reads_words=isinstance(pipeline[0], TextEncoder),
            )
            for columns, pipeline in self.branches
        )
        return View(blocks, Chain(tuple(e.step_ for e in self.after)) if self.after else None)

    @cached_property
    def features(self) -> list[Feature]:
        schema, described = self.fold.dataset.schema, []
        for columns, pipeline in self.branches:
            features = [Feature(schema.columns[column].name, column) for column in columns]
            for _, encoder in pipeline.steps:
                features = encoder.describe(features)
            described += features
        for encoder in self.after:
            described = encoder.describe(described)
        return described

    def then(self, encoder: Encoder) -> "Encoded":
        x = encoder.fit_transform(self.x).astype(np.float32)
        return Encoded(self.fold, self.branches, x, (*self.after, encoder))


def encode(spec: ViewSpec, fold: Fold) -> Encoded:
    """Of a large fold, the transformers learn from a sample; they hold several copies of it."""
    table, every = fold.dataset.table.values, 1
    is_large = len(fold.rows) > _FEWEST_FITTED_ROWS
    if is_large and spec.text != "bag" and not _must_keep_apart(spec, fold):
        every += len(fold.rows) // max(_FEWEST_FITTED_ROWS, _MOST_FITTED_CELLS // table.shape[1])
    if every == 1:
        return _fitted(spec, fold)
    sample = _fitted(spec, fold.part(every))
    x = np.empty((len(fold.rows), sample.x.shape[1]), np.float32)
    for first in range(0, len(x), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        x[rows] = sample.view(table[fold.rows[rows]], fold.corpus)
    x[one_in(every, len(x))] = sample.x  # these rows' own targets must stay out of their features
    return Encoded(fold, sample.branches, x, sample.after)


def _must_keep_apart(spec: ViewSpec, fold: Fold) -> bool:
    """Whether rows outside a sample would be told their own group's targets, or later ones."""
    dataset = fold.dataset
    has_levels = any(c.kind in ("category", "text") or c.maybe_code for c in dataset.schema.columns)
    is_structured = dataset.groups is not None or dataset.times is not None
    return is_structured and (has_levels or spec.nearby or spec.crosses > 0)


def _fitted(spec: ViewSpec, fold: Fold) -> Encoded:
    values = fold.dataset.table.values[fold.rows]
    branches = Branching(spec, fold, values, partial(_first_look, fold)).branches()
    transformer = ColumnTransformer(
        [(str(i), make_pipeline(*steps), columns) for i, (columns, steps) in enumerate(branches)],
        sparse_threshold=1.0 if spec.text == "bag" else 0.0,
    )
    with sklearn.config_context(transform_output="default", enable_metadata_routing=False):
        x = side_by_side([transformer.fit_transform(values)])
        fitted = [(columns, pipeline) for _, pipeline, columns in transformer.transformers_]
        encoded = Encoded(fold, fitted[: len(branches)], x)
        if spec.focus and spec.text != "bag":
            # A feature that mixes columns has none of its own, and gets the mean.
            known = np.append(importance(fold), importance(fold).mean())
            shares = known[[-1 if f.column is None else f.column for f in encoded.features]]
            factors = (shares + 0.02 * shares.mean()) ** spec.focus
            encoded = encoded.then(Emphasis(factors / np.sqrt(np.mean(factors**2))))
        if spec.components and spec.text != "bag":
            encoded = encoded.then(Components(spec.components, fold.seed))
    return encoded


def _first_look(fold: Fold) -> FirstLook:
    def look() -> FirstLook:
        sample = fold.part(1 + len(fold.rows) // _FIRST_LOOK_ROWS)
        encoded = encode(replace(TREES, most_columns=0), sample)
        return look_at(encoded.x, encoded.features, sample)

    return fold.remembered("first look", look)


def importance(fold: Fold) -> Array:
    """Each column's share of a quick booster's gain, on this fold's training rows alone."""
    return _first_look(fold).shares
