"""Polynomial regression: ridge on the features and their products."""

from itertools import combinations_with_replacement
from math import comb
from typing import Any

import numpy as np

from automl.core.tasks import REGRESSION
from automl.families.distributions import log_between, whole
from automl.families.family import Family, Start, Workload
from automl.families.job import Job
from automl.families.linear_export import export_linear
from automl.features.spec import DENSE
from automl.features.views import importance
from automl.runtime.expansions import Monomials
from automl.runtime.steps import Chain

_MOST_MULTIPLIED = {2: 30, 3: 12, 4: 8}  # features by degree, for about 500 terms in each case


def _monomials(job: Job) -> Monomials:
    """Every feature, and the products of as many as can be afforded: important numbers first."""
    degree, features = job.params["degree"], job.features
    inputs = list(range(len(features)))
    if len(inputs) > (most := _MOST_MULTIPLIED.get(degree, 5)):
        shares = importance(job.encoded.fold)
        inputs.sort(key=lambda i: (features[i].is_flag, -shares[features[i].column or 0]))
    _, *products = combinations_with_replacement([-1, *inputs[:most]], degree)
    alone = [(*[-1] * (degree - 1), i) for i in inputs[most:]]
    return Monomials(np.array(products + alone))


def _fit(job: Job) -> tuple[Any, Monomials]:
    from sklearn.linear_model import Ridge

    monomials, train = _monomials(job), job.train
    ridge = Ridge(job.params["alpha"], copy_X=False)
    return ridge.fit(monomials(train.x), train.y, train.weights), monomials


def _n_terms(work: Workload, degree: int) -> int:
    return work.dense_width + comb(min(work.dense_width, _MOST_MULTIPLIED[degree]) + degree, degree)


FAMILIES = [
    Family(
        name="polynomial",
        title="Polynomial regression",
        tasks=REGRESSION,
        abilities=frozenset({"weights", "nonlinear"}),
        complexity="np⁴",
        view=DENSE,
        fit=_fit,
        export=lambda fitted, job: Chain((fitted[1], export_linear(fitted[0], job))),
        starts=lambda _: [Start(115, {"degree": 2, "alpha": 10.0})],
        space=lambda _: {"degree": whole(2, 4), "alpha": log_between(0.01, 1e4)},
        seconds=lambda work: (
            0.01 + 3e-11 * work.rows * _n_terms(work, 2) * (_n_terms(work, 2) + 600)
        ),
        memory=lambda work: 24.0 * work.rows * _n_terms(work, 4),
        otherwise="kernels and networks fit curves and interactions with less risk at the edges",
    )
]
