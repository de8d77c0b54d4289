"""CatBoost, with its own statistics of categories."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from automl.core.arrays import Array
from automl.families.boosting import BOOSTER_ABILITIES, least_seconds, rate_for, round_seconds
from automl.families.distributions import between, log_between, one_of, whole
from automl.families.family import Family, Params, Space, Start, Workload
from automl.families.job import Job, Rows
from automl.families.patience import Patience, library_settings
from automl.families.stages import Stages, SummedStages
from automl.features.spec import TREES
from automl.learners.losses import TWEEDIE_POWER
from automl.runtime.forms import CatBoostModel, catboost_pool

_ONE_HOT_LEVELS = 32
_LOSSES = {
    "binary": "Logloss",
    "multiclass": "MultiClass",
    "squared": "RMSE",
    "absolute": "MAE",
    "poisson": "Poisson",
    "tweedie": f"Tweedie:variance_power={TWEEDIE_POWER}",
}


def _n_categories(job: Job) -> int:
    return sum(feature.is_code for feature in job.features)


def _fit(job: Job) -> tuple[Any, Patience]:
    from catboost import CatBoost

    def pool(rows: Rows) -> Any:
        return catboost_pool(rows.x, _n_categories(job), label=rows.y, weight=rows.weights)

    patience = Patience(job)
    settings: dict[str, Any] = {
        "loss_function": _LOSSES[job.objective],
        "iterations": patience.limit,
        "boosting_type": "Plain",
        "leaf_estimation_iterations": 1,
        "one_hot_max_size": _ONE_HOT_LEVELS,
        "max_ctr_complexity": 2,
        "border_count": 128,
        "use_best_model": False,
        "random_seed": job.seed,
        "thread_count": 1,
        "allow_writing_files": False,
        "logging_level": "Silent",
    } | library_settings(job)
    if job.monotone:
        settings["monotone_constraints"] = job.monotone
        if job.loss == "absolute":  # its exact leaves would ignore the constraints
            settings["leaf_estimation_method"] = "Gradient"

    def after_iteration(info: Any) -> bool:
        def loss() -> float:
            return float(next(iter(info.metrics["validation"].values()))[-1])

        return not patience.is_enough(info.iteration, loss)

    model = CatBoost(settings).fit(
        pool(job.train),
        eval_set=None if job.valid is None else pool(job.valid),
        callbacks=[SimpleNamespace(after_iteration=after_iteration)],
    )
    return model, patience


@dataclass
class _Stages(SummedStages):
    rounds: tuple[int, ...]
    model: CatBoostModel

    def at(self, stage: int) -> CatBoostModel:
        return replace(self.model, n_trees=self.rounds[stage])

    def terms(self, x: Array) -> tuple[Array, Callable[[int, int], Array]]:
        return np.zeros(1), partial(self.model.between, catboost_pool(x, self.model.n_categories))


def _export(fitted: tuple[Any, Patience], job: Job) -> Stages:
    model, patience = fitted
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.cbm")
        model.save_model(str(path))
        stored = CatBoostModel(path.read_bytes(), _n_categories(job), model.tree_count_)
    return _Stages(patience.stages(model.tree_count_), stored)


def _slowness(work: Workload) -> float:
    return 2.2 + 2 * min(8, sum(count > _ONE_HOT_LEVELS for count in work.traits.level_counts))


def _starts(work: Workload) -> list[Start]:
    params: Params = {
        "learning_rate": min(0.3, 2 * rate_for(work, _slowness(work) * round_seconds(work))),
        "depth": 5 if work.rows < 2000 else 6,
        "l2_leaf_reg": 3.0,
        "random_strength": 1.0,
        "rsm": 1.0 if work.width < 30 else max(0.05, 30 / work.width),
    }
    if work.traits.is_structured:  # CatBoost's own statistics know nothing of groups or time
        params |= {"prep.categories": "ordered"}
    return [Start(35 if work.traits.most_levels > 50 else 65, params)]


def _space(work: Workload) -> Space:
    first = _starts(work)[0].params
    space = {
        "learning_rate": log_between(0.6 * first["learning_rate"], 2 * first["learning_rate"]),
        "depth": whole(3, 8),
        "l2_leaf_reg": log_between(0.3, 30),
        "random_strength": log_between(0.1, 10),
        "rsm": between(first["rsm"] / 3, first["rsm"]),
    }
    if work.traits.level_counts and not work.traits.is_structured:
        space["prep.categories"] = one_of("codes", "ordered")
    return space


FAMILIES = [
    Family(
        name="catboost",
        title="CatBoost",
        abilities=BOOSTER_ABILITIES,
        complexity="nBp",
        view=replace(TREES, categories="codes"),
        fit=_fit,
        export=_export,
        starts=_starts,
        space=_space,
        seconds=lambda work: least_seconds(work, 1.5 * _slowness(work)),
        offer=lambda traits: (
            "its symmetric trees err differently from LightGBM's"
            if traits.n_classes <= 10 and traits.n_rows < 100_000
            else None
        ),
        otherwise="too slow with this many classes or rows",
    )
]
