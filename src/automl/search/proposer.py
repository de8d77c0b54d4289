"""Chooses the next trial: the portfolio, then the tuner, within the time and memory left."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from automl.core.memory import available_memory
from automl.families.family import Params
from automl.runtime.record import Origin
from automl.search.clock import Clock
from automl.search.menu import Entry, portfolio
from automl.search.recipe import Recipe
from automl.search.results import Results
from automl.search.trial import Trial
from automl.search.tuner import Tuner

_OVERRUN = 1.6  # a fit is sized to its workload's seconds, and stopped at this multiple
_PORTFOLIO_SHARE = 0.7  # of the budget, after which the promised tuning goes first
_FEWEST_ROWS = 200


def sized_trial(entry: Entry, params: Params, origin: Origin, number: int, allowed: float) -> Trial:
    """With as many of the training rows as the family can learn from in the time."""
    family, work = entry.family, entry.work
    while family.seconds(work) > allowed and work.rows > _FEWEST_ROWS:
        work = replace(work, rows=max(_FEWEST_ROWS, int(0.7 * work.rows)))
    most_rows = work.rows if work.rows < entry.work.rows or work.is_sample else None
    approximate = work.rows > (family.exact_rows or math.inf)
    notes = [
        f"trained on {most_rows:,} rows, to fit the time" if most_rows else "",
        f"approximated, having over {family.exact_rows:,} rows" if approximate else "",
    ]
    recipe = Recipe(family, params, most_rows, approximate)
    return Trial(number, recipe, origin, allowed, note="; ".join(filter(None, notes)))


class Proposer:
    def __init__(
        self,
        menu: dict[str, Entry],
        tuner: Tuner,
        results: Results,
        clock: Clock,
        n_workers: int,
        family_shares: Callable[[], dict[str, float]],
    ) -> None:
        self._family_shares = family_shares
        self._tuner, self._results, self._clock, self._n_workers = tuner, results, clock, n_workers
        self._seen = [
            (o.record.family, o.record.params) for o in results.outcomes if o.scores is not None
        ]
        self._portfolio = portfolio(menu)
        self.skipped: list[Trial] = []  # for the caller to record

    @property
    def has_portfolio(self) -> bool:
        return bool(self._portfolio)

    def next_trial(self, number: int, seconds_per_fold: float) -> Trial | None:
        """`seconds_per_fold` is what each of its folds could have if it were the last trial."""
        for entry, params in self._wishes():
            is_first_of_family = all(name != entry.family.name for name, _ in self._seen)
            if params is None:
                if trial := self._tuned(entry, number, seconds_per_fold):
                    return trial
            elif (entry.family.name, params) not in self._seen:
                trial = self._sized(entry, params, entry.origin, number, seconds_per_fold)
                is_owed = entry.is_promised and (is_first_of_family or not entry.space)
                must_run = is_owed or not self._seen
                if obstacle := self._lack_of_memory(entry):
                    self._tuner.close(entry)
                elif (trial.recipe.most_rows or math.inf) < entry.work.rows and not must_run:
                    obstacle = "it would take too long for the time left"
                if not obstacle:
                    self._seen.append((entry.family.name, params))
                    return trial
                if is_first_of_family and all(
                    t.recipe.family is not entry.family for t in self.skipped
                ):
                    self.skipped.append(replace(trial, note=obstacle))
        return None

    def _wishes(self) -> Iterator[tuple[Entry, Params | None]]:
        """In order of priority; None stands for the tuner's choice."""
        if self._clock.elapsed > _PORTFOLIO_SHARE * self._clock.budget:
            yield from ((e, None) for e in self._tuner.owed() if self._results.best(e.family.name))
        while self._portfolio:
            entry, start = self._portfolio.pop(0)
            yield entry, entry.defaults | start.params
        yield from ((entry, None) for entry in self._tuner.owed())
        leaders = self._tuner.by_priority(self._results, self._family_shares())
        yield from ((entry, None) for entry in leaders)

    def _tuned(self, entry: Entry, number: int, seconds_per_fold: float) -> Trial | None:
        past = [o for o in self._results.done if o.record.family == entry.family.name]
        typical = [o.record.seconds_per_fold for o in past]
        if past and np.median(typical) > 1.5 * seconds_per_fold:
            return None
        sized = self._sized(entry, {}, "tuned", number, seconds_per_fold)
        rival = min(past, key=lambda outcome: outcome.smooth_loss, default=None)
        # On far fewer rows than its rival had, a trial would say nothing about its settings.
        fewest = 0.6 * (rival.most_rows or entry.work.rows) if rival else entry.work.rows
        is_starved = (sized.recipe.most_rows or math.inf) < fewest
        if (is_starved and (past or not entry.is_promised)) or self._lack_of_memory(entry):
            return None
        if (asked := self._tuner.ask(entry, number)) is None:
            return None
        params, origin = asked
        return replace(
            sized, recipe=replace(sized.recipe, params=params), origin=origin, rival=rival
        )

    def _sized(
        self, entry: Entry, params: Params, origin: Origin, number: int, seconds_per_fold: float
    ) -> Trial:
        allowed = min(_OVERRUN * entry.work.seconds, seconds_per_fold)
        return sized_trial(
            entry, params, origin, number, allowed if self._clock.is_on else math.inf
        )

    def _lack_of_memory(self, entry: Entry) -> str:
        needed, free = entry.family.memory(entry.work), available_memory() / self._n_workers
        if needed <= free:
            return ""
        return (
            f"it needs about {needed / 1e9:.1f} GB of memory, and each worker has {free / 1e9:.1f}"
        )
