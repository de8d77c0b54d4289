"""A few stored rows that stand for them all."""

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.explain.pilot import Pilot

_N_SWEEPS = 5
_N_SPREAD_COLUMNS = 24
_SPREAD_WEIGHT = 0.3


def choose_background(pilot: Pilot, n_rows: int) -> Array:
    """Rows with the same mean effects as all the stored rows, and a like spread of values.

    Every leading run of them comes as close to that as it can, since a weak column is walked from
    the first few only.
    """
    effects = pilot.effects.transpose(1, 0, 2, 3).reshape(len(pilot.rows), -1)
    likeness = _centred(effects @ effects.T) - _SPREAD_WEIGHT * _centred(_distances(pilot))
    chosen = _one_by_one(likeness, min(n_rows, len(likeness)))
    for _ in range(_N_SWEEPS):
        for place in range(len(chosen)):
            chosen[place] = _best_addition(likeness, chosen[:place] + chosen[place + 1 :])
    order = _one_by_one(likeness[np.ix_(chosen, chosen)], len(chosen))
    return pilot.rows[np.resize(np.array(chosen)[order], n_rows)]


def _distances(pilot: Pilot) -> Array:
    """Between rows, by the ranks of their values in the columns that interact the most."""
    interactions, distances = pilot.interactions.sum(axis=0), np.zeros((len(pilot.rows),) * 2)
    for column in np.argsort(-interactions, kind="stable")[:_N_SPREAD_COLUMNS]:
        ranks = pd.Series(pilot.rows[:, column]).rank(na_option="top").to_numpy()
        gaps = np.abs(ranks[:, None] - ranks)
        distances += interactions[column] ** 2 * gaps / (gaps.mean() or 1)
    return distances


def _centred(pairs: Array) -> Array:
    """Of unit size, and such that the sum over any set of rows is its gap from the whole."""
    pairs = pairs - pairs.mean(axis=0)
    pairs -= pairs.mean(axis=1, keepdims=True)
    return pairs / (abs(pairs.trace()) or 1)


def _one_by_one(likeness: Array, count: int) -> list[int]:
    chosen: list[int] = []
    for _ in range(count):
        chosen.append(_best_addition(likeness, chosen))
    return chosen


def _best_addition(likeness: Array, chosen: list[int]) -> int:
    """The row that most narrows the gap between the chosen rows and the whole."""
    growth = likeness.diagonal() + 2 * likeness[chosen].sum(axis=0)
    growth[chosen] = np.inf
    return int(growth.argmin())
