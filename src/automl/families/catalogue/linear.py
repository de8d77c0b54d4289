"""Logistic regression, ordinary least squares and ridge."""

from dataclasses import replace
from typing import Any

from automl.core.tasks import CLASSIFICATION, REGRESSION
from automl.data.traits import Traits
from automl.families.distributions import log_between, one_of
from automl.families.family import Family, Params, Space, Start, Workload
from automl.families.job import Job
from automl.families.linear_export import export_linear
from automl.families.readable.equations import (
    affords_hessians,
    design_of,
    inspect_logistic,
    inspect_ols,
    inspect_ridge,
)
from automl.families.readable.own_units import OwnUnits
from automl.features.spec import READABLE
from automl.learners.readable.least_squares import Solution, least_squares

# Piecewise-linear inputs and encoded text make a linear model a useful member of a blend. With
# interpretable=True the search drops every "prep." setting, which leaves the readable view.
_CURVED: Params = {
    "prep.numbers": "both",
    "prep.categories": "mixed",
    "prep.text": "score",
    "prep.most_columns": 300,
}
_PLAIN: Params = {"prep.numbers": "flagged", "prep.categories": "contrasts", "prep.text": "score"}
_PREPARATIONS: Space = {
    "prep.numbers": one_of("flagged", "robust", "both"),
    "prep.categories": one_of("contrasts", "mixed"),
}
_TOO_SIMPLE = "this many rows can teach more than a linear model can learn"


def _in_float64(job: Job) -> Job:
    return replace(job, train=replace(job.train, x=job.train.x.astype(float)))


def _fit_logistic(job: Job) -> Any:
    from sklearn.linear_model import LogisticRegression

    solver = "lbfgs"
    if job.params["l1_ratio"]:
        solver = "liblinear" if job.task == "binary" and job.params["l1_ratio"] == 1 else "saga"
    elif job.inspected and affords_hessians(job, count=100):
        solver = "newton-cholesky"  # printed coefficients should have converged in every digit
    limits = {"max_iter": 60, "tol": 1e-3} if solver == "saga" else {"max_iter": 200}
    settings = {"solver": solver, "random_state": job.seed, "intercept_scaling": 10} | limits
    if solver == "newton-cholesky":
        settings["tol"] = 1e-8
        job = _in_float64(job)
    return job.fitted(LogisticRegression(**settings | job.params))


def _logistic_space(work: Workload) -> Space:
    affords_l1 = work.rows * work.traits.n_outputs < 20_000
    l1_ratio = one_of(0.0, 1.0) if affords_l1 else one_of(0.0)
    return {"C": log_between(1e-3, 100), "l1_ratio": l1_ratio, **_PREPARATIONS}


def _fit_ols(job: Job) -> Solution:
    return least_squares(design_of(OwnUnits(job)), job.train.y)


def _fit_ridge(job: Job) -> Any:
    from sklearn.linear_model import Ridge

    return _in_float64(job).fitted(Ridge(**job.params))


def _offer(traits: Traits) -> str | None:
    if traits.n_rows < 100_000:
        return "a linear model is cheap, and hard to beat on few or noisy rows"
    return None


def _least_squares_seconds(work: Workload) -> float:
    return 0.02 + 2e-10 * work.rows * work.dense_width * (work.dense_width + 500)


FAMILIES = [
    Family(
        name="logistic",
        title="Logistic regression",
        tasks=CLASSIFICATION,
        abilities=frozenset({"weights", "large", "interpretable", "probabilities"}),
        complexity="npk",
        view=READABLE,
        fit=_fit_logistic,
        export=export_linear,
        inspect=inspect_logistic,
        starts=lambda _: [
            Start(75, _PLAIN | {"C": 1.0, "l1_ratio": 0.0}),
            Start(30, _CURVED | {"C": 0.1}, "curves"),
        ],
        space=_logistic_space,
        seconds=lambda work: (
            0.02 + 1e-7 * work.rows * (work.dense_width + 20) * (1 + work.traits.n_outputs / 2)
        ),
        offer=_offer,
        otherwise=_TOO_SIMPLE,
        simplicity=lambda params: -10 if params.get("l1_ratio") else -12,
    ),
    Family(
        name="ols",
        title="Ordinary least squares",
        tasks=REGRESSION,
        abilities=frozenset({"weights", "large", "interpretable"}),
        complexity="np²",
        view=READABLE,
        fit=_fit_ols,
        export=export_linear,
        inspect=inspect_ols,
        starts=lambda _: [Start(74)],
        space=lambda _: {},
        seconds=_least_squares_seconds,
        otherwise="ridge does the same and is steadier",
        simplicity=lambda _: -11,
    ),
    Family(
        name="ridge",
        title="Ridge regression",
        tasks=REGRESSION,
        abilities=frozenset({"weights", "large", "interpretable"}),
        complexity="np²",
        view=READABLE,
        fit=_fit_ridge,
        export=export_linear,
        inspect=inspect_ridge,
        starts=lambda _: [
            Start(75, _PLAIN | {"alpha": 1.0}),
            Start(30, _CURVED | {"alpha": 10.0}, "curves"),
        ],
        space=lambda _: {"alpha": log_between(1e-3, 1e4), **_PREPARATIONS},
        seconds=_least_squares_seconds,
        offer=_offer,
        otherwise=_TOO_SIMPLE,
        simplicity=lambda _: -12,
    ),
]
