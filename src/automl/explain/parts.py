"""The predictor as a sum of parts, so that each can be given the effort that it needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from automl.core.arrays import Array
from automl.runtime.predictor import Predictor, Term
from automl.runtime.words import Corpus


@dataclass(frozen=True)
class Part:
    """One term of the predictor: the mean of its shares, which are fold models or a lone refit."""

    shares: tuple[Sequence[Term], ...]  # one term each, or none where two have merged elsewhere
    n_outputs: int
    cost: float  # of scoring one share, if the whole predictor costs 1

    @cached_property
    def columns(self) -> Array:
        return np.unique(np.concatenate([t.view.columns for terms in self.shares for t in terms]))

    def scorer(self, share: int, corpus: Corpus) -> Callable[[Array], Array]:
        if terms := self.shares[share]:
            return partial(terms[0], corpus=corpus)
        return lambda values: np.zeros((len(values), self.n_outputs))


def parts_of(predictor: Predictor) -> list[Part]:
    by_share = [predictor.terms(share) for share in range(predictor.n_shares)]
    n_terms = len(predictor.terms())
    return [
        Part(tuple(terms[at : at + 1] for terms in by_share), len(predictor.bias), 1 / n_terms)
        for at in range(max(map(len, by_share)))
    ]
