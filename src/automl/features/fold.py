"""The training rows of one fold, and what several transformers want to know about them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from automl.core.arrays import Array
from automl.core.sampling import one_in
from automl.data.dataset import Dataset
from automl.data.splits import Split, Splitter
from automl.runtime.predictor import Link
from automl.runtime.words import Corpus

T = TypeVar("T")
_MOST_RESPONSES = 8


@dataclass(eq=False)
class Fold:
    """Transformers learn about the target only from here, so validation rows cannot leak in."""

    dataset: Dataset
    link: Link
    corpus: Corpus
    rows: Array
    seed: int
    monotone: dict[int, int] = field(default_factory=dict)  # direction by column
    _memory: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def __sklearn_clone__(self) -> "Fold":
        return self

    def remembered(self, key: Hashable, work: Callable[[], T]) -> T:
        """Costly work is done once, for all the trials that use this fold."""
        if key not in self._memory:
            self._memory[key] = work()
        return self._memory[key]

    def part(self, every: int) -> "Fold":
        """One in every so many of its rows."""
        if every == 1:
            return self

        def draw() -> Fold:
            return replace(self, rows=self.rows[one_in(every, len(self.rows))])

        return self.remembered(("part", every), draw)

    @cached_property
    def y(self) -> Array:
        return self.link.standardise(self.dataset.y[self.rows])

    @cached_property
    def weights(self) -> Array:
        given = self.dataset.weights
        return np.ones(len(self.rows)) if given is None else given[self.rows]

    @cached_property
    def responses(self) -> Array:
        """The target as centred columns: itself, or a flag for each of the commonest classes."""
        columns = self.y[:, None]
        if self.link.task == "multiclass":
            columns = columns == np.argsort(-np.bincount(self.y), kind="stable")[:_MOST_RESPONSES]
        return columns - np.average(columns, axis=0, weights=self.weights)

    @cached_property
    def inner_splits(self) -> list[Split]:
        return Splitter.of(self.dataset).within(self.rows).inner(5, self.seed)
