"""Learns the portfolio: the order in which recipes gain the most for their seconds."""

from collections.abc import Sequence

import numpy as np
from lab.replay import Replay

from automl.search.portfolio import group_of

_GAINS = (-0.005, 0.15)  # the range that one table may claim; a larger loss is mostly chance
_OTHER_GROUPS = 0.3  # the weight of their tables
_LENGTH = 12


def learn_order(replays: Sequence[Replay], group: str) -> list[str]:
    """Greedily. The first is the best alone of those that every table can run."""
    weights = np.array([1 if group_of(r.book.traits) == group else _OTHER_GROUPS for r in replays])
    keys = [set(replay.book.results) for replay in replays]
    usable = set.union(*(own for own, weight in zip(keys, weights, strict=True) if weight == 1))

    def alone(key: str) -> float:
        return weights @ [np.log(r.error([key]) * r.seconds([key]) ** 0.02) for r in replays]

    order = [min(sorted(set.intersection(*keys)), key=alone)]

    def gain_per_second(key: str) -> float:
        """Over the tables that have the recipe; one more that gained nothing tempers a few."""
        is_able = [key in own for own in keys]
        able, shares = [r for r in replays if key in r.book.results], weights[is_able]
        gains = np.clip([np.log(r.error(order) / r.error([*order, key])) for r in able], *_GAINS)
        costs = [r.seconds([key]) / r.seconds(list(r.book.results)) for r in able]
        return shares @ gains / (shares.sum() + 1) / (np.average(costs, weights=shares) + 0.03)

    def shortfall(key: str) -> float:
        able = [r for r in replays if key in r.book.results]
        return np.median([r.error([key]) / r.error(order) for r in able])

    while len(order) < min(_LENGTH, len(usable)):
        order.append(max(sorted(usable - set(order)), key=gain_per_second))
    # Further gains are too small to tell apart, so the rest go by how well they do alone.
    return order + sorted(usable - set(order), key=shortfall)


def learn_portfolio(replays: Sequence[Replay]) -> dict[str, list[str]]:
    groups = sorted({group_of(replay.book.traits) for replay in replays})
    return {group: learn_order(replays, group) for group in groups}


def order_without(replay: Replay, replays: Sequence[Replay]) -> list[str]:
    """The order that this table would get if the laboratory had never seen it."""
    others = [other for other in replays if other is not replay]
    return learn_order(others, group_of(replay.book.traits))
