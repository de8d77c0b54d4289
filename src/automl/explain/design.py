"""Which walks to take: a fixed cost per row, spent on the columns that interact the most.

A round is one background row for each share. A column that acts alone needs a single round; the
more it interacts, the more rounds it gets, and then further passes over the whole background.
"""

from dataclasses import dataclass
from itertools import permutations
from math import factorial

import numpy as np

from automl.core.arrays import Array
from automl.explain.orders import balanced_orders
from automl.explain.parts import Part
from automl.explain.pilot import Pilot
from automl.explain.walks import Walks
from automl.runtime.words import Corpus

_MOST_EXACT_COLUMNS = 4
_MOST_PASSES = 16
_GOOD_ENOUGH = 0.01  # a column's error, against the columns' mean effect
_PASS_WORTH = 0.7  # another pass reduces only the error from effects of three columns or more
_POWER = 0.8  # between the best for the mean absolute error, 2/3, and for the squared error, 1


@dataclass(frozen=True)
class Design:
    routes: list[tuple[Part, int, Walks]]  # for each share of each part
    doubts: Array  # by column: the variance that comes of leaving background rows out
    pilot: Pilot

    def effects(self, rows: Array, corpus: Corpus) -> Array:
        """Rows by columns by outputs."""
        values = np.zeros((*rows.shape, self.pilot.effects.shape[-1]))
        for part, share, walks in self.routes:
            values += walks.effects(part.scorer(share, corpus), rows, part.n_outputs)
        if len(self.pilot.skipped):
            values[:, self.pilot.skipped] = self.pilot.borrowed_effects(rows)
        return values


def design_for(pilot: Pilot, background: Array, budget: float, seed: int) -> Design:
    """`budget` is the cost of explaining a row, in rows scored by the whole predictor."""
    per_pass, random = len(background) // pilot.n_shares, np.random.default_rng(seed)
    rounds, routes = _rounds_within(budget, pilot, per_pass), []
    for at, part in enumerate(pilot.parts):
        if len(part.columns) <= _MOST_EXACT_COLUMNS:
            by_share, rounds[at] = _every_walk(part, background), per_pass
        elif not rounds[at].any():
            continue
        else:
            by_share = _sampled_walks(part, background, rounds[at], pilot.interactions[at], random)
        routes += [(part, share, walks) for share, walks in enumerate(by_share)]
    variances = pilot.interactions**2 * (1 / rounds.clip(1, per_pass) - 1 / per_pass)
    doubts = variances.sum(axis=0)
    doubts[pilot.skipped] += pilot.strengths[pilot.skipped] ** 2
    return Design(routes, doubts, pilot)


def _rounds_within(budget: float, pilot: Pilot, per_pass: int) -> Array:
    """Parts by columns: the number of rounds in which each is swapped alone."""
    costs = pilot.n_shares * pilot.swap_costs
    is_read = costs > 0
    is_read[:, pilot.skipped] = False
    interactions = pilot.interactions / (pilot.strengths.mean() or 1)
    enough = np.square(interactions / _GOOD_ENOUGH) / pilot.n_shares
    needs = (interactions / np.sqrt(np.where(is_read, costs, 1))) ** _POWER

    def rounds_at(scale: float) -> Array:
        wanted = np.minimum(scale * needs, enough)
        passes = np.round(_PASS_WORTH * wanted / per_pass).clip(1, _MOST_PASSES)
        rounds = np.where(wanted < per_pass, np.ceil(wanted).clip(1), per_pass * passes)
        return rounds.astype(int) * is_read

    low, high = -20.0, 20.0  # the logarithm of the scale
    while high - low > 0.01:
        middle = (low + high) / 2
        is_over = (rounds_at(np.exp(middle)) * costs).sum() > budget
        low, high = (low, middle) if is_over else (middle, high)
    return rounds_at(np.exp(low))


def _every_walk(part: Part, background: Array) -> list[Walks]:
    """By share: all the orders from all the rows, which gives the exact values."""
    orders = np.tile(list(permutations(part.columns)), (len(background), 1))
    starts = np.repeat(background, factorial(len(part.columns)), axis=0)
    weights = np.full(starts.shape, 1 / (len(starts) * len(part.shares)))
    return [Walks(starts, orders, weights)] * len(part.shares)


def _sampled_walks(
    part: Part, background: Array, rounds: Array, interactions: Array, random: np.random.Generator
) -> list[Walks]:
    """By share: some orders and their reverses, which split an effect of two columns exactly."""
    n_shares = len(part.shares)
    numbers = np.arange(rounds.max() * n_shares)
    pass_, row = np.divmod(numbers, len(background))
    weights = (numbers[:, None] // n_shares < rounds) / (2 * n_shares * rounds.clip(1))
    is_alone = weights[:, part.columns] > 0
    orders = part.columns[balanced_orders(is_alone, row, interactions[part.columns], random)]
    shares = (numbers + pass_) % n_shares  # a row meets another fold model on each pass
    return [
        Walks(
            np.tile(background[row[own]], (2, 1)),
            np.vstack([orders[own], orders[own, ::-1]]),
            np.tile(weights[own], (2, 1)),
        )
        for own in (shares == share for share in range(n_shares))
    ]
