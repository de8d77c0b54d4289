"""What the boosters share: sizing to the time allowed, knowing when to stop, and stages."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from automl.core.arrays import Array
from automl.families.distributions import one_of
from automl.families.family import Ability, Space, Workload
from automl.families.job import Job
from automl.families.stages import Stages, checkpoints
from automl.learners.boosting.booster import word_count
from automl.runtime.trees import Trees

BOOSTER_ABILITIES: frozenset[Ability] = frozenset(
    {"missing", "weights", "monotone", "nonlinear", "large", "probabilities", "counts", "clock"}
)
MOST_ROUNDS = 3000
_CHECK_EVERY = 4


def usual_leaves(work: Workload) -> int:
    return int(np.clip(work.rows**0.5 / 3, 8, 127))


def usual_leaf_rows(n_rows: int) -> int:
    """The fewest rows that a leaf may hold."""
    return int(np.clip(n_rows // 60, 1, 20))


def round_seconds(work: Workload, extra_features: int = 0, leaves: int | None = None) -> float:
    """LightGBM's time for one round on one core: passes over the rows, then a search per leaf."""
    flag_share = work.traits.n_flags / work.traits.n_columns  # a flag has one split to try
    width = work.width * (1 - 0.85 * flag_share) + extra_features
    per_leaf = min(1, work.rows / 2000) * (1e-5 + 5e-7 * width)
    per_tree = (
        1e-4 + work.rows * (4.5e-8 + 2.5e-9 * width) + (leaves or usual_leaves(work)) * per_leaf
    )
    return per_tree * work.traits.n_outputs


def quick_round_seconds(
    work: Workload, extra_features: int = 0, leaves: int | None = None
) -> float:
    """The same for our own booster, whose one tree serves every class."""
    n_outputs, width = work.traits.n_outputs, work.width + extra_features
    n_words = word_count(n_outputs)
    per_row = 1.5e-8 + 9e-10 * width * n_words + 4e-9 * n_outputs
    flag_share = work.traits.n_flags / work.traits.n_columns
    per_leaf = 3e-7 + 1.2e-7 * n_words * (width - 0.8 * flag_share * work.width) * min(
        1, work.rows / 2000
    )
    return 4e-5 + work.rows * per_row + (leaves or usual_leaves(work)) * per_leaf


def least_seconds(work: Workload, slowness: float) -> float:
    """For encoding and binning the rows, and then enough rounds to be worth it."""
    return 1.5e-7 * work.rows * work.width + 25 * slowness * round_seconds(work)


def rate_for(work: Workload, seconds_per_round: float) -> float:
    """The lowest learning rate at which boosting should still converge in the time allowed."""
    return round(float(np.clip(25 * seconds_per_round / work.seconds, 0.03, 0.25)), 3)


def generated_space(work: Workload) -> Space:
    """The preprocessing settings that are worth tuning for a booster."""
    space = {"prep.arithmetic": one_of(0, 20, 60), "prep.crosses": one_of(0, 10, 40)}
    if work.traits.most_levels > 32:
        space["prep.smoothing"] = one_of(2.0, 10.0, 50.0)
    return space


class Patience:
    """Says when a booster has had enough rounds.

    The settings "rounds" and "patience" overrule the limit and the wait for a better loss.
    """

    def __init__(self, job: Job) -> None:
        self.job = job
        self.limit = job.rounds or job.params.get("rounds", MOST_ROUNDS)
        self.given_wait = job.params.get("patience")
        self.wait = self.given_wait or 10 + 1.5 / job.params.get("learning_rate", 0.1)
        self.best_loss, self.best_round = math.inf, 0

    def is_enough(self, rounds: int, validation_loss: Callable[[], float]) -> bool:
        if rounds >= self.limit or self.job.is_late():
            return True
        if self.job.valid is None or (rounds % _CHECK_EVERY and not self.given_wait):
            return False
        if (loss := validation_loss()) < self.best_loss - 1e-6:
            self.best_loss, self.best_round = loss, rounds
        # Going on well past this fold's best leaves room for a round that suits all folds.
        return rounds - self.best_round >= self.wait + (0 if self.given_wait else rounds / 8)

    def stages(self, n_rounds: int) -> tuple[int, ...]:
        if self.given_wait and self.best_round:
            return (min(self.best_round, n_rounds),)
        return checkpoints(n_rounds)


def library_settings(job: Job) -> dict[str, Any]:
    return {key: value for key, value in job.params.items() if key not in ("rounds", "patience")}


@dataclass
class BoostedTrees(Stages):
    rounds: tuple[int, ...]
    trees: Trees

    @staticmethod
    def of(trees: Trees, patience: Patience) -> "BoostedTrees":
        return BoostedTrees(patience.stages(len(trees.roots) // len(trees.bias)), trees)

    def at(self, stage: int) -> Trees:
        return self.trees.first(self.rounds[stage] * len(self.trees.bias))

    def scores(self, x: Array) -> Iterator[Array]:
        total, start = self.trees.bias, 0
        for rounds in self.rounds:
            stop = rounds * len(self.trees.bias)
            total, start = total + self.trees.partial(x, start, stop), stop
            yield total
