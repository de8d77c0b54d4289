"""Which columns go through which transformers, for a ViewSpec."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.data.schema import Column
from automl.features.categories import Indicators, LevelCodes, TargetMeans, TargetOrder, each_alone
from automl.features.encoder import Encoder
from automl.features.fold import Fold
from automl.features.importance import FirstLook
from automl.features.nearby import NearbyMeans, telling_inputs
from automl.features.numbers import CalendarParts, Combinations, Ramps, Scaler
from automl.features.spec import ViewSpec
from automl.features.text import CommonWords, TextLength, WordBag, WordScore

Branch: TypeAlias = tuple[list[int], list[Encoder]]  # columns, and the pipeline that they go down

MOST_RAMPS = 400
_MOST_INDICATORS = 100
_MOST_CROSS_CELLS = 1_500_000  # rows times crosses times classes, which bounds the stored tables


@dataclass(frozen=True)
class Branching:
    spec: ViewSpec
    fold: Fold
    values: Array  # the fold's rows of the table
    first_look: Callable[[], FirstLook]  # it costs a booster, so only some views call for it

    def branches(self) -> list[Branch]:
        branches = [(columns, steps) for columns, steps in self._of_every_kind() if columns]
        return branches or [([0], [TextLength(self.fold, 0)])]  # nothing but ignored text

    def _of_every_kind(self) -> Iterator[Branch]:
        columns, monotone = self._columns, self.fold.monotone
        used = list(range(len(columns)))
        if 0 < self.spec.most_columns < len(columns):
            used = sorted(self._most_important(used, self.spec.most_columns))
        numbers, dates, categories, texts = (
            [i for i in used if columns[i].kind == kind]
            for kind in ("number", "date", "category", "text")
        )
        # A constrained column may reach the model only as itself: no products or calendar parts.
        numbers += [i for i in dates if i in monotone]
        dates = [i for i in dates if i not in monotone]
        free_numbers = [i for i in numbers if i not in monotone]
        repeating = [i for i in free_numbers if columns[i].maybe_code]
        repeating += [i for i in texts if _n_distinct(self.values[:, i]) < 0.9 * len(self.values)]

        yield from self._numbers(numbers, dates)
        yield from self._arithmetic(free_numbers)
        yield from self._crosses(categories + free_numbers)
        yield from self._nearby(free_numbers)
        yield from self._texts(texts)
        yield from self._categories(categories, repeating)

    def _numbers(self, numbers: list[int], dates: list[int]) -> Iterator[Branch]:
        style, per_column = self.spec.numbers, self.spec.pieces
        if style != "pieces":
            yield numbers, [self._scaler()]
            yield dates, [CalendarParts(), self._scaler()]
        if style in ("pieces", "both"):
            shares = np.sqrt(self._importance[numbers]) + 1e-9
            n_ramps = min(MOST_RAMPS, per_column * len(numbers))
            pieces = (n_ramps * shares / shares.sum()).astype(int)
            # Beside the plain number, a single ramp would add nothing.
            wanted = (pieces > 1) | (style == "pieces")
            ramps = Ramps(pieces[wanted].clip(1, 4 * per_column))
            yield np.array(numbers, int)[wanted].tolist(), [self._scaler(), ramps]
            yield dates, [CalendarParts(), self._scaler(), Ramps(np.empty(0, int), per_column)]

    def _arithmetic(self, numbers: list[int]) -> Iterator[Branch]:
        if self.spec.arithmetic and len(numbers) > 1:
            combine = Combinations(self.spec.arithmetic, self._importance[numbers], self.fold.seed)
            yield numbers, [combine, self._scaler()]

    def _crosses(self, usable: list[int]) -> Iterator[Branch]:
        """Target-encoded pairs and triples, drawn by importance from columns that repeat."""
        spec, fold = self.spec, self.fold
        if not spec.crosses:
            return
        pool = [i for i in self._most_important(usable, 20) if self._has_levels(i)]
        chances = np.sqrt(self._importance[pool]) + 1e-9
        chances, random = chances / chances.sum(), np.random.default_rng(fold.seed)
        total = min(spec.crosses, _MOST_CROSS_CELLS // fold.responses.size)
        for size, count in ((2, total - total // 3), (3, total // 3)):
            if len(pool) >= size and count:
                draws = (random.choice(len(pool), size, False, chances) for _ in range(3 * count))
                groups = list(dict.fromkeys(tuple(sorted(draw)) for draw in draws))[:count]
                means = TargetMeans(fold, np.array(groups), spec.smoothing / 2)
                yield pool, [means, self._scaler()]

    def _nearby(self, numbers: list[int]) -> Iterator[Branch]:
        if self.spec.nearby:
            near = self.fold.remembered(("nearby", *numbers), lambda: self._coordinates(numbers))
            yield near, [Scaler("robust"), NearbyMeans(self.fold, len(near)), self._scaler()]

    def _texts(self, texts: list[int]) -> Iterator[Branch]:
        spec, fold = self.spec, self.fold
        for i in texts:
            if spec.text == "bag":
                yield [i], [WordBag(fold, i)]
            elif spec.text == "score":
                yield [i], [WordScore(fold, i), self._scaler()]
                yield [i], [TextLength(fold, i), self._scaler()]
                if spec.words:
                    yield [i], [CommonWords(fold, i, -(-spec.words // len(texts)))]

    def _categories(self, categories: list[int], repeating: list[int]) -> Iterator[Branch]:
        """`repeating` are codes and texts, which views that target-encode try as categories."""
        spec, fold, schema = self.spec, self.fold, self.fold.dataset.schema
        if spec.categories in ("one_hot", "contrasts"):
            has_reference = spec.categories == "contrasts"
            yield categories, [Indicators(schema, _MOST_INDICATORS, drop_commonest=has_reference)]
            return
        if spec.categories == "codes":
            if spec.text != "ignore":
                yield repeating, [TargetMeans(fold, each_alone(len(repeating)), spec.smoothing)]
            yield categories, [LevelCodes()]
            return
        most_levels = np.clip(len(fold.rows) // 40, 4, 32)
        few = [i for i in categories if len(schema.columns[i].levels) <= most_levels]
        many = [i for i in categories if len(schema.columns[i].levels) > most_levels] + repeating
        if spec.categories == "ordered":
            yield few, [TargetOrder(fold)]
        else:
            yield categories, [Indicators(schema, most_levels=32, least_rows=5)]
        means = TargetMeans(fold, each_alone(len(many)), spec.smoothing, with_counts=True)
        yield many, [means, self._scaler()]

    def _coordinates(self, numbers: list[int]) -> list[int]:
        """The columns in whose space the first look's errors are alike; often there are none."""
        look = self.first_look()
        values = self.fold.dataset.table.values[look.rows]
        leading = self._most_important(numbers, 20)
        leading = [i for i in leading if _n_distinct(values[:, i]) > 20][:7]
        if len(leading) < 2:
            return []
        x = Scaler("robust").fit_transform(values[:, leading])[:, : len(leading)]
        return [leading[i] for i in telling_inputs(x, look.residuals)]

    @property
    def _columns(self) -> tuple[Column, ...]:
        return self.fold.dataset.schema.columns

    @property
    def _importance(self) -> Array:
        return self.first_look().shares

    def _most_important(self, among: list[int], count: int) -> list[int]:
        shares = self._importance
        return sorted(among, key=lambda i: -shares[i])[:count]

    def _has_levels(self, i: int) -> bool:
        column = self._columns[i]
        is_coded = column.kind == "category" or column.maybe_code
        return is_coded or _n_distinct(self.values[:, i]) <= 64

    def _scaler(self) -> Scaler:
        style = self.spec.numbers
        return Scaler("robust" if style == "pieces" or style == "both" else style)


def _n_distinct(cells: Array) -> int:
    return len(pd.unique(cells))
