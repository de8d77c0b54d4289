"""LightGBM."""

from typing import Any

from automl.families.boosting import (
    BOOSTER_ABILITIES,
    generated_space,
    least_seconds,
    rate_for,
    round_seconds,
    usual_leaf_rows,
    usual_leaves,
)
from automl.families.distributions import between, log_between, one_of, whole
from automl.families.family import Family, Params, Space, Start, Workload
from automl.families.job import Job
from automl.families.patience import BoostedTrees, Patience, library_settings
from automl.families.tree_export import from_lightgbm
from automl.features.spec import TREES
from automl.learners.losses import TWEEDIE_POWER

_OWN_NAMES = {"squared": "l2", "absolute": "l1"}  # of objectives; the others are as ours


def _fit(job: Job) -> tuple[Any, Patience]:
    import lightgbm

    settings: dict[str, Any] = {
        "objective": _OWN_NAMES.get(job.objective, job.objective),
        "num_class": job.n_outputs,
        "tweedie_variance_power": TWEEDIE_POWER,
        "bagging_freq": 1,
        "max_delta_step": 0 if job.is_regression else 4,  # a rare class's leaves can run away
        "seed": job.seed,
        "num_threads": 1,
        "force_col_wise": True,
        "feature_pre_filter": False,
        "verbose": -1,
    } | library_settings(job)
    if job.monotone:
        settings["monotone_constraints"] = job.monotone
        if job.loss == "absolute":  # LightGBM refuses constraints with L1 itself
            settings |= {"objective": "huber", "alpha": 0.2, "metric": "l1"}
    train = lightgbm.Dataset(job.train.x, job.train.y, weight=job.train.weights, params=settings)
    booster = lightgbm.Booster(settings, train)
    if job.valid is not None:
        valid = train.create_valid(job.valid.x, job.valid.y, job.valid.weights, params=settings)
        booster.add_valid(valid, "valid")

    def validation_loss() -> float:
        _, _, value, higher_is_better = booster.eval_valid()[0][:4]
        return -value if higher_is_better else value

    patience = Patience(job)
    for rounds in range(1, patience.limit + 1):
        booster.update()
        if patience.is_enough(rounds, validation_loss):
            break
    return booster, patience


def _starts(work: Workload) -> list[Start]:
    leaves, least = usual_leaves(work), usual_leaf_rows(work.rows)
    plain = {
        "learning_rate": rate_for(work, round_seconds(work)),
        "num_leaves": leaves,
        "min_data_in_leaf": least,
        "feature_fraction": 0.5 if work.width > 5 else 0.8,
        "bagging_fraction": 0.85 if work.rows < 10_000 else 1.0,
        "lambda_l2": 1.0,
        "extra_trees": False,
    }
    deep = {"num_leaves": min(200, 2 * leaves), "min_data_in_leaf": max(1, least // 3)}

    def random_splits(n_generated: int) -> Params:
        """They need larger steps, since each tree gains less."""
        rate = rate_for(work, round_seconds(work, n_generated // 2, deep["num_leaves"]))
        return deep | {"extra_trees": True, "learning_rate": min(0.25, 1.5 * rate)}

    many = min(120, 8 * work.traits.n_numbers)
    generated = {"prep.arithmetic": many, "prep.crosses": 45, "feature_fraction": 0.3}
    return [
        Start(52, plain),
        Start(85, random_splits(many + 20) | generated, "generated"),
    ]


def _space(work: Workload) -> Space:
    rate = rate_for(work, round_seconds(work))
    return {
        "learning_rate": log_between(0.7 * rate, 3 * rate),
        "num_leaves": whole(2, min(255, work.rows // 8), log=True),
        "min_data_in_leaf": whole(1, min(100, work.rows // 8), log=True),
        "feature_fraction": between(0.15, 1),
        "bagging_fraction": between(0.6, 1),
        "lambda_l2": log_between(0.01, 50),
        "extra_trees": one_of(False, True),
        **generated_space(work),
    }


FAMILIES = [
    Family(
        name="lightgbm",
        title="LightGBM",
        abilities=BOOSTER_ABILITIES,
        complexity="nBp",
        view=TREES,
        fit=_fit,
        export=lambda fitted, _: BoostedTrees.of(from_lightgbm(fitted[0]), fitted[1]),
        starts=_starts,
        space=_space,
        seconds=lambda work: least_seconds(work, 1),
        memory=lambda work: 30.0 * work.rows * (work.width + work.traits.n_outputs),
        offer=lambda traits: (
            "it has a tree for each class, and honours monotone constraints"
            if traits.n_rows < 100_000
            else None
        ),
    )
]
