"""What the networks share: training to common checkpoints, until validation says enough."""

import math
from collections.abc import Iterator
from typing import Protocol

import numpy as np

from automl.core.arrays import Array
from automl.core.tasks import to_probabilities
from automl.families.job import Job
from automl.families.stages import Snapshots
from automl.runtime.steps import Step


class Learner(Protocol):
    def train(
        self, x: Array, targets: Array, weights: Array | None, deadline: float
    ) -> Iterator[tuple[int, Step]]:
        """Yield the percent of the schedule that is done, and the network at that point."""


def _validation_loss(network: Step, job: Job) -> float:
    assert job.valid is not None
    scores, y = network(job.valid.x), job.valid.y
    if job.is_regression:
        losses = np.abs(scores[:, 0] - y) ** (1 if job.loss == "absolute" else 2)
    else:
        losses = -np.log(to_probabilities(scores)[np.arange(len(y)), y] + 1e-12)
    return float(np.average(losses, weights=job.valid.weights))


def train_to_checkpoints(learner: Learner, job: Job) -> Snapshots:
    targets = job.train.y[:, None] if job.task == "binary" else job.responses
    snapshots: dict[int, Step] = {}
    best_loss, n_worse = math.inf, 0
    for percent, network in learner.train(job.train.x, targets, job.train.weights, job.deadline):
        snapshots[percent] = network
        if job.valid is not None:
            loss = _validation_loss(network, job)
            n_worse = n_worse + 1 if loss > 1.005 * best_loss else 0
            best_loss = min(best_loss, loss)
        if n_worse >= 2 or percent >= (job.rounds or math.inf):
            break
    return Snapshots(tuple(snapshots), tuple(snapshots.values()))
