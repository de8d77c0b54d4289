"""A fitted ColumnTransformer as plain data."""

import numpy as np

from automl.core.arrays import Array, Matrix
from automl.core.plain import plain
from automl.runtime.steps import Step, side_by_side
from automl.runtime.words import Corpus


@plain("block")
class Block:
    columns: Array
    step: Step
    reads_words: bool = False  # the step takes one text column's term counts, not its codes


@plain("view")
class View:
    blocks: tuple[Block, ...]
    after: Step | None = None  # applied to all the blocks' features together

    def __call__(self, values: Array, corpus: Corpus) -> Matrix:
        parts = []
        for block in self.blocks:
            cells = values[:, block.columns]
            parts.append(block.step(corpus.counts(cells) if block.reads_words else cells))
        features = side_by_side(parts)
        return features if self.after is None else self.after(features).astype(np.float32)

    @property
    def columns(self) -> Array:
        return np.unique(np.concatenate([block.columns for block in self.blocks]))
