"""What each trial's model would cost at prediction, so that a member must earn its place."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from automl.core.arrays import Array
from automl.core.plain import flatten
from automl.data.table import Table
from automl.runtime.predictor import FoldModel
from automl.runtime.words import Corpus
from automl.search.results import Results
from automl.search.trial import Outcome

# The shares of the loss that a member must save: for being there, and by what it takes.
_TOLL, _TOLL_PER_MICROSECOND, _TOLL_PER_MEGABYTE = 1.5e-4, 1.7e-4, 3e-4


@dataclass(frozen=True)
class Price:
    one_row_seconds: float = 0.0
    seconds_per_row: float = 0.0  # in a batch, on one core
    megabytes: float = 0.0

    @property
    def toll(self) -> float:
        for_time = _TOLL_PER_MICROSECOND * 1e6 * self.seconds_per_row
        return _TOLL + for_time + _TOLL_PER_MEGABYTE * self.megabytes


def quickest_of(work: Callable[[], object], n_tries: int) -> float:
    """Seconds. The least is the truest: all else that the machine does can only add."""
    seconds = []
    for _ in range(n_tries):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return min(seconds)


def price_of(model: FoldModel, rows: Array, corpus: Corpus | None) -> Price:
    """With no corpus nothing is timed, so that a seeded run repeats."""
    blobs = flatten(model)[1]
    megabytes = sum(len(b) if isinstance(b, bytes) else b.nbytes for b in blobs) / 1e6
    if corpus is None:
        return Price(megabytes=megabytes)
    one_row = quickest_of(lambda: model.form(model.view(rows[:1], corpus)), 4)
    batch = quickest_of(lambda: model.form(model.view(rows, corpus)), 2)
    return Price(one_row, batch / max(len(rows), 200), megabytes)


@dataclass
class Prices:
    results: Results
    sample: Table
    is_timed: bool
    most_seconds: float = np.inf  # for all members together, on one row
    _known: dict[int, Price] = field(default_factory=dict)

    @cached_property
    def _corpus(self) -> Corpus | None:
        return Corpus(self.sample.texts) if self.is_timed else None

    def of(self, trial: Outcome) -> Price:
        """A trial whose models were not kept is priced as its family's best."""
        number = trial.record.number
        if number not in self._known:
            if models := self.results.models.get(number):
                self._known[number] = price_of(models[0], self.sample.values, self._corpus)
            else:
                best = self.results.best(trial.record.family)
                return Price() if best is None or best is trial else self.of(best)
        return self._known[number]
