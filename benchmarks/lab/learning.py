"""Learns the portfolio: the order in which recipes gain the most for their seconds."""

from collections.abc import Sequence

import numpy as np
from lab.replay import Replay

from automl.search.portfolio import group_of

_LARGEST_GAIN = 0.05  # that one table may claim for a recipe, lest a single table set the order
_LENGTH = 12


def learn_order(replays: Sequence[Replay]) -> list[str]:
    """Greedily. The first is the best alone of those that every table can run."""
    everywhere = set.intersection(*(set(replay.book.results) for replay in replays))
    anywhere = set.union(*(set(replay.book.results) for replay in replays))

    def alone(key: str) -> float:
        return float(
            np.mean([np.log(r.error([key])) + 0.02 * np.log(r.seconds([key])) for r in replays])
        )

    order = [min(sorted(everywhere), key=alone)]

    def gain_per_second(key: str) -> float:
        """Over the tables that have the recipe; one more that gained nothing tempers a few."""
        able = [replay for replay in replays if key in replay.book.results]
        gains = [np.log(r.error(order) / r.error([*order, key])) for r in able]
        costs = [r.seconds([key]) / r.seconds(list(r.book.results)) for r in able]
        gain = np.clip(gains, -_LARGEST_GAIN, _LARGEST_GAIN).sum() / (len(able) + 1)
        return float(gain / (np.mean(costs) + 0.02))

    while len(order) < min(_LENGTH, len(anywhere)):
        best = max(sorted(anywhere - set(order)), key=gain_per_second)
        if gain_per_second(best) <= 0:
            break
        order.append(best)
    return order


def learn_portfolio(replays: Sequence[Replay]) -> dict[str, list[str]]:
    groups = sorted({group_of(replay.book.traits) for replay in replays})
    return {group: learn_order(alike(replays, group)) for group in groups}


def alike(replays: Sequence[Replay], group: str) -> list[Replay]:
    return [replay for replay in replays if group_of(replay.book.traits) == group]


def order_without(replay: Replay, replays: Sequence[Replay]) -> list[str]:
    """The order that this table would get if the laboratory had never seen it."""
    peers = alike(replays, group_of(replay.book.traits))
    return learn_order([other for other in peers if other is not replay])
