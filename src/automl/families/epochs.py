"""What the networks share: training to common checkpoints, until validation says enough."""

import math
import time
from collections.abc import Iterator
from typing import Protocol

from automl.core.arrays import Array
from automl.families.job import Job
from automl.families.stages import Snapshots
from automl.learners.networks.schedule import Schedule
from automl.runtime.steps import Step


class Learner(Protocol):
    schedule: Schedule  # once training has begun

    def train(
        self, x: Array, targets: Array, weights: Array | None, deadline: float
    ) -> Iterator[tuple[int, Step]]:
        """Yield the percent of the schedule that is done, and the network at that point."""


def train_to_checkpoints(learner: Learner, job: Job) -> Snapshots:
    snapshots: dict[int, Step] = {}
    best_loss, n_worse, now = math.inf, 0, time.monotonic()
    # A refit runs only part of the schedule, and only that part must end in time.
    deadline = now + (job.deadline - now) * 100 / (job.rounds or 100)
    for percent, network in learner.train(job.train.x, job.targets, job.train.weights, deadline):
        snapshots[percent] = network
        if job.valid is not None:
            loss = job.validation_loss(network(job.valid.x))
            n_worse = n_worse + 1 if loss > 1.005 * best_loss else 0
            best_loss = min(best_loss, loss)
        if n_worse >= (2 if percent > 20 else 3) or percent >= (job.rounds or math.inf):
            break
    return Snapshots(
        tuple(snapshots), tuple(snapshots.values()), learner.schedule.epochs_at_this_rate
    )
