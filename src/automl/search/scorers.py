"""A user's own scikit-learn scorer as one of our metrics."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import UndefinedMetricWarning

from automl.core.arrays import Array
from automl.core.errors import OptionError
from automl.core.metrics import Metric, Predictions, find_metric
from automl.data.dataset import Dataset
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


def metric_for(wanted: str | Callable[..., float] | None, dataset: Dataset) -> Metric:
    target = dataset.target
    if wanted is None or isinstance(wanted, str):
        return find_metric(wanted, target.task)

    def call(made: Predictions) -> float:
        weights: dict[str, Any] = {"sample_weight": made.weights} if np.ptp(made.weights) else {}
        rows = np.zeros((len(made.truth), 1))
        with warnings.catch_warnings(action="ignore", category=UndefinedMetricWarning):
            if target.task == "regression":
                return float(wanted(_Regressor(made), rows, made.truth, **weights))
            return float(
                wanted(_Classifier(made, target), rows, target.decode(made.truth), **weights)
            )

    def score(made: Predictions) -> float:
        try:
            return call(made)
        except ValueError:  # as when a fold lacks a rare class
            return np.nan

    y = dataset.y
    perfect = np.eye(len(target.labels))[y] if target.labels else y
    weights = np.ones(len(y)) if dataset.weights is None else dataset.weights
    try:
        call(Predictions(y, perfect, weights))
    except (ValueError, TypeError, AttributeError) as error:
        raise OptionError(
            f"The scorer given as metric cannot score this target: {error}"
        ) from error
    return Metric("scorer", "your scorer", frozenset({target.task}), score, True, (-np.inf, np.inf))
