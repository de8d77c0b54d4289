"""XGBoost."""

from dataclasses import replace
from typing import Any

import numpy as np

from automl.families.boosting import (
    BOOSTER_ABILITIES,
    generated_space,
    least_seconds,
    rate_for,
    round_seconds,
)
from automl.families.distributions import between, log_between, whole
from automl.families.family import Family, Space, Start, Workload
from automl.families.job import Job
from automl.families.patience import BoostedTrees, Patience, library_settings
from automl.families.tree_export import from_xgboost
from automl.features.spec import TREES
from automl.learners.losses import TWEEDIE_POWER

_OBJECTIVES = {
    "binary": "binary:logistic",
    "multiclass": "multi:softprob",
    "squared": "reg:squarederror",
    "absolute": "reg:absoluteerror",
    "poisson": "count:poisson",
    "tweedie": "reg:tweedie",
}


def _fit(job: Job) -> tuple[Any, Patience]:
    import xgboost

    settings: dict[str, Any] = {"objective": _OBJECTIVES[job.objective]}
    settings |= {"seed": job.seed, "nthread": 1, "verbosity": 0} | library_settings(job)
    if job.task == "multiclass":
        settings["num_class"] = job.n_classes
    if job.loss == "tweedie":
        settings["tweedie_variance_power"] = TWEEDIE_POWER
    if job.monotone:
        settings["monotone_constraints"] = str(tuple(job.monotone))
        if job.loss == "absolute":  # its L1 resets the leaves after the constraints are applied
            settings |= {"objective": "reg:pseudohubererror", "huber_slope": 0.5}
    sets = [
        xgboost.DMatrix(rows.x, rows.y, weight=rows.weights, nthread=1)
        for rows in (job.train, job.valid)
        if rows is not None
    ]
    booster, patience = xgboost.Booster(settings, sets), Patience(job)
    for rounds in range(1, patience.limit + 1):
        booster.update(sets[0], rounds - 1)
        if patience.is_enough(rounds, lambda: float(booster.eval(sets[1]).rsplit(":", 1)[1])):
            break
    return booster, patience


def _export(fitted: tuple[Any, Patience], job: Job) -> BoostedTrees:
    booster, patience = fitted
    trees = from_xgboost(booster, np.zeros(job.n_outputs))
    # The file gives the starting score in units that depend on the objective; a margin does not.
    row = job.train.x[:1]
    bias = booster.inplace_predict(row, predict_type="margin").reshape(-1) - trees(row)[0]
    return BoostedTrees.of(replace(trees, bias=bias), patience)


def _starts(work: Workload) -> list[Start]:
    params = {
        "learning_rate": rate_for(work, round_seconds(work)),
        "max_depth": 4 if work.rows < 2000 else 6 if work.rows < 10_000 else 8,
        "min_child_weight": 1.0,
        "subsample": 0.85,
        "colsample_bynode": 0.5,
        "reg_lambda": 2.0,
    }
    return [Start(55, params)]


def _space(work: Workload) -> Space:
    rate = rate_for(work, round_seconds(work))
    return {
        "learning_rate": log_between(0.7 * rate, 3 * rate),
        "max_depth": whole(2, 11),
        "min_child_weight": log_between(0.05, 30),
        "subsample": between(0.6, 1),
        "colsample_bynode": between(0.15, 1),
        "reg_lambda": log_between(0.01, 50),
        **generated_space(work),
    }


FAMILIES = [
    Family(
        name="xgboost",
        title="XGBoost",
        abilities=BOOSTER_ABILITIES,
        complexity="nBp",
        view=TREES,
        fit=_fit,
        export=_export,
        starts=_starts,
        space=_space,
        seconds=lambda work: least_seconds(work, 1.5),
        otherwise="beside LightGBM, another plain booster adds little",
    )
]
