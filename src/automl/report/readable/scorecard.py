"""The additive model of a binary target as a scorecard: points per bin, and what totals mean."""

from dataclasses import dataclass

import numpy as np

from automl.core.arrays import Array
from automl.core.errors import OptionError
from automl.core.metrics import ranked_counts
from automl.report.readable.wording import readable_content
from automl.runtime.additive import POINT, Curve
from automl.runtime.holdout import Holdout
from automl.runtime.model import Model
from automl.runtime.readable import ReadableCurves, Term

_N_BANDS = 10


@dataclass(frozen=True)
class Scorecard:
    """The chance of the positive class is 1 / (1 + 2^((even_odds - total) / doubling))."""

    terms: tuple[Term, ...]
    curves: tuple[Curve, ...]
    points: tuple[Array, ...]  # whole numbers for each curve's bins, the lowest of them 0
    even_odds: float
    doubling: float
    cutoff: float  # a total above it is called positive

    def totals(self, probabilities: Array) -> Array:
        negative, positive = np.log2(probabilities.astype(np.float64).clip(1e-15)).T
        return self.even_odds + self.doubling * (positive - negative)


@dataclass(frozen=True)
class Band:
    lowest: int
    highest: int
    share: float  # of the rows
    rate: float  # of the positive class
    predicted: float


@dataclass(frozen=True)
class Separation:
    gini: float
    ks: float
    bands: list[Band]


def has_scorecard(model: Model) -> bool:
    is_binary = model.predictor.target.task == "binary"
    return is_binary and readable_content(model, ReadableCurves) is not None


def scorecard_of(model: Model) -> Scorecard:
    content, predictor = readable_content(model, ReadableCurves), model.predictor
    if content is None or not has_scorecard(model):
        raise OptionError(
            "Only a single additive model of a binary target is a scorecard. Fit with "
            "models=['additive'] and interpretable=True."
        )
    # Calibration changes what a point is worth, and leaves the points whole.
    weight = predictor.members[0].weight
    curves, worth = content.additive.curves if weight else (), POINT * (weight or 1)
    points = [np.rint(curve.values[:, 0] / POINT).astype(int) for curve in curves]
    bias = predictor.bias[0] + weight * content.additive.bias[0]
    even_odds = float(-bias / worth - sum(own.min() for own in points))
    doubling = float(np.log(2) / worth)
    tilt = 0.0 if predictor.tilt is None else float(np.diff(np.log2(predictor.tilt))[0])
    from_zero = tuple(own - own.min() for own in points)
    cutoff = even_odds - doubling * tilt
    return Scorecard(content.terms, curves, from_zero, even_odds, doubling, cutoff)


def separation(card: Scorecard, holdout: Holdout) -> Separation:
    """How well the totals part the classes, on rows that the scoring models had not seen."""
    is_positive, chances, weights = holdout.truth == 1, holdout.values[:, 1], holdout.weights
    with np.errstate(invalid="ignore"):
        hits, misses = (c / c[-1] for c in ranked_counts(is_positive, chances, weights))
    totals = np.rint(card.totals(holdout.values)).astype(int)
    count = int(np.clip(len(totals) // 30, 2, _N_BANDS))
    tops = np.quantile(totals, np.arange(1, count) / count, method="inverted_cdf", weights=weights)
    places = np.searchsorted(tops, totals)
    bands = [
        Band(
            lowest=int(totals[rows].min()),
            highest=int(totals[rows].max()),
            share=weights[rows].sum() / weights.sum(),
            rate=np.average(is_positive[rows], weights=weights[rows]),
            predicted=np.average(chances[rows], weights=weights[rows]),
        )
        for rows in places == np.unique(places)[:, None]
    ]
    return Separation(2 * float(np.trapezoid(hits, misses)) - 1, np.abs(hits - misses).max(), bands)
