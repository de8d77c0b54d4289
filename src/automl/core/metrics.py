"""The metrics. They are scikit-learn's, in bare NumPy: a fit scores thousands of resamples."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from automl.core.arrays import Array
from automl.core.errors import OptionError, suggestion
from automl.core.tasks import CLASSIFICATION, REGRESSION, Task

TrainingLoss = Literal["squared", "absolute", "relative", "logarithmic"]


@dataclass(frozen=True)
class Predictions:
    truth: Array  # class positions, or numbers
    values: Array  # a column of probabilities per class, or numbers
    weights: Array
    tilt: Array | None = None  # multiplies the probabilities before a class is chosen
    n_columns: int = 0

    @cached_property
    def decisions(self) -> Array:
        return decide(self.values, self.tilt)

    @cached_property
    def confusion(self) -> Array:
        """Weight by true class (rows) and predicted class (columns)."""
        size = self.values.shape[1]
        cells = np.bincount(self.truth * size + self.decisions, self.weights, size * size)
        return cells.reshape(size, size)

    def mean(self, per_row: Array) -> float:
        return float(per_row @ self.weights / self.weights.sum())


def decide(probabilities: Array, tilt: Array | None) -> Array:
    return (probabilities if tilt is None else probabilities * tilt).argmax(axis=1)


def ranked_counts(is_positive: Array, chances: Array, weights: Array) -> tuple[Array, Array]:
    """The weight of true and of false positives at each threshold, from the strictest down."""
    order = np.argsort(-chances)
    last_of_tie = np.append(np.diff(chances[order]) != 0, True)
    hits = np.cumsum((weights * is_positive)[order])[last_of_tie]
    misses = np.cumsum((weights * ~is_positive)[order])[last_of_tie]
    return np.append(0.0, hits), np.append(0.0, misses)


def _over_classes(area: Callable[[Array, Array], float]) -> Callable[[Predictions], float]:
    """The positive class's area, or the mean over the classes present, each against the rest."""

    def score(p: Predictions) -> float:
        present = np.unique(p.truth)
        if len(present) < 2:
            return np.nan
        classes = [1] if p.values.shape[1] == 2 else present
        areas = [area(*ranked_counts(p.truth == c, p.values[:, c], p.weights)) for c in classes]
        return float(np.mean(areas))

    return score


def _roc_area(hits: Array, misses: Array) -> float:
    return float(np.trapezoid(hits / hits[-1], misses / misses[-1]))


def _precision_area(hits: Array, misses: Array) -> float:
    return float(np.diff(hits) @ (hits[1:] / (hits + misses)[1:]) / hits[-1])


def per_class(p: Predictions) -> dict[str, Array]:
    """Precision, recall and F1 of each class; 0 where undefined."""
    right, actual, called = np.diag(p.confusion), p.confusion.sum(axis=1), p.confusion.sum(axis=0)
    totals = {"precision": called, "recall": actual, "f1": (actual + called) / 2}
    return {name: right / np.where(total > 0, total, 1) for name, total in totals.items()}


def _class_mean(name: str) -> Callable[[Predictions], float]:
    def score(p: Predictions) -> float:
        values = per_class(p)[name]
        seen = p.confusion.sum(axis=0) + p.confusion.sum(axis=1) > 0
        return float(values[1] if len(values) == 2 else values[seen].mean())

    return score


def _balanced_accuracy(p: Predictions) -> float:
    return float(per_class(p)["recall"][p.confusion.sum(axis=1) > 0].mean())


def _log_loss(p: Predictions) -> float:
    return p.mean(-np.log(p.values[np.arange(len(p.truth)), p.truth].clip(1e-15)))


def _brier(p: Predictions) -> float:
    size = p.values.shape[1]
    squares = p.mean(((p.values - np.eye(size)[p.truth]) ** 2).sum(axis=1))
    return squares / 2 if size == 2 else squares


def _root_mean_square(p: Predictions, errors: Array) -> float:
    largest = float(np.abs(errors).max()) or 1.0  # squaring 1e200 would overflow
    return largest * p.mean((errors / largest) ** 2) ** 0.5


