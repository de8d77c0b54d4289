"""Naive Bayes: Gaussian for numbers, multinomial and complement for words, Bernoulli for flags."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from automl.core.arrays import Array
from automl.core.tasks import CLASSIFICATION
from automl.data.traits import Traits
from automl.families.distributions import log_between, one_of
from automl.families.family import Family, Start, Workload
from automl.families.job import Job
from automl.features.spec import DENSE, ViewSpec
from automl.runtime.expansions import LEAST_POSITIVE, IsPositive, Monomials
from automl.runtime.steps import Affine, Chain, Step

_NON_NEGATIVE = ViewSpec(
    numbers="pieces", categories="one_hot", text="bag", pieces=4, most_columns=500
)


def _fit(kind: str, job: Job) -> Any:
    from sklearn import naive_bayes

    fixed = {"binarize": LEAST_POSITIVE} if kind == "BernoulliNB" else {}
    return job.fitted(getattr(naive_bayes, kind)(**job.params | fixed))


def _evidence(slopes: Array, offsets: Array) -> Affine:
    """From each class's log-likelihood, a row of slopes and an offset. Two classes get log-odds."""
    slopes, offsets = slopes.astype(np.float64), offsets.astype(np.float64)
    if len(slopes) == 2:
        slopes, offsets = np.diff(slopes, axis=0), np.diff(offsets)
    return Affine(slopes.T, offsets)


def _export_gaussian(model: Any, job: Job) -> Step:
    means, variances = model.theta_.astype(np.float64), model.var_.astype(np.float64).clip(1e-12)
    offsets = np.log(model.class_prior_) - (np.log(variances) + means**2 / variances).sum(1) / 2
    inputs = range(means.shape[1])
    with_squares = Monomials(np.array([(i, -1) for i in inputs] + [(i, i) for i in inputs]))
    slopes = np.hstack([means / variances, -0.5 / variances])
    return Chain((with_squares, _evidence(slopes, offsets)))


def _export_bernoulli(model: Any, job: Job) -> Step:
    present = model.feature_log_prob_.astype(np.float64)
    absent = np.log(-np.expm1(present.clip(max=-1e-12)))
    offsets = model.class_log_prior_ + absent.sum(axis=1)
    return Chain((IsPositive(), _evidence(present - absent, offsets)))


def _seconds(work: Workload) -> float:
    return 0.01 + 6e-9 * work.rows * (work.full_width + 100 * work.traits.n_texts)


def _memory(work: Workload) -> float:
    traits = work.traits
    width = work.full_width + min(400, 4 * traits.n_numbers) + 60 * traits.n_texts
    return 20.0 * work.rows * width + 3e6 * traits.n_texts * traits.n_classes


def _counting(kind: str, text_rank: int, **declared: Any) -> Family:
    return Family(
        tasks=CLASSIFICATION,
        abilities=frozenset({"weights", "large"}),
        complexity="np",
        view=_NON_NEGATIVE,
        fit=partial(_fit, kind),
        starts=lambda work: [Start(text_rank if work.traits.n_texts else 110, {"alpha": 0.3})],
        space=lambda _: {"alpha": log_between(0.01, 10)},
        seconds=_seconds,
        memory=_memory,
        **declared,
    )


def _when(test: Callable[[Traits], object], reason: str) -> Callable[[Traits], str | None]:
    return lambda traits: reason if test(traits) else None


FAMILIES = [
    Family(
        name="gaussian_nb",
        title="Gaussian naive Bayes",
        tasks=CLASSIFICATION,
        abilities=frozenset({"weights", "large"}),
        complexity="np",
        view=replace(DENSE, numbers="standard"),  # "is missing" flags are far from Gaussian
        fit=partial(_fit, "GaussianNB"),
        export=_export_gaussian,
        starts=lambda _: [Start(120, {"var_smoothing": 0.05, "prep.numbers": "standard"})],
        space=lambda _: {
            "var_smoothing": log_between(1e-4, 1),
            "prep.numbers": one_of("standard", "robust"),
        },
        seconds=lambda work: 0.01 + 2e-8 * work.rows * work.dense_width,
        otherwise="it takes the columns to be independent, which logistic regression need not",
    ),
    _counting(
        "MultinomialNB",
        text_rank=28,
        name="multinomial_nb",
        title="Multinomial naive Bayes",
        export=lambda model, _: _evidence(model.feature_log_prob_, model.class_log_prior_),
        offer=_when(lambda traits: traits.n_texts, "it weighs every word of the text in one pass"),
        otherwise="it is for word counts, and no column is free text",
    ),
    _counting(
        "ComplementNB",
        text_rank=29,
        name="complement_nb",
        title="Complement naive Bayes",
        export=lambda model, job: _evidence(model.feature_log_prob_, np.zeros(job.n_classes)),
        offer=_when(
            lambda traits: traits.n_texts and traits.rarest_share * traits.n_classes < 0.4,
            "it learns a rare class's words from all the other classes",
        ),
        otherwise="it is for free text with imbalanced classes",
    ),
    _counting(
        "BernoulliNB",
        text_rank=110,
        name="bernoulli_nb",
        title="Bernoulli naive Bayes",
        export=_export_bernoulli,
        offer=_when(
            lambda traits: traits.n_flags >= 0.75 * traits.n_columns,
            "most columns are flags",
        ),
        otherwise="it is for tables in which three columns in four are flags",
    ),
]
