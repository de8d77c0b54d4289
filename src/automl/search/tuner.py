"""Optuna's part: a study per family, warm-started by the portfolio; the leaders get most trials."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution

from automl.families.family import Params
from automl.runtime.record import Origin
from automl.search.menu import Entry
from automl.search.recipe import Recipe
from automl.search.results import Results
from automl.search.trial import Outcome

N_STARTUP_TRIALS = 5
_N_PROMISED_TRIALS = 1
_MOST_FAILURES = 3


@contextmanager
def quietly() -> Iterator[None]:
    before = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(before)


def _nearest(distribution: Any, value: Any) -> Any:
    """A portfolio's setting as a point of the search space."""
    if not isinstance(distribution, CategoricalDistribution):
        return min(max(value, distribution.low), distribution.high)
    if value in distribution.choices:
        return value
    numbers = [choice for choice in distribution.choices if isinstance(choice, int | float)]
    if numbers and isinstance(value, int | float):
        return min(numbers, key=lambda choice: abs(choice - value))
    return distribution.choices[0]


@dataclass
class _Study:
    entry: Entry
    study: optuna.Study
    tried: list[Params] = field(default_factory=list)
    n_asked: int = 0
    n_failed: int = 0
    spent: float = 0.0  # on tuning: seconds, or trials if the clock is off
    last_cost: float = 0.0
    is_exhausted: bool = False


class Tuner:
    def __init__(
        self, menu: dict[str, Entry], seed: int, worst_loss: float, by_clock: bool
    ) -> None:
        self._worst_loss, self._by_clock = worst_loss, by_clock
        self._asked: dict[int, optuna.Trial] = {}  # by our trial number
        self._studies = {}
        for offset, (name, entry) in enumerate(menu.items()):
            if entry.space:
                sampler = optuna.samplers.TPESampler(
                    n_startup_trials=N_STARTUP_TRIALS, seed=(seed + offset) % 2**32
                )
                with quietly():
                    self._studies[name] = _Study(entry, optuna.create_study(sampler=sampler))

    def owed(self) -> list[Entry]:
        """The promised families that have not had their tuning yet, the least served first."""
        waiting = [
            s for s in self._open() if s.entry.is_promised and s.n_asked < _N_PROMISED_TRIALS
        ]
        return [s.entry for s in sorted(waiting, key=lambda s: s.n_asked)]

    def by_priority(self, results: Results, shares: dict[str, float]) -> list[Entry]:
        """The furthest behind its share of the tuning comes first.

        That follows a family's rank by score, and its share of the blend so far.
        """
        best = (results.best(s.entry.family.name) for s in self._open())
        ranked = [o.record.family for o in sorted(filter(None, best), key=results.loss)]
        ranked += [s.entry.family.name for s in self._open() if s.entry.family.name not in ranked]
        claims = [0.25 * (1 + rank) ** -1.7 + shares.get(n, 0) for rank, n in enumerate(ranked)]
        studies = [self._studies[name] for name in ranked]
        usage = [(s.spent + s.last_cost) / claim for s, claim in zip(studies, claims, strict=True)]
        return [studies[rank].entry for rank in np.argsort(usage, kind="stable")]

    def ask(self, entry: Entry, number: int) -> tuple[Params, Origin] | None:
        """New settings, or None if the family's space has no more to give."""
        own = self._studies[entry.family.name]
        for _ in range(10):
            trial = own.study.ask(dict(entry.space))
            if trial.params not in own.tried:
                own.tried.append(trial.params)
                own.n_asked += 1
                self._asked[number] = trial
                n_told = len(own.study.get_trials(False, [optuna.trial.TrialState.COMPLETE]))
                return (
                    entry.defaults | trial.params,
                    "random" if n_told < N_STARTUP_TRIALS else "tuned",
                )
            with quietly():
                own.study.tell(trial, state=optuna.trial.TrialState.FAIL)
        own.is_exhausted = True
        return None

    def tell(self, outcome: Outcome, loss: float) -> None:
        record = outcome.record
        if (own := self._studies.get(record.family)) is None:
            return
        has_score = record.status in ("done", "pruned")
        own.n_failed = 0 if has_score else own.n_failed + 1
        own.last_cost = record.seconds + 0.02 if self._by_clock else 1
        own.spent += own.last_cost * (record.origin != "portfolio")
        # TPE ignores failed trials, and would ask for the same crash again.
        loss = loss if has_score else self._worst_loss
        with quietly():
            if record.number in self._asked:
                own.study.tell(self._asked.pop(record.number), loss)
            else:
                self._add_past_trial(own, record.params, loss)
                own.n_asked += record.origin != "portfolio"

    def close(self, entry: Entry) -> None:
        if entry.family.name in self._studies:
            self._studies[entry.family.name].is_exhausted = True

    def _open(self) -> list[_Study]:
        return [
            s for s in self._studies.values() if not s.is_exhausted and s.n_failed < _MOST_FAILURES
        ]

    def _add_past_trial(self, own: _Study, params: Params, loss: float) -> None:
        known = Recipe(own.entry.family, params).settings
        space: dict[str, BaseDistribution] = {
            k: d for k, d in own.entry.space.items() if k in known
        }
        point = {key: _nearest(distribution, known[key]) for key, distribution in space.items()}
        own.tried.append(point)
        own.study.add_trial(
            optuna.trial.create_trial(params=point, distributions=space, value=loss)
        )
