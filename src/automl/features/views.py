"""Builds the ColumnTransformer that a ViewSpec asks for, and fits it inside a fold."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd
import sklearn
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline, make_pipeline

from automl.core.arrays import Array, Matrix
from automl.core.sampling import one_in
from automl.features.categories import Indicators, LevelCodes, TargetMeans, TargetOrder, each_alone
from automl.features.encoder import Encoder, Feature
from automl.features.fold import Fold
from automl.features.importance import Survey, survey_of
from automl.features.nearby import NearbyMeans, telling_inputs
from automl.features.numbers import CalendarParts, Combinations, Components, Emphasis, Ramps, Scaler
from automl.features.spec import TREES, ViewSpec
from automl.features.text import CommonWords, TextEncoder, TextLength, WordBag, WordScore
from automl.runtime.steps import Chain, side_by_side
from automl.runtime.view import Block, View

Branch: TypeAlias = tuple[list[int], list[Encoder]]  # columns, and the pipeline that they go down

_MOST_INDICATORS = 100
_MOST_SURVEYED_ROWS = 16_000
MOST_RAMPS = 400
_FEWEST_FITTED_ROWS, _MOST_FITTED_CELLS, _ROWS_AT_ONCE = 100_000, 3_000_000, 8192
_MOST_CROSS_CELLS = 1_500_000  # rows times crosses times classes, which bounds the stored tables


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
    if (
        spec.text != "bag"
        and len(fold.rows) > _FEWEST_FITTED_ROWS
        and not _must_keep_apart(spec, fold)
    ):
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
    branches = [branch for branch in _branches(spec, fold, values) if branch[0]]
    branches = branches or [([0], [TextLength(fold, 0)])]  # a table of nothing but ignored text
    transformer = ColumnTransformer(
        [(str(i), make_pipeline(*steps), columns) for i, (columns, steps) in enumerate(branches)],
        sparse_threshold=1.0 if spec.text == "bag" else 0.0,
    )
    with sklearn.config_context(transform_output="default", enable_metadata_routing=False):
        x = side_by_side([transformer.fit_transform(values)])
        fitted = [(columns, pipeline) for _, pipeline, columns in transformer.transformers_]
        encoded = Encoded(fold, fitted[: len(branches)], x)
        if spec.focus and spec.text != "bag":
            shares = importance(fold)[[feature.column or 0 for feature in encoded.features]]
            factors = (shares + 0.02 * shares.mean()) ** spec.focus
            encoded = encoded.then(Emphasis(factors / np.sqrt(np.mean(factors**2))))
        if spec.components and spec.text != "bag":
            encoded = encoded.then(Components(spec.components, fold.seed))
    return encoded


def _survey(fold: Fold) -> Survey:
    if "survey" not in fold.memory:
        sample = fold.part(1 + len(fold.rows) // _MOST_SURVEYED_ROWS)
        encoded = encode(replace(TREES, most_columns=0), sample)
        fold.memory["survey"] = survey_of(encoded.x, encoded.features, sample)
    return fold.memory["survey"]


def importance(fold: Fold) -> Array:
    """Each column's share of a quick booster's gain, on this fold's training rows alone."""
    return _survey(fold).shares


