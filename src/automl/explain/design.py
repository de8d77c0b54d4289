"""Which walks to take: a fixed cost per row, spent on the columns that interact the most.

A round is one background row for each share. A column that acts alone needs a single round; the
more it interacts, the more rounds it gets, and then further passes over the whole background.
"""

from itertools import permutations
from math import factorial

import numpy as np

from automl.core.arrays import Array
from automl.explain.parts import Part
from automl.explain.pilot import Pilot
from automl.explain.walks import Walks

MOST_EXACT_COLUMNS = 4
_MOST_PASSES = 8
_GOOD_ENOUGH = 0.01  # a column's error, against the columns' mean effect
_PASS_WORTH = 0.4  # another pass reduces only the error from effects of three columns or more
_POWER = 0.8
_N_BLOCKS = 2


def rounds_within(budget: float, pilot: Pilot, n_shares: int, per_pass: int) -> Array:
    """Parts by columns: the number of rounds in which each is swapped alone."""
    costs = n_shares * pilot.swap_costs
    is_read = costs > 0
    tangles = pilot.tangles / (pilot.strengths.mean() or 1)
    enough = np.square(tangles / _GOOD_ENOUGH) / n_shares
    needs = (tangles / np.sqrt(np.where(is_read, costs, 1))) ** _POWER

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


def every_walk(part: Part, background: Array) -> list[Walks]:
    """By share: all the orders from all the rows, which gives the exact values."""
    n_orders = factorial(len(part.columns))
    orders = np.tile(list(permutations(part.columns)), (len(background), 1))
    starts = np.repeat(background, n_orders, axis=0)
    weights = np.full(starts.shape, 1 / (len(starts) * len(part.shares)))
    return [Walks(starts, orders, weights)] * len(part.shares)


def sampled_walks(part: Part, background: Array, rounds: Array, seed: int) -> list[Walks]:
    """By share: random orders and their reverses, which split an effect of two columns exactly."""
    n_shares, random = len(part.shares), np.random.default_rng(seed)
    round_, place = np.divmod(np.arange(rounds.max() * n_shares), n_shares)
    pass_, row = np.divmod(np.arange(len(round_)), len(background))
    weights = (round_[:, None] < rounds) / (2 * n_shares * rounds.clip(1))
    orders = part.columns[_orders(weights[:, part.columns] > 0, random)]
    shares = (place + pass_) % n_shares  # a row meets another fold model on each pass
    return [
        Walks(
            np.tile(background[row[own]], (2, 1)),
            np.vstack([orders[own], orders[own, ::-1]]),
            np.tile(weights[own], (2, 1)),
        )
        for own in (shares == share for share in range(n_shares))
    ]


def _orders(is_alone: Array, random: np.random.Generator) -> Array:
    """The columns that are not swapped alone go together, in a few blocks."""
    n_walks, n_columns = is_alone.shape
    times = random.random((n_walks, n_columns + _N_BLOCKS))
    blocks = n_columns + random.integers(_N_BLOCKS, size=is_alone.shape)
    slots = np.where(is_alone, np.arange(n_columns), blocks)
    return np.argsort(np.take_along_axis(times, slots, axis=1), axis=1, kind="stable")
