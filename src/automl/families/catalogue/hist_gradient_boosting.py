"""scikit-learn's histogram gradient boosting."""

import time
from typing import Any

import numpy as np

from automl.families.boosting import (
    BOOSTER_ABILITIES,
    generated_space,
    least_seconds,
    rate_for,
    round_seconds,
    usual_leaf_rows,
    usual_leaves,
)
from automl.families.distributions import between, log_between, whole
from automl.families.family import Family, Space, Start, Workload
from automl.families.job import Job
from automl.families.patience import BoostedTrees, Patience, library_settings
from automl.families.tree_export import build_trees
from automl.features.spec import TREES

_SLOWNESS = 2.5  # beside LightGBM
_FIRST_ROUNDS = 16


def _booster(job: Job, patience: Patience) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    settings = {
        "monotonic_cst": job.monotone,
        "early_stopping": job.valid is not None,
        "n_iter_no_change": int(patience.wait),
        "warm_start": True,
        "random_state": job.seed,
    } | library_settings(job)
    if not job.is_regression:
        return HistGradientBoostingClassifier(**settings)
    # Its L1 resets the leaves after the constraints are applied.
    is_l1 = job.loss == "absolute" and not job.monotone
    return HistGradientBoostingRegressor("absolute_error" if is_l1 else "squared_error", **settings)


def _fit(job: Job) -> tuple[Any, Patience]:
    train, valid, patience = job.train, job.valid, Patience(job)
    x = np.where(np.isnan(train.x).all(axis=0), 0.0, train.x)  # a blank feature crashes its binning
    watched = {}
    if valid is not None:
        watched = {"X_val": valid.x, "y_val": valid.y, "sample_weight_val": valid.weights}
    booster, started = _booster(job, patience), time.monotonic()
    # It has no clock and bins the rows again at each call, so it grows in few, large steps.
    rounds = min(_FIRST_ROUNDS, patience.limit)
    while True:
        booster.set_params(max_iter=rounds).fit(x, train.y, train.weights, **watched)
        now = time.monotonic()
        affordable = rounds * (job.deadline - now) / max(now - started, 1e-6)
        more = int(min(3 * rounds, affordable, patience.limit - rounds))
        if booster.n_iter_ < rounds or more < 1:
            return booster, patience
        rounds += more


def _export(fitted: tuple[Any, Patience], job: Job) -> BoostedTrees:
    booster, patience = fitted
    # scikit-learn has no public way to these trees; the parity test would notice a change.
    each = [tree.nodes for of_round in booster._predictors for tree in of_round]
    nodes = np.concatenate(each)
    is_leaf = nodes["is_leaf"] == 1
    trees = build_trees(
        sizes=np.array([len(own) for own in each]),
        left=np.where(is_leaf, -1, nodes["left"].astype(int)),
        right=nodes["right"].astype(int),
        features=nodes["feature_idx"],
        thresholds=nodes["num_threshold"],
        missing_right=nodes["missing_go_to_left"] == 0,
        leaf_values=nodes["value"][is_leaf, None],
        bias=booster._baseline_prediction.ravel(),
    )
    return BoostedTrees.of(trees, patience)


def _starts(work: Workload) -> list[Start]:
    params = {
        "learning_rate": rate_for(work, _SLOWNESS * round_seconds(work)),
        "max_leaf_nodes": min(63, usual_leaves(work)),
        "min_samples_leaf": usual_leaf_rows(work.rows),
        "max_features": 0.5,
        "l2_regularization": 1.0,
    }
    return [Start(105, params)]


def _space(work: Workload) -> Space:
    rate = rate_for(work, _SLOWNESS * round_seconds(work))
    return {
        "learning_rate": log_between(0.7 * rate, 3 * rate),
        "max_leaf_nodes": whole(2, min(127, work.rows // 8), log=True),
        "min_samples_leaf": whole(1, min(100, work.rows // 8), log=True),
        "max_features": between(0.15, 1),
        "l2_regularization": log_between(0.01, 50),
        **generated_space(work),
    }


FAMILIES = [
    Family(
        name="hist_gradient_boosting",
        title="Histogram gradient boosting",
        abilities=BOOSTER_ABILITIES - {"counts"},
        complexity="nBp",
        view=TREES,
        fit=_fit,
        export=_export,
        starts=_starts,
        space=_space,
        seconds=lambda work: least_seconds(work, _SLOWNESS),
        memory=lambda work: 40.0 * work.rows * (work.width + work.traits.n_outputs),
        otherwise="LightGBM grows the same kind of trees sooner",
    )
]
