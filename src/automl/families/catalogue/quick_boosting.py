"""Our own booster: the workhorse, and the one that gets the generated features."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from automl.core.arrays import Array
from automl.families.boosting import (
    BOOSTER_ABILITIES,
    generated_space,
    quick_round_seconds,
    rate_for,
    usual_leaf_rows,
    usual_leaves,
)
from automl.families.distributions import between, log_between, one_of, whole
from automl.families.family import Family, Params, Space, Start, Workload
from automl.families.job import Job
from automl.families.patience import Patience, library_settings
from automl.families.stages import Stages, SummedStages
from automl.features.spec import TREES
from automl.learners.boosting.booster import Booster
from automl.runtime.binned import BinnedTrees

_N_WORDS = 200
_USUAL_SHARE = 0.65  # of the columns, which the cost of a round assumes


@dataclass
class _Stages(SummedStages):
    rounds: tuple[int, ...]
    trees: BinnedTrees

    def at(self, stage: int) -> BinnedTrees:
        return self.trees.first(self.rounds[stage])

    def terms(self, x: Array) -> tuple[Array, Callable[[int, int], Array]]:
        return self.trees.bias, partial(self.trees.partial, self.trees.bins(x))


def _fit(job: Job) -> Stages:
    booster = Booster(loss=job.loss, seed=job.seed, **library_settings(job))
    patience = Patience(job)
    if job.rounds:  # a refit has more rows than validation had, and they bear more rounds
        patience.limit += job.rounds // 10
    watched = None if job.valid is None else job.valid.x
    rounds = 0
    for scores in booster.train(job.train.x, job.targets, job.train.weights, watched):
        rounds += 1
        if patience.is_enough(rounds, partial(job.validation_loss, scores)):
            break
    return _Stages(patience.stages(rounds), booster.trees())


def _paced(work: Workload, params: Params, slowness: float = 1) -> Params:
    """With the lowest learning rate that the time allows. `slowness` is for weak trees."""
    n_crossed = params.get("prep.crosses", 0) * min(8, work.traits.n_outputs)
    width = work.width + params.get("prep.arithmetic", 0) + n_crossed + params.get("prep.words", 0)
    tried = width * params["column_share"] / _USUAL_SHARE
    seconds = quick_round_seconds(work, int(tried) - work.width, params["leaves"])
    # A tree attends to a few classes at a time.
    slowness *= max(1, work.traits.n_outputs / 6) ** 0.7
    return params | {"learning_rate": round(min(0.3, slowness * rate_for(work, 1.6 * seconds)), 3)}


def _starts(work: Workload) -> list[Start]:
    leaves, least = usual_leaves(work), usual_leaf_rows(work.rows)

    def share_of(width: int) -> float:
        return round(float(np.clip(3 / width**0.5, 0.15, 0.8)), 2)

    plain = {
        "leaves": min(200, int(1.3 * leaves)),
        "leaf_rows": min(4, least),
        "ridge": 1.0,
        "column_share": share_of(work.width),
        "row_share": 0.7 if work.rows < 100_000 else 0.4,
        "random_cuts": 3,
    }
    deep = plain | {"leaves": min(255, 3 * leaves), "leaf_rows": min(2, least), "random_cuts": 1}
    exact = plain | {"leaves": leaves, "leaf_rows": least, "random_cuts": 0}
    exact["column_share"] = round(0.75 * share_of(work.width), 2)

    def generated(n_sums: int, n_crosses: int) -> Params:
        n_sums = min(n_sums, 6 * work.traits.n_numbers)
        share = share_of(work.width + n_sums + n_crosses // 2)
        return {"prep.arithmetic": n_sums, "prep.crosses": n_crosses, "column_share": share}

    many = plain | generated(100, 40) | {"random_cuts": 1, "bins": 96, "prep.nearby": True}
    if work.traits.n_texts:
        many |= {"prep.words": _N_WORDS, "column_share": share_of(work.width + _N_WORDS)}
    return [
        Start(0, _paced(work, plain), "plain"),
        Start(20, _paced(work, many), "generated"),
        Start(32, _paced(work, exact | {"leaves": max(4, leaves // 5)}, 1.5), "shallow"),
        Start(38, _paced(work, exact | generated(20, 10)), "exact"),
        Start(44, _paced(work, plain | {"prep.nearby": True}), "nearby"),
        Start(58, _paced(work, deep), "deep"),
    ]


def _space(work: Workload) -> Space:
    first = _starts(work)[0].params
    return {
        "learning_rate": log_between(0.7 * first["learning_rate"], 2 * first["learning_rate"]),
        "leaves": whole(2, min(255, work.rows // 8), log=True),
        "leaf_rows": whole(1, min(60, work.rows // 8), log=True),
        "ridge": log_between(0.05, 50),
        "column_share": between(0.3 * first["column_share"], min(1, 1.5 * first["column_share"])),
        "row_share": between(0.3, 1),
        "random_cuts": one_of(0, 1, 3),
        "prep.nearby": one_of(False, True),
        **({"prep.words": one_of(0, _N_WORDS)} if work.traits.n_texts else {}),
        **generated_space(work),
    }


FAMILIES = [
    Family(
        name="quick_boosting",
        title="Quick boosting",
        abilities=BOOSTER_ABILITIES - {"monotone"},
        complexity="nB(p + k)",
        view=TREES,
        fit=_fit,
        starts=_starts,
        space=_space,
        seconds=lambda work: 1e-7 * work.rows * work.width + 60 * quick_round_seconds(work),
        memory=lambda work: work.rows * (8.0 * work.width + 24 * work.traits.n_outputs + 60),
        offer=lambda _: "boosted trees are quick and strong on tables of any size",
        is_workhorse=True,
    )
]