def _rmse(p: Predictions) -> float:
    return _root_mean_square(p, p.truth - p.values)


def _r2(p: Predictions) -> float:
    spread = _root_mean_square(p, p.truth - p.mean(p.truth))
    return 1 - (_rmse(p) / spread) ** 2 if spread else np.nan


def _adjusted_r2(p: Predictions) -> float:
    freedom = len(p.truth) - p.n_columns - 1
    return 1 - (1 - _r2(p)) * (len(p.truth) - 1) / freedom if freedom > 0 else np.nan


def _mape(p: Predictions) -> float:
    """Over the rows whose target is not zero, since no error is a percentage of zero."""
    rows = p.truth != 0
    shares = np.abs(1 - p.values[rows] / p.truth[rows])
    return float(np.average(shares, weights=p.weights[rows])) if rows.any() else np.nan


def _rmsle(p: Predictions) -> float:
    if p.truth.min() < 0:
        return np.nan
    return _root_mean_square(p, np.log1p(p.truth) - np.log1p(p.values.clip(0)))


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    tasks: frozenset[Task]
    score: Callable[[Predictions], float]  # NaN where the rows leave it undefined
    higher_is_better: bool = False
    bounds: tuple[float, float] = (0.0, np.inf)
    training_loss: TrainingLoss = "squared"  # of regression models
    needs_threshold: bool = False  # the likeliest class is not the best call

    @property
    def perfect(self) -> float:
        return self.bounds[self.higher_is_better]

    def loss(self, score: float) -> float:
        """Lower is better, and undefined is worst."""
        return np.inf if np.isnan(score) else -score if self.higher_is_better else score


def _share(
    name: str, title: str, score: Callable[[Predictions], float], needs_threshold: bool = False
) -> Metric:
    return Metric(name, title, CLASSIFICATION, score, True, (0, 1), needs_threshold=needs_threshold)


METRICS = {
    metric.name: metric
    for metric in [
        _share("roc_auc", "ROC AUC", _over_classes(_roc_area)),
        Metric("log_loss", "log loss", CLASSIFICATION, _log_loss),
        _share("accuracy", "accuracy", lambda p: p.mean(p.decisions == p.truth)),
        _share("balanced_accuracy", "balanced accuracy", _balanced_accuracy, needs_threshold=True),
        _share("f1", "F1", _class_mean("f1"), needs_threshold=True),
        _share("precision", "precision", _class_mean("precision")),
        _share("recall", "recall", _class_mean("recall")),
        _share("average_precision", "average precision", _over_classes(_precision_area)),
        Metric("brier", "Brier score", CLASSIFICATION, _brier),
        Metric("rmse", "RMSE", REGRESSION, _rmse),
        Metric("mse", "MSE", REGRESSION, lambda p: _rmse(p) * _rmse(p)),
        Metric(
            "mae",
            "MAE",
            REGRESSION,
            lambda p: p.mean(np.abs(p.truth - p.values)),
            training_loss="absolute",
        ),
        Metric("mape", "MAPE", REGRESSION, _mape, training_loss="relative"),
        Metric("rmsle", "RMSLE", REGRESSION, _rmsle, training_loss="logarithmic"),
        Metric("r2", "R²", REGRESSION, _r2, True, (-np.inf, 1)),
        Metric("adjusted_r2", "adjusted R²", REGRESSION, _adjusted_r2, True, (-np.inf, 1)),
    ]
}
DEFAULT_METRICS = {"binary": "roc_auc", "multiclass": "log_loss", "regression": "rmse"}


def find_metric(name: str | None, task: Task) -> Metric:
    suitable = {metric.name: metric for metric in METRICS.values() if task in metric.tasks}
    name = name or DEFAULT_METRICS[task]
    if name not in suitable:
        raise OptionError(f"{name!r} is not a {task} metric. {suggestion(name, suitable)}")
    return suitable[name]


def all_scores(task: Task, predictions: Predictions) -> dict[str, float]:
    """Every metric of the task that these rows define."""
    scores = {m.name: m.score(predictions) for m in METRICS.values() if task in m.tasks}
    return {name: score for name, score in scores.items() if np.isfinite(score)}
