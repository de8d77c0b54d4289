"""The fitted predictor: inverse-link(bias + Σ weight · member's score)."""

import math
from dataclasses import dataclass

import numpy as np

from automl.core.arrays import Array
from automl.core.errors import OptionError
from automl.core.plain import plain
from automl.core.tasks import Task, to_probabilities
from automl.data.schema import Schema
from automl.data.table import Table
from automl.data.target import Target
from automl.runtime.steps import Step
from automl.runtime.threads import in_threads
from automl.runtime.view import View
from automl.runtime.words import Corpus

_CHUNK_ROWS, _FEWEST_SHARED = 2048, 800


@plain("link")
class Link:
    """The way between scores and predictions."""

    task: Task
    centre: float = 0.0
    scale: float = 1.0
    logarithmic: bool = False  # scores stand for log(1 + target)
    non_negative: bool = False

    def standardise(self, y: Array) -> Array:
        """A target as models learn it."""
        if self.task != "regression":
            return y
        return ((np.log1p(y) if self.logarithmic else y) - self.centre) / self.scale

    def predictions(self, scores: Array) -> Array:
        """A column of probabilities per class, or numbers in the target's units."""
        if self.task != "regression":
            return to_probabilities(scores)
        values = scores[:, 0].astype(np.float64) * self.scale + self.centre
        values = np.expm1(values.clip(max=700)) if self.logarithmic else values
        return values.clip(0) if self.non_negative else values


@plain("fold_model")
class FoldModel:
    view: View
    form: Step  # features to scores
    spread: Step | None = None  # features to the predictive standard deviation, as a score


@plain("member")
class Member:
    """The average of one recipe's fold models, or its one refit on all rows."""

    name: str
    family: str
    weight: float
    models: tuple[FoldModel, ...]


@dataclass(frozen=True)
class Term:
    """The weighted models that read one view, so that rows are encoded once for all of them."""

    view: View
    forms: list[tuple[float, Step]]

    def __call__(self, values: Array, corpus: Corpus) -> Array:
        features = self.view(values, corpus)
        return np.sum([weight * form(features) for weight, form in self.forms], axis=0)


@plain("predictor")
class Predictor:
    schema: Schema
    target: Target
    link: Link
    members: tuple[Member, ...]
    bias: Array
    tilt: Array | None = None  # multiplies the probabilities before a class is chosen

    @property
    def n_shares(self) -> int:
        """The scores are the mean of this many shares, each with one model of every member."""
        return math.lcm(*(len(member.models) for member in self.members))

    def scores(self, table: Table) -> Array:
        corpus = Corpus(table.texts)
        corpus.prepare()
        # An even number of equal chunks, so that no core is left waiting for the last one.
        n_chunks = 2 * -(-len(table) // (2 * _CHUNK_ROWS))
        size = -(-len(table) // n_chunks) if len(table) > _FEWEST_SHARED else _CHUNK_ROWS
        chunks = [table.values[i : i + size] for i in range(0, len(table), size)]
        parts = in_threads(lambda values: self.score_values(values, corpus), chunks)
        return np.vstack([np.empty((0, len(self.bias))), *parts])

    def terms(self, share: int | None = None) -> list[Term]:
        """The scores, or one share of them, are the bias plus these."""
        by_view: dict[int, Term] = {}
        for member in self.members:
            models = member.models if share is None else [member.models[share % len(member.models)]]
            for model in models:
                term = by_view.setdefault(id(model.view), Term(model.view, []))
                term.forms.append((member.weight / len(models), model.form))
        return list(by_view.values())

    def score_values(self, values: Array, corpus: Corpus, share: int | None = None) -> Array:
        start = np.tile(self.bias, (len(values), 1))
        return sum((term(values, corpus) for term in self.terms(share)), start)

    def spread(self, table: Table) -> Array:
        """The predictive standard deviation, in the target's units."""
        models = [model for member in self.members for model in member.models]
        corpus = Corpus(table.texts)
        spreads = [m.spread(m.view(table.values, corpus)) for m in models if m.spread is not None]
        if len(self.members) != 1 or not spreads or self.link.logarithmic:
            raise OptionError(
                "Only a single Bayesian model of a numeric target has a predictive spread. Fit "
                "with models=['bayesian_linear'] or models=['gaussian_process'], and "
                "ensemble=False."
            )
        return self.link.scale * np.sqrt(np.mean(np.square(spreads), axis=0)).ravel()
