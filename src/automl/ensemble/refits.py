"""Training the chosen members again on all rows.

One such model predicts several times sooner than its fold models together, and has seen more. Time
that is left over goes to further seeds of the members that vary most with theirs.
"""

import math
import time
from dataclasses import dataclass, replace

import numpy as np

from automl.search.clock import Clock
from automl.search.executor import NO_TIME, Executor, Failure
from automl.search.recipe import Recipe
from automl.search.trial import Outcome
from automl.search.unit import Fitted, Unit

_MARGIN = 1.1  # over a fold's time for as many rows
_OVERHEAD = 0.15  # of a fold's time, that a refit takes however few its rounds


@dataclass(frozen=True)
class Order:
    """A member to train again."""

    recipe: Recipe
    outcome: Outcome
    share: float  # of the blend
    fold_rows: int  # that each of its folds trained on
    most_rows: int  # that memory allows
    n_seeds: int = 1

    def seconds(self, n_rows: int) -> float:
        needed = min(1.0, _OVERHEAD + self.outcome.kept_share)
        per_fold = needed * self.outcome.record.seconds_per_fold
        return 0.05 + _MARGIN * per_fold * (n_rows / self.fold_rows) ** self.recipe.family.row_power


def wall_seconds(costs: list[float], n_workers: int) -> float:
    """When the last of these fits would end, if the longest start first.

    >>> wall_seconds([2, 3, 2], n_workers=2)
    4.0
    """
    ends = np.zeros(n_workers)
    for cost in sorted(costs, reverse=True):
        ends[ends.argmin()] += cost
    return float(ends.max())


def wishes(orders: dict[int, Order]) -> list[tuple[int, int]]:
    """Members and the numbers of their seeds: every member once, then the likeliest gains."""
    every = [(key, seed) for key, order in orders.items() for seed in range(order.n_seeds)]
    return sorted(every, key=lambda wish: (wish[1] > 0, -orders[wish[0]].share / (1 + wish[1])))


def _affordable_rows(orders: dict[int, Order], n_rows: int, seconds: float, n_workers: int) -> int:
    """For members that were validated on a sample: as many rows as the time allows."""

    def costs(n_rows: int) -> list[float]:
        sampled = (order for order in orders.values() if order.recipe.most_rows)
        return [order.seconds(min(n_rows, order.most_rows)) for order in sampled]

    while n_rows > 100 and wall_seconds(costs(n_rows), n_workers) > seconds:
        n_rows = int(0.9 * n_rows)
    return n_rows


def refit(
    orders: dict[int, Order],
    table_rows: int,
    executor: Executor,
    clock: Clock,
    seconds: float,
    seed: int,
    *,
    is_required: bool,
    inspect: bool,
) -> dict[int, list[Fitted] | Failure]:
    """Within `seconds`. If refits are not required, one that might overrun is not begun."""
    rows, latest = np.arange(table_rows), time.time() + seconds + 0.3 * clock.leeway
    n_sampled = _affordable_rows(orders, len(rows), seconds, executor.n_workers)

    planned: list[tuple[float, int, Unit]] = []
    for key, turn in wishes(orders):
        order = orders[key]
        n_rows = n_sampled if order.recipe.most_rows else len(rows)
        n_rows = min(len(rows), max(order.fold_rows, min(n_rows, order.most_rows)))
        cost = order.seconds(n_rows)
        costs = [cost, *(other for other, _, _ in planned)]
        is_in_time = wall_seconds(costs, executor.n_workers) <= seconds
        has_first = any(other == key for _, other, _ in planned)
        if (is_in_time and (has_first or not turn)) or (is_required and not turn):
            recipe = replace(order.recipe, most_rows=n_rows if n_rows < len(rows) else None)
            unit = Unit(recipe, rows, None, (seed + turn) % 2**31, seed, latest=latest)
            rounds = order.outcome.record.rounds or None
            allowed = 1.3 * cost if clock.is_on and "paced" in recipe.family.abilities else math.inf
            unit = replace(unit, seconds=allowed, rounds=rounds, inspect=inspect)
            planned.append((cost, key, unit))
    planned.sort(key=lambda plan: -plan[0] if clock.is_on else 0)

    fits: dict[int, list[Fitted]] = {}
    failures: dict[int, Failure] = {}
    ended = executor.run_all([unit for _, _, unit in planned], clock)
    for (cost, key, unit), fit in zip(planned, ended, strict=True):
        if isinstance(fit, Fitted) and not _is_starved(fit, unit, cost):
            fits.setdefault(key, []).append(fit)
        else:
            failures[key] = fit if isinstance(fit, Failure) else NO_TIME
    return {**failures, **fits}


def _is_starved(fit: Fitted, unit: Unit, expected_seconds: float) -> bool:
    if fit.stages.rounds[-1] < 0.8 * (unit.rounds or 0):
        return True
    # A network hurries through its schedule, and a forest has no rounds to fall short of.
    is_hurried = "paced" in unit.recipe.family.abilities or not unit.rounds
    return is_hurried and fit.was_cut_short and fit.seconds < 0.6 * expected_seconds
