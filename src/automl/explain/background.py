"""A few stored rows that stand for them all."""

import numpy as np

from automl.core.arrays import Array
from automl.explain.pilot import Pilot

_MOST_SWEEPS = 5


def choose_background(pilot: Pilot, n_rows: int) -> Array:
    """Rows whose columns have the same mean effects as all the stored rows' have.

    Every leading run of them comes as close to that as it can, since a weak column is walked from
    the first few only.
    """
    effects = pilot.effects.transpose(1, 0, 2, 3).reshape(len(pilot.rows), -1)
    products = effects @ effects.T
    chosen = _one_by_one(products, min(n_rows, len(products)))
    for _ in range(_MOST_SWEEPS):
        for place in range(len(chosen)):
            chosen[place] = _best_addition(products, chosen[:place] + chosen[place + 1 :])
    order = _one_by_one(products[np.ix_(chosen, chosen)], len(chosen))
    return pilot.rows[np.resize(np.array(chosen)[order], n_rows)]


def _one_by_one(products: Array, count: int) -> list[int]:
    chosen: list[int] = []
    for _ in range(count):
        chosen.append(_best_addition(products, chosen))
    return chosen


def _best_addition(products: Array, chosen: list[int]) -> int:
    """The row that brings the sum of the chosen rows' centred effects nearest to zero."""
    growth = products.diagonal() + 2 * products[chosen].sum(axis=0)
    growth[chosen] = np.inf
    return int(growth.argmin())