def _branches(spec: ViewSpec, fold: Fold, values: Array) -> Iterator[Branch]:
    columns = fold.dataset.schema.columns
    used = list(range(len(columns)))
    if 0 < spec.most_columns < len(columns):
        used = sorted(np.argsort(-importance(fold), kind="stable")[: spec.most_columns].tolist())
    of_kind = {
        kind: [i for i in used if columns[i].kind == kind]
        for kind in ("number", "date", "category", "text")
    }
    # A constrained column may reach the model only as itself: no products, and no calendar parts.
    of_kind["number"] += [i for i in of_kind["date"] if i in fold.monotone]
    of_kind["date"] = [i for i in of_kind["date"] if i not in fold.monotone]
    free_numbers = [i for i in of_kind["number"] if i not in fold.monotone]

    yield from _number_branches(spec, fold, of_kind["number"], of_kind["date"])
    if spec.arithmetic and len(free_numbers) > 1:
        combine = Combinations(spec.arithmetic, importance(fold)[free_numbers], fold.seed)
        yield free_numbers, [combine, _scaler(spec)]
    if spec.crosses:
        yield from _cross_branches(spec, fold, values, of_kind["category"] + free_numbers)
    if spec.nearby and (near := _nearby_columns(fold, free_numbers)):
        yield near, [Scaler("robust"), NearbyMeans(fold, len(near)), _scaler(spec)]
    for i in of_kind["text"]:
        if spec.text == "bag":
            yield [i], [WordBag(fold, i)]
        elif spec.text == "score":
            yield [i], [WordScore(fold, i), _scaler(spec)]
            yield [i], [TextLength(fold, i), _scaler(spec)]
            if spec.words:
                yield [i], [CommonWords(fold, i, -(-spec.words // len(of_kind["text"])))]
    repeating = [i for i in free_numbers if columns[i].maybe_code]
    repeating += [i for i in of_kind["text"] if _n_distinct(values[:, i]) < 0.9 * len(values)]
    yield from _category_branches(spec, fold, of_kind["category"], repeating)


def _nearby_columns(fold: Fold, numbers: list[int]) -> list[int]:
    if (key := ("nearby", *numbers)) not in fold.memory:
        survey = _survey(fold)
        values = fold.dataset.table.values[survey.rows]
        leading = sorted(numbers, key=lambda i: -survey.shares[i])[:20]
        leading = [i for i in leading if _n_distinct(values[:, i]) > 20][:7]
        chosen = []
        if len(leading) > 1:
            x = Scaler("robust").fit_transform(values[:, leading])[:, : len(leading)]
            chosen = [leading[i] for i in telling_inputs(x, survey.residuals)]
        fold.memory[key] = chosen
    return fold.memory[key]


def _n_distinct(cells: Array) -> int:
    return len(pd.unique(cells))


def _scaler(spec: ViewSpec) -> Scaler:
    return Scaler("robust" if spec.numbers == "pieces" or spec.numbers == "both" else spec.numbers)


def _number_branches(
    spec: ViewSpec, fold: Fold, numbers: list[int], dates: list[int]
) -> Iterator[Branch]:
    if spec.numbers != "pieces":
        yield numbers, [_scaler(spec)]
        yield dates, [CalendarParts(), _scaler(spec)]
    if spec.numbers in ("pieces", "both"):
        shares = np.sqrt(importance(fold)[numbers]) + 1e-9
        pieces = (min(MOST_RAMPS, spec.pieces * len(numbers)) * shares / shares.sum()).astype(int)
        # Beside the plain number, a single ramp would add nothing.
        wanted = (pieces > 1) | (spec.numbers == "pieces")
        ramps = Ramps(pieces[wanted].clip(1, 4 * spec.pieces))
        yield np.array(numbers, int)[wanted].tolist(), [_scaler(spec), ramps]
        yield dates, [CalendarParts(), _scaler(spec), Ramps(np.empty(0, int), spec.pieces)]


def _category_branches(
    spec: ViewSpec, fold: Fold, categories: list[int], repeating: list[int]
) -> Iterator[Branch]:
    """`repeating` are codes and texts, which views that target-encode also try as categories."""
    dataset = fold.dataset
    schema, style = dataset.schema, spec.categories
    if style in ("one_hot", "contrasts"):
        yield (
            categories,
            [Indicators(schema, _MOST_INDICATORS, drop_commonest=style == "contrasts")],
        )
        return
    if style == "codes":
        if spec.text != "ignore":
            yield repeating, [TargetMeans(fold, each_alone(len(repeating)), spec.smoothing)]
        yield categories, [LevelCodes()]
        return
    most_levels = np.clip(len(fold.rows) // 40, 4, 32)
    few = [i for i in categories if len(schema.columns[i].levels) <= most_levels]
    many = [i for i in categories if len(schema.columns[i].levels) > most_levels] + repeating
    if style == "ordered":
        yield few, [TargetOrder(fold)]
    else:
        yield categories, [Indicators(schema, most_levels=32, least_rows=5)]
    means = TargetMeans(fold, each_alone(len(many)), spec.smoothing, with_counts=True)
    yield many, [means, _scaler(spec)]


def _cross_branches(
    spec: ViewSpec, fold: Fold, values: Array, usable: list[int]
) -> Iterator[Branch]:
    """Target-encoded pairs and triples, drawn by importance from columns whose values repeat."""
    shares, columns = importance(fold), fold.dataset.schema.columns
    leading = sorted(usable, key=lambda i: -shares[i])[:20]
    pool = [
        i
        for i in leading
        if columns[i].kind == "category" or columns[i].maybe_code or _n_distinct(values[:, i]) <= 64
    ]
    chances = np.sqrt(shares[pool]) + 1e-9
    random = np.random.default_rng(fold.seed)
    total = min(spec.crosses, _MOST_CROSS_CELLS // fold.responses.size)
    for size, count in ((2, total - total // 3), (3, total // 3)):
        if len(pool) >= size and count:
            draws = (
                random.choice(len(pool), size, False, chances / chances.sum())
                for _ in range(3 * count)
            )
            groups = np.array(list(dict.fromkeys(tuple(sorted(draw)) for draw in draws))[:count])
            yield pool, [TargetMeans(fold, groups, spec.smoothing / 2), _scaler(spec)]
