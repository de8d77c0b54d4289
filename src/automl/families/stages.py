"""A model at several points of its training, so that all folds can stop at the same one.

Stopping each fold at its own best round would flatter the out-of-fold score.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, pairwise, takewhile

from automl.core.arrays import Array, Matrix
from automl.runtime.steps import Step


class Stages(ABC):
    rounds: tuple[int, ...]  # rising; (0,) for a model that has no rounds
    epochs: float | None = None  # that a network's whole schedule came to

    @abstractmethod
    def at(self, stage: int) -> Step:
        """The model after `rounds[stage]`."""

    def scores(self, x: Matrix) -> Iterator[Array]:
        return (self.at(stage)(x) for stage in range(len(self.rounds)))


class SummedStages(Stages):
    """Of a model that is a sum over its rounds, so that scoring adds no round twice."""

    @abstractmethod
    def terms(self, x: Matrix) -> tuple[Array, Callable[[int, int], Array]]:
        """The scores before any round, and what the rounds from a start to a stop add."""

    def scores(self, x: Matrix) -> Iterator[Array]:
        total, added = self.terms(x)
        for start, stop in pairwise((0, *self.rounds)):
            total = total + added(start, stop)
            yield total


@dataclass
class Snapshots(Stages):
    rounds: tuple[int, ...]
    steps: tuple[Step, ...]
    epochs: float | None = None

    def at(self, stage: int) -> Step:
        return self.steps[stage]


def checkpoints(last: int) -> tuple[int, ...]:
    """Rounds that every fold shares, up to its last.

    >>> checkpoints(20)
    (8, 10, 13, 17, 20)
    """
    shared = takewhile(lambda rounds: rounds < last, (int(8 * 1.3**i) for i in count()))
    return (*shared, last)
