"""A user's own scikit-learn scorer as one of our metrics."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from automl.core.arrays import Array
from automl.core.metrics import Metric, Predictions, find_metric
from automl.data.target import Target


class _Regressor(RegressorMixin, BaseEstimator):
    """A scorer wants an estimator. These hand back predictions that were already made."""

    def __init__(self, made: Predictions) -> None:
        self.made = made

    def predict(self, _: object) -> Array:
        return self.made.values


class _Classifier(ClassifierMixin, BaseEstimator):
    def __init__(self, made: Predictions, target: Target) -> None:
        self.made, self.target = made, target
        self.classes_ = target.decode(target.sorted_order)

    def predict(self, _: object) -> Array:
        return self.target.decode(self.made.decisions)

    def predict_proba(self, _: object) -> Array:
        return self.made.values[:, self.target.sorted_order]


def metric_for(wanted: str | Callable[..., float] | None, target: Target) -> Metric:
    if wanted is None or isinstance(wanted, str):
        return find_metric(wanted, target.task)

    def score(made: Predictions) -> float:
        weights: dict[str, Any] = (
            {} if np.ptp(made.weights) == 0 else {"sample_weight": made.weights}
        )
        rows = np.zeros((len(made.truth), 1))
        if target.task == "regression":
            return float(wanted(_Regressor(made), rows, made.truth, **weights))
        return float(wanted(_Classifier(made, target), rows, target.decode(made.truth), **weights))

    return Metric("scorer", "your scorer", frozenset({target.task}), score, True, (-np.inf, np.inf))
