"""The choice of a predictor from the trials so far, and the time that finishing it would take."""

import time
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from automl.core.options import Options
from automl.ensemble.blend import Blend, Blender, Mode
from automl.ensemble.prices import Prices
from automl.ensemble.refits import Order, wall_seconds, wishes
from automl.families.catalogue import all_families
from automl.search.menu import Entry
from automl.search.recipe import Recipe
from automl.search.results import Results
from automl.search.trial import Outcome
from automl.training.setting import Setting

_MOST_MEMBERS, _MOST_SEEDS = 10, 4
_SEED_TOLL = 0.002  # further seeds may cost a blend this much; see `Price.toll`
_SPARE_SHARE = 0.25  # of the budget, for refits that were not planned
_MOST_ROWS_TO_GAIN = 200_000  # past this, too few are held out for a refit to add much
_LEAST_ROOM = 400e6  # bytes for each refit of a huge table
_OWN_SHARE = 0.03  # of the search, for keeping the choice up to date


@dataclass
class Chooser:
    options: Options
    setting: Setting
    results: Results
    menu: dict[str, Entry]
    _latest: tuple[Blender, Blend] | None = field(default=None, init=False)
    _stale_at: float = field(default=0.0, init=False)

    @property
    def mode(self) -> Mode:
        options = self.options
        return "readable" if options.interpretable else "blend" if options.ensemble else "single"

    @cached_property
    def prices(self) -> Prices:
        setting, cap = self.setting, self.options.max_latency_ms
        # A fifth of the cap is kept back, since a typical call is slower than the quickest.
        most = np.inf if cap is None else 0.8 * cap / 1000 - setting.reading_seconds
        return Prices(self.results, setting.sample, setting.clock.is_on or bool(cap), most)

    @cached_property
    def requires_refit(self) -> bool:
        """Fold models can serve a blend, unless there are rows that none of them saw."""
        folds = self.setting.folds
        is_users_split = not isinstance(self.options.cv, str)  # ours leave rows out to save time
        leaves_rows_out = is_users_split and len(folds.trained_on) < len(folds.judge.problem.y)
        return self.mode != "blend" or folds.judge.problem.is_forward or leaves_rows_out

    def recipe_of(self, outcome: Outcome) -> Recipe:
        record = outcome.record
        if record.number in self.results.recipes:
            return self.results.recipes[record.number]
        entry = self.menu.get(record.family)
        family = entry.family if entry else all_families()[record.family]
        return Recipe(family, record.params, outcome.most_rows, outcome.approximate)

    def choose(self, *, stored_only: bool = False) -> tuple[Blender, Blend]:
        def simplicity(trial: Outcome) -> float:
            return self.recipe_of(trial).family.simplicity(trial.record.params)

        judge, done = self.setting.folds.judge, self.results.done
        most_members = _MOST_MEMBERS
        if self.setting.work.is_sample:  # each then has a core to itself for its refit
            most_members = min(most_members, max(2, self.setting.sizing.n_workers))
        blender = Blender(judge, done, self.mode, simplicity, self.prices, most_members)
        stored = [i for i, trial in enumerate(done) if trial.record.number in self.results.models]
        # A blend may fall back on its fold models. A single model is trained again, so any will do.
        among = stored if stored_only or self.mode == "blend" else None
        return blender, blender.fit(np.arange(len(judge.rows)), among)

    def orders(self, blender: Blender, blend: Blend) -> dict[int, Order]:
        orders, total = {}, sum(blend.weights.values())
        varies = self.mode == "blend" and self.options.max_latency_ms is None
        fold_rows = int(np.mean([len(train) for train, _ in self.setting.folds.splits]))
        for position, weight in blend.weights.items():
            trial, share = blender.trials[position], weight / total
            if trial.record.origin == "safety_net":
                continue
            recipe, n_seeds = self.recipe_of(trial), 1
            if varies and "paced" in recipe.family.abilities and self.setting.clock.is_on:
                affordable = share * 10 * _SEED_TOLL / self.prices.of(trial).toll
                n_seeds = int(np.clip(min(affordable, 1.5 + 8 * share), 1, _MOST_SEEDS))
            rows = recipe.most_rows or fold_rows, self._most_rows(recipe)
            orders[position] = Order(recipe, trial, share, *rows, n_seeds)
        return orders

    def _most_rows(self, recipe: Recipe) -> int:
        """That a refit may hold in memory."""
        family, work, problem = recipe.family, self.setting.work, self.setting.problem
        if family.exact_rows and not recipe.approximate:  # its memory is the rows squared
            return int(1.5 * family.exact_rows)
        if not work.is_sample:
            return len(problem.y)
        room = 1.2 * problem.dataset.table.values.nbytes / self.setting.sizing.n_workers
        return int(work.rows * max(_LEAST_ROOM, room) / family.memory(work))

    def _current(self) -> tuple[Blender, Blend] | None:
        """The choice as of a moment ago. With the clock off it is never stale, so runs repeat."""
        started, latest = time.monotonic(), self._latest
        n_new = len(self.results.done) - (len(latest[0].trials) if latest else 0)
        if n_new and (started > self._stale_at or not self.setting.clock.is_on):
            self._latest = self.choose()
            self._stale_at = started + (time.monotonic() - started) / _OWN_SHARE
        return self._latest

    def family_shares(self) -> dict[str, float]:
        shares: dict[str, float] = {}
        if self.mode == "blend" and (current := self._current()):
            for order in self.orders(*current).values():
                name = order.recipe.family.name
                shares[name] = shares.get(name, 0) + order.share
        return shares

    def seconds_to_assess(self) -> float:
        """For the last choice, the estimate, the intervals and the diagnosis."""
        baseline, options = self.setting.baseline, self.options
        seconds = min(0.5, 0.1 + 0.03 * self.setting.sizing.seconds)  # for units that end late
        seconds += 1.5e-7 * min(baseline.size, 150_000) * (10 + len(self.results.models))
        seconds += 1e-6 * baseline.size + 3e-8 * self.setting.problem.y.size
        if self.setting.sizing.traits.task == "regression":  # the model of each row's spread
            seconds += min(0.2, 2e-5 * len(baseline))
        if options.diagnose and (best := self.results.best()):
            seconds += 1 + 8 * best.record.seconds_per_fold
        return seconds

    def seconds_to_finish(self) -> float:
        clock, executor = self.setting.clock, self.setting.executor
        if not clock.is_on:
            return 0.0
        seconds, n_rows = self.seconds_to_assess(), len(self.setting.problem.y)
        if self.options.interpretable:  # standard errors and checks
            seconds += min(1.0, 3e-5 * n_rows)
        sizing, orders = self.setting.sizing, self.orders(*c) if (c := self._current()) else {}
        wanted = [key for key, turn in wishes(orders) if not turn or sizing.is_roomy]
        costs = [orders[key].seconds(n_rows) for key in wanted]
        if self.setting.work.is_sample and orders:
            seconds = np.inf
        elif self.requires_refit or sizing.plans_refit:
            unseen = self.setting.work.seconds * (0.3 if orders else 1.5)  # for a late newcomer
            seconds += wall_seconds([*costs, unseen], executor.n_workers)
        elif n_rows < _MOST_ROWS_TO_GAIN:  # the fits may have proved quicker than declared
            each = [cost for cost in costs if cost < _SPARE_SHARE * clock.budget]
            seconds += min(wall_seconds(each, executor.n_workers), _SPARE_SHARE * clock.budget)
        return min(seconds, 0.55 * clock.budget)
