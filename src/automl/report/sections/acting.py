"""Acting on a yes-or-no model: what the top of its list holds, and what each threshold costs."""

from dataclasses import dataclass

import numpy as np

from automl.core.arrays import Array
from automl.core.metrics import ranked_counts
from automl.runtime.decisions import Threshold
from automl.runtime.holdout import Holdout
from automl.runtime.model import Model

_RARE = 0.2  # of the rows
_TOP_SHARES = (0.001, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
_FEWEST_ROWS = 10  # in a top of the list that is worth quoting
_RECALLS = (0.25, 0.5, 0.75, 0.9)  # at which the table shows a threshold
_N_POINTS = 100


@dataclass(frozen=True)
class Top:
    share: float  # of all rows
    precision: float
    recall: float
    lift: float  # the precision over that of picking at random


@dataclass(frozen=True)
class Ranking:
    """Rows in order of their probability of the positive class, or of the other if that is rare."""

    label: str
    is_positive: bool
    n_rows: int  # of that class
    prevalence: float
    is_rare: bool
    tops: list[Top]
    headline: Top  # the shortest that could hold the whole class, so not picked for its result


@dataclass(frozen=True)
class Cut:
    """Saying yes above a probability. Mistakes and cost are per row."""

    threshold: float
    flagged: float
    precision: float  # NaN if nothing is flagged
    recall: float
    false_alarms: float
    misses: float
    cost: float | None


@dataclass(frozen=True)
class TradeOff:
    label: str
    threshold: Threshold
    chosen: Cut
    cuts: list[Cut]  # a few, the chosen one among them
    curve: list[Cut]


def _has_both_classes(model: Model, rows: Holdout) -> bool:
    return model.predictor.target.task == "binary" and 0 < rows.truth.sum() < len(rows.truth)


def rank(model: Model, rows: Holdout) -> Ranking | None:
    """Rows with equal probabilities count as if taken in random order."""
    shares = [share for share in _TOP_SHARES if share * len(rows.truth) >= _FEWEST_ROWS]
    if not shares or not _has_both_classes(model, rows):
        return None
    sought = int(np.average(rows.truth, weights=rows.weights) <= 1 - _RARE)
    hits, others = ranked_counts(rows.truth == sought, rows.values[:, sought], rows.weights)
    taken, prevalence = (hits + others) / rows.weights.sum(), hits[-1] / rows.weights.sum()
    recalls = np.interp(shares, taken, hits / hits[-1])
    tops = [
        Top(share, min(1.0, recall * prevalence / share), recall, recall / share)
        for share, recall in zip(shares, recalls.tolist(), strict=True)
    ]
    headline = next((top for top in tops if top.share >= prevalence), tops[-1])
    label = str(model.predictor.target.labels[sought])
    n_rows, is_rare = int((rows.truth == sought).sum()), bool(prevalence < _RARE)
    return Ranking(label, sought == 1, n_rows, prevalence, is_rare, tops, headline)


def threshold_of(model: Model) -> Threshold:
    """A model file from before thresholds were recorded has only the rule."""
    tilt = model.predictor.tilt
    if model.record.threshold is not None:
        return model.record.threshold
    return Threshold(0.5, "default") if tilt is None else Threshold(tilt[0] / tilt.sum(), "metric")


def trade_off(model: Model, rows: Holdout) -> TradeOff | None:
    if not _has_both_classes(model, rows):
        return None
    threshold, chances = threshold_of(model), rows.values[:, 1]
    at_recalls = np.quantile(chances[rows.truth == 1], 1 - np.array(_RECALLS))
    rounded = [0.5, *(float(f"{value:.2g}") for value in at_recalls)]
    others = [cut for cut in rounded if 0 < cut < 1 and abs(cut / threshold.value - 1) > 0.03]
    cuts = _cuts(rows, np.array(sorted({threshold.value, *others})), threshold)
    grid = np.linspace(0, max(chances.max(), threshold.value), _N_POINTS)
    return TradeOff(
        label=str(model.predictor.target.labels[1]),
        threshold=threshold,
        chosen=next(cut for cut in cuts if cut.threshold == threshold.value),
        cuts=cuts,
        curve=_cuts(rows, np.union1d(grid, [threshold.value]), threshold),
    )


def _cuts(rows: Holdout, thresholds: Array, chosen: Threshold) -> list[Cut]:
    """At thresholds in rising order."""
    n_exceeded = np.searchsorted(thresholds, rows.values[:, 1])

    def above(weights: Array) -> Array:
        shares = np.bincount(n_exceeded, weights, len(thresholds) + 1) / rows.weights.sum()
        return shares[::-1].cumsum()[::-1]

    hits, wrong = above(rows.weights * rows.truth), above(rows.weights * (1 - rows.truth))
    positives, costs = float(hits[0]), chosen.costs

    def cut(threshold: float, found: float, false_alarms: float) -> Cut:
        flagged, misses = found + false_alarms, positives - found
        precision = found / flagged if flagged else np.nan
        cost = costs.false_alarm * false_alarms + costs.miss * misses if costs else None
        return Cut(threshold, flagged, precision, found / positives, false_alarms, misses, cost)

    return [cut(*each) for each in np.c_[thresholds, hits[1:], wrong[1:]].tolist()]
