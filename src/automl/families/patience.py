"""Knowing when a booster has had enough rounds, and offering it at the rounds before that."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from automl.core.arrays import Array
from automl.families.job import Job
from automl.families.stages import SummedStages, checkpoints
from automl.runtime.trees import Trees

_MOST_ROUNDS = 3000
_CHECK_EVERY = 4


class Patience:
    """Says when a booster has had enough rounds.

    The settings "rounds" and "patience" overrule the limit and the wait for a better loss.
    """

    def __init__(self, job: Job) -> None:
        self.job = job
        self.limit = job.rounds or job.params.get("rounds", _MOST_ROUNDS)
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
class BoostedTrees(SummedStages):
    rounds: tuple[int, ...]
    trees: Trees

    @staticmethod
    def of(trees: Trees, patience: Patience) -> "BoostedTrees":
        return BoostedTrees(patience.stages(len(trees.roots) // len(trees.bias)), trees)

    def at(self, stage: int) -> Trees:
        return self.trees.first(self.rounds[stage] * len(self.trees.bias))

    def terms(self, x: Array) -> tuple[Array, Callable[[int, int], Array]]:
        trees, per_round = self.trees, len(self.trees.bias)
        return trees.bias, lambda start, stop: trees.partial(x, start * per_round, stop * per_round)
