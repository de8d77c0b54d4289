"""How the classifier errs, from rows that the models scoring them did not train on."""

from dataclasses import dataclass

import numpy as np

from automl.core.arrays import Array
from automl.core.metrics import Predictions, per_class, ranked_counts
from automl.runtime.holdout import Holdout
from automl.runtime.model import Model

_MOST_CLASSES = 30  # in the matrix and the curves
_MOST_POINTS = 150
_ROWS_FOR_A_CURVE = 10  # fewer give a staircase that says little
_N_BINS = 10


@dataclass(frozen=True)
class ClassRow:
    label: str
    precision: float
    recall: float
    f1: float
    rows: int


@dataclass(frozen=True)
class Curves:
    """One class against the rest, at thresholds from the strictest down."""

    label: str
    prevalence: float
    false_alarms: Array
    recall: Array
    precision: Array


@dataclass(frozen=True)
class Calibration:
    stated: Array  # the mean probability in each bin
    observed: Array


@dataclass(frozen=True)
class Diagnostics:
    classes: list[ClassRow]
    labels: list[str]  # of the matrix: the commonest classes
    confusion: Array  # true class by predicted class
    confusion_shares: Array  # of each true class
    curves: list[Curves]  # the positive class alone, or every class with the weakest first
    calibration: Calibration


def summarise_diagnostics(model: Model, holdout: Holdout) -> Diagnostics | None:
    """None for regression, whose plots need nothing but the holdout itself."""
    labels = [str(x) for x in model.predictor.target.labels]
    if not labels:
        return None
    p = Predictions(holdout.truth, holdout.values, holdout.weights, model.predictor.tilt)
    scores, counts = per_class(p), np.bincount(p.truth, minlength=len(labels))
    shown = np.sort(np.argsort(-counts, kind="stable")[:_MOST_CLASSES])
    weakest_first = sorted(shown, key=lambda c: (counts[c] < _ROWS_FOR_A_CURVE, scores["f1"][c]))
    drawn = [1] if len(labels) == 2 else weakest_first
    totals = p.confusion.sum(axis=1, keepdims=True)
    return Diagnostics(
        classes=[
            ClassRow(label, scores["precision"][c], scores["recall"][c], scores["f1"][c], counts[c])
            for c, label in enumerate(labels)
        ],
        labels=[labels[c] for c in shown],
        confusion=p.confusion[np.ix_(shown, shown)],
        confusion_shares=(p.confusion / np.where(totals > 0, totals, 1))[np.ix_(shown, shown)],
        curves=[_curves(p, c, labels[c]) for c in drawn if 0 < counts[c] < len(p.truth)],
        calibration=_calibration(p),
    )


def _curves(p: Predictions, position: int, label: str) -> Curves:
    hits, misses = ranked_counts(p.truth == position, p.values[:, position], p.weights)
    recall, false_alarms = hits / hits[-1], misses / misses[-1]
    precision = hits[1:] / (hits + misses)[1:]
    precision = np.append(precision[0], precision)
    # Even steps along the ROC curve, which keeps the detail where a rare class's curve is steep.
    kept = np.unique(np.searchsorted(recall + false_alarms, np.linspace(0, 2, _MOST_POINTS)))
    prevalence = hits[-1] / (hits[-1] + misses[-1])
    return Curves(label, prevalence, false_alarms[kept], recall[kept], precision[kept])


def _calibration(p: Predictions) -> Calibration:
    """Of the positive class, or of the likeliest of several, in bins of equal size."""
    about = np.ones(len(p.truth), int) if p.values.shape[1] == 2 else p.values.argmax(axis=1)
    chances = p.values[np.arange(len(about)), about]
    count = int(np.clip(len(chances) // 15, 2, _N_BINS))
    edges = np.quantile(chances, np.arange(1, count) / count)
    _, bins = np.unique(np.searchsorted(edges, chances), return_inverse=True)
    sizes = np.bincount(bins, p.weights)
    stated, observed = (np.bincount(bins, p.weights * x) for x in (chances, p.truth == about))
    return Calibration(stated / sizes, observed / sizes)
