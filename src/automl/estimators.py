"""The Python front: two scikit-learn estimators, `fit` and `load`."""

import os
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from automl.core.arrays import Array
from automl.core.errors import DataError, OptionError, suggestion
from automl.core.options import DEFAULTS, Options
from automl.data.files import read_table
from automl.data.frames import as_frame, as_series
from automl.explain.explanation import shap_explanation
from automl.runtime.file import load_model, save_model
from automl.runtime.model import Model
from automl.runtime.record import Estimate, Selection
from automl.training.plan import Inputs
from automl.training.source import inputs_from
from automl.training.train import train

Path = str | os.PathLike[str]


class _AutoML(Options, BaseEstimator):
    _task: ClassVar[Literal["classification", "regression"]]
    model_: Model

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, times: Any = None
    ) -> Self:
        """Rows of one group stay in one fold. With times, validation rows follow training rows."""
        if y is None:
            raise DataError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )

        if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
            y = column_or_1d(y, warn=True)

        def column(values: Any, role: str) -> pd.Series | None:
            return None if values is None else as_series(values, role)

        def read() -> Inputs:
            frame, target = as_frame(X), as_series(y, "target")
            extras = column(sample_weight, "weight"), column(groups, "group"), column(times, "time")
            return Inputs(frame, target, self._task, *extras)

        return self._adopt(train(read, self), has_names=_has_names(X))

    def _adopt(self, model: Model, has_names: bool = True) -> Self:
        self.model_, names = model, model.predictor.schema.input_names
        self.n_features_in_ = len(names)
        self.__dict__.pop("feature_names_in_", None)
        if has_names:
            self.feature_names_in_ = np.array(names, dtype=object)
        return self

    @property
    def _fitted(self) -> Model:
        check_is_fitted(self, "model_")
        return self.model_

    @property
    def selection_(self) -> Selection:
        """The flowchart's path with its reasons, and the candidate families."""
        return self._fitted.record.selection

    @property
    def leaderboard_(self) -> pd.DataFrame:
        return self._fitted.record.leaderboard()

    @property
    def estimate_(self) -> Estimate:
        """The expected score on new rows, with its 90% interval."""
        return self._fitted.record.estimate

    def _frame(self, X: Any) -> pd.DataFrame:
        schema = self._fitted.predictor.schema
        if isinstance(X, str | os.PathLike):
            return read_table(X, expected=schema.input_names, keep_blank_rows=True).frame
        return as_frame(X, schema.input_names)

    def _values(self, X: Any) -> Array:
        return self._fitted.values(self._fitted.read(self._frame(X)).table)

    def explain(self, X: Any) -> Any:
        """A `shap.Explanation` over the columns of X; for classes, on the log-odds scale."""
        return shap_explanation(self._fitted, self._frame(X))

    def report(self, path: Path) -> None:
        from automl.report.page import write_report  # matplotlib is slow to import

        write_report(self._fitted, path)

    def save(self, path: Path, *, allow_pickle: bool = False) -> None:
        """`allow_pickle` is needed only if the model holds an estimator of your own."""
        save_model(self._fitted, path, allow_pickle=allow_pickle)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.non_deterministic = self.time_budget is not None or self.random_state is None
        return tags


def _has_names(X: Any) -> bool:
    return hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns)


class AutoMLClassifier(ClassifierMixin, _AutoML):
    """Selects, tunes and blends classifiers. docs/reference.md lists the options."""

    _task = "classification"

    @property
    def classes_(self) -> Array:
        target = self._fitted.predictor.target
        return target.decode(target.sorted_order)

    def predict(self, X: Any) -> Array:
        return self._fitted.decisions(self._values(X))

    def predict_proba(self, X: Any) -> Array:
        return self._values(X)[:, self._fitted.predictor.target.sorted_order]


class AutoMLRegressor(RegressorMixin, _AutoML):
    """Selects, tunes and blends regressors. docs/reference.md lists the options."""

    _task = "regression"

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """`return_std` adds the predictive spread of a single Bayesian model."""
        table = self._fitted.read(self._frame(X)).table
        values = self._fitted.values(table)
        return (values, self._fitted.predictor.spread(table)) if return_std else values


def _estimator_for(model: Model, options: dict[str, Any]) -> AutoMLClassifier | AutoMLRegressor:
    if model.predictor.target.task == "regression":
        return AutoMLRegressor(**options)._adopt(model)
    return AutoMLClassifier(**options)._adopt(model)


def fit(
    data: Any,
    target: Any,
    *,
    task: str | None = None,
    sample_weight: Any = None,
    groups: Any = None,
    times: Any = None,
    **options: Any,
) -> AutoMLClassifier | AutoMLRegressor:
    """Fit to a file or frame that holds the target column, inferring the task unless it is given.

    Weights, groups and times are each a column's name or one value per row.
    """
    for name in options.keys() - DEFAULTS.keys():
        raise OptionError(f"There is no option {name!r}. {suggestion(name, DEFAULTS)}")
    model = train(
        lambda: inputs_from(data, target, task, sample_weight, groups, times), Options(**options)
    )
    return _estimator_for(model, options)


def load(path: Path, *, allow_pickle: bool = False) -> AutoMLClassifier | AutoMLRegressor:
    """`allow_pickle` is for a model that holds a user's estimator; loading that runs code."""
    model = load_model(path, allow_pickle=allow_pickle)
    return _estimator_for(model, model.record.options)
