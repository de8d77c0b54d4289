"""How the networks pace their training, so that it ends in the time that it is given."""

import math
import time
from bisect import bisect
from collections.abc import Iterator

import numpy as np

from automl.core.arrays import Array

CHECKPOINTS = (2, 4, 7, 11, 17, 25, 35, 50, 65, 80, 100)  # percent of the schedule
_WARM_UP_STEPS = 20
_AVERAGING = 12  # the average reaches back over about one in so many of the steps


def averaging_pull(n_steps_taken: int) -> float:
    """How far the running average of the weights moves towards the latest ones."""
    return min(1.0, _AVERAGING / n_steps_taken)


class Schedule:
    """A short warm-up, then cosine decay: by the steps, or by the clock if that is further on."""

    def __init__(self, n_rows: int, batch_size: int, epochs: int, deadline: float) -> None:
        self.n_steps_taken = 0
        self._n_rows, self._n_batches = n_rows, -(-n_rows // batch_size)
        self._n_steps = epochs * self._n_batches
        self._started = time.monotonic()
        self._seconds = max(deadline - self._started, 1e-3)
        self._progress, self._n_passed = 0.0, 0

    def batches(self, random: np.random.Generator) -> Iterator[Array]:
        """Each step's rows, until the last checkpoint has been passed."""
        while True:
            for rows in np.array_split(random.permutation(self._n_rows), self._n_batches):
                self.n_steps_taken += 1
                spent = (time.monotonic() - self._started) / self._seconds
                self._progress = min(1, max(self.n_steps_taken / self._n_steps, spent))
                yield rows
                if self._progress == 1:
                    return

    @property
    def pace(self) -> float:
        """This step's share of the learning rate."""
        warmth = min(1, self.n_steps_taken / _WARM_UP_STEPS)
        return warmth * (0.51 + 0.49 * math.cos(math.pi * self._progress))

    @property
    def epochs_at_this_rate(self) -> float:
        """How many the whole schedule comes to: fewer than asked for, if the clock hurries it."""
        return self.n_steps_taken / self._n_batches / self._progress

    def checkpoints_passed(self) -> tuple[int, ...]:
        """Since the last call."""
        n_before, self._n_passed = self._n_passed, bisect(CHECKPOINTS, 100 * self._progress)
        return CHECKPOINTS[n_before : self._n_passed]
