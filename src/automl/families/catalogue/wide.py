"""The remedies for more columns than rows: select columns by a penalty, or compress them."""

import math
from dataclasses import replace
from typing import Any

from automl.core.tasks import REGRESSION
from automl.data.traits import Traits
from automl.families.distributions import between, log_between, whole
from automl.families.family import Family, Params, Space, Start, Workload
from automl.families.job import Job
from automl.families.linear_export import export_linear
from automl.features.spec import DENSE, READABLE

_OTHERWISE = "it is for tables with more columns than rows"


def _is_wide(traits: Traits) -> bool:
    return traits.n_columns > traits.n_rows


def _remedy(traits: Traits, how: str) -> str | None:
    return f"there are more columns than rows, and {how}" if _is_wide(traits) else None


def _rank(work: Workload) -> int:
    return 28 if _is_wide(work.traits) else 110


def _fit_sparse(job: Job) -> Any:
    from sklearn.linear_model import ElasticNet

    # Here "alpha" is the L1 penalty alone, so that one range of it suits any l1_ratio.
    l1_ratio = job.params.get("l1_ratio", 1.0)
    penalty = {"alpha": job.params["alpha"] / l1_ratio, "l1_ratio": l1_ratio}
    return job.fitted(ElasticNet(**penalty, tol=1e-3, max_iter=500, random_state=job.seed))


def _noise_level(work: Workload) -> float:
    """The largest correlation with the target that chance alone gives a column."""
    return math.sqrt(2 * math.log(work.full_width + 1) / work.rows)


def _sparse(name: str, title: str, first: Params, own_space: Space, how: str) -> Family:
    def starts(work: Workload) -> list[Start]:
        alpha = round(0.2 * _noise_level(work), 6)
        return [Start(_rank(work), first | {"alpha": alpha, "prep.text": "score"})]

    return Family(
        name=name,
        title=title,
        tasks=REGRESSION,
        abilities=frozenset({"weights", "large"}),
        complexity="np",
        view=READABLE,
        fit=_fit_sparse,
        export=export_linear,
        starts=starts,
        space=lambda work: {
            "alpha": log_between(0.005 * _noise_level(work), _noise_level(work)),
            **own_space,
        },
        seconds=lambda work: 0.01 + 4e-8 * work.rows * work.full_width,
        memory=_memory,
        offer=lambda traits: _remedy(traits, how),
        otherwise=_OTHERWISE,
    )


def _fit_on_components(job: Job) -> Any:
    from sklearn.linear_model import LogisticRegression, Ridge

    # Components of many columns are large, so the penalty is relative to their variance.
    alpha = job.params["alpha"] * max(float(job.train.x.var(axis=0).mean()), 1e-6)
    return job.fitted(
        Ridge(alpha) if job.is_regression else LogisticRegression(C=1 / alpha, max_iter=200)
    )


def _most_components(work: Workload) -> int:
    return max(1, min(200, work.rows // 2, work.full_width))


def _memory(work: Workload) -> float:
    return 40.0 * work.rows * work.full_width


FAMILIES = [
    _sparse("lasso", "Lasso", {}, {}, "its penalty keeps only the few that matter"),
    _sparse(
        "elastic_net",
        "Elastic net",
        {"l1_ratio": 0.3},
        {"l1_ratio": between(0.02, 0.95)},
        "its penalty keeps or drops correlated ones together",
    ),
    Family(
        name="pca_linear",
        title="Linear model on principal components",
        abilities=frozenset({"weights", "large", "probabilities"}),
        complexity="np²",
        view=replace(DENSE, most_columns=0),
        fit=_fit_on_components,
        export=export_linear,
        starts=lambda work: [
            Start(_rank(work), {"prep.components": min(30, _most_components(work)), "alpha": 1.0})
        ],
        space=lambda work: {
            "prep.components": whole(1, _most_components(work), log=True),
            "alpha": log_between(0.01, 100),
        },
        seconds=lambda work: 0.02 + 1e-7 * work.rows * work.full_width,
        memory=_memory,
        offer=lambda traits: _remedy(traits, "a few components can stand for them all"),
        otherwise=_OTHERWISE,
    ),
]
