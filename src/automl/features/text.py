"""Transformers of free text. Each takes one column of text codes."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import Ridge

from automl.core.arrays import Array, Matrix
from automl.features.encoder import Encoder, Feature
from automl.features.fold import Fold
from automl.runtime.steps import Affine, Chain, Constant, Step
from automl.runtime.words import Bag, Flags, Length

_MOST_TERMS = 60_000


def _bag_of(counts: Matrix, most_terms: int = _MOST_TERMS) -> Bag:
    terms, n_texts = np.unique(counts.indices, return_counts=True)
    n_kept = min(most_terms, max(1, (n_texts > 1).sum()))
    kept = np.sort(np.argsort(-n_texts, kind="stable")[:n_kept])
    rarities = 1 + np.log((1 + counts.shape[0]) / (1 + n_texts[kept]))
    return Bag(terms[kept], rarities.astype(np.float32))


@dataclass(eq=False, repr=False)
class TextEncoder(Encoder):
    fold: Fold
    column: int

    def transform(self, x: Array) -> Matrix:
        return self.step_(self.fold.corpus.counts(x))


class WordBag(TextEncoder):
    """TF-IDF of words and word pairs, for the models that take sparse input."""

    def learn(self, x: Array) -> Bag:
        return _bag_of(self.fold.corpus.counts(x))

    def describe(self, inputs: list[Feature]) -> list[Feature]:
        return [inputs[0].derived(f"{inputs[0].label} (a word)")] * len(self.step_.terms)


@dataclass(eq=False, repr=False)
class CommonWords(TextEncoder):
    """Flags, so that a word can interact with the other columns."""

    count: int

    def learn(self, x: Array) -> Flags:
        return Flags(_bag_of(self.fold.corpus.counts(x), self.count).terms)

    def describe(self, inputs: list[Feature]) -> list[Feature]:
        word = inputs[0].derived(f"{inputs[0].label} (a word)", is_flag=True)
        return [word] * len(self.step_.terms)


class TextLength(TextEncoder):
    def learn(self, x: Array) -> Length:
        return Length()

    def describe(self, inputs: list[Feature]) -> list[Feature]:
        return [inputs[0].derived(f"{inputs[0].label} (length)")]


class WordScore(TextEncoder):
    """A ridge's prediction from the words alone. Training rows get it from other rows only."""

    def fit_transform(self, x: Array, y: object = None) -> Array:
        key = ("word score", self.column)
        self.step_, scores = self.fold.remembered(key, lambda: self._cross_fit(x))
        return scores

    def learn(self, x: Array) -> Step:
        self.fit_transform(x)
        return self.step_

    def _cross_fit(self, x: Array) -> tuple[Step, Array]:
        counts = self.fold.corpus.counts(x)
        bag, responses, weights = _bag_of(counts), self.fold.responses, self.fold.weights
        scores = np.zeros(responses.shape)
        if not len(bag.terms) or not self.fold.inner_splits:
            return Constant(scores[0]), scores
        words, fits = bag(counts), []
        for train, held_out in self.fold.inner_splits:
            ridge = Ridge(alpha=1.5, fit_intercept=False, solver="sparse_cg", tol=1e-2)
            ridge.fit(words[train], responses[train].astype(np.float32), weights[train])
            fits.append(np.atleast_2d(ridge.coef_).T)
            scores[held_out] = words[held_out] @ fits[-1]
        # The mean of the inner fits spares one more; in time order, the first saw the most.
        coefficients = np.mean(fits, axis=0) if self.fold.dataset.times is None else fits[0]
        return Chain((bag, Affine(coefficients, np.zeros(responses.shape[1])))), scores

    def describe(self, inputs: list[Feature]) -> list[Feature]:
        return [inputs[0].derived(f"{inputs[0].label} (words)")] * self.fold.responses.shape[1]
