"""The Python front: two scikit-learn estimators, `fit` and `load`.

The search is imported where it is used, so that a process which only predicts never loads it.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from automl.core.arrays import Array
from automl.core.errors import DataError, OptionError
from automl.core.options import DEFAULTS, Options, check_names, with_lists
from automl.core.streams import CHECKPOINT_SECONDS
from automl.data.files import read_table
from automl.data.frames import as_frame, as_series, column_named
from automl.explain.explanation import shap_explanation
from automl.report.results import Wanted, out_of_fold_table, predict_batches
from automl.runtime.decisions import Coverage, Protected
from automl.runtime.evaluation import Evaluation
from automl.runtime.file import load_model, packed, save_model, unpacked
from automl.runtime.holdout import Holdout
from automl.runtime.model import Model
from automl.runtime.record import Estimate, Selection
from automl.runtime.uncertainty import USUAL_COVERAGE
from automl.training.evaluating import Limits, evaluate, evaluate_file, own_metric

if TYPE_CHECKING:
    from optuna import Study

    from automl.training.plan import Inputs
    from automl.training.train import Trained

FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class _Unsaved:
    """What a fit in this process leaves beside the model. It is never saved or pickled."""

    read: Callable[[], "Inputs"]
    out_of_fold: Holdout


class _AutoML(Options, BaseEstimator):
    _task: ClassVar[Literal["classification", "regression"]]
    model_: Model
    _unsaved: _Unsaved | None = None

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, times: Any = None
    ) -> Self:
        """Rows of one group stay in one fold. With times, validation rows follow training rows."""
        from automl.training.plan import Inputs
        from automl.training.train import train

        if y is None:
            raise DataError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )

        if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
            y = column_or_1d(y, warn=True)

        X, y = _snapshot(X), _snapshot(y)

        def column(values: Any, role: str) -> pd.Series | None:
            return None if values is None else as_series(values, role)

        def read() -> Inputs:
            frame, target = as_frame(X), as_series(y, "target")
            extras = column(sample_weight, "weight"), column(groups, "group"), column(times, "time")
            return Inputs(frame, target, self._task, *extras)

        return self._keep(train(read, Options(**self._options())), read, has_names=_has_names(X))

    def refit(
        self,
        data: Any,
        y: Any = None,
        *,
        use: str | Sequence[str] = (),
        sample_weight: Any = None,
        groups: Any = None,
        times: Any = None,
        test: Any = None,
        **options: Any,
    ) -> Self:
        """Train the members' recipes on new rows, in place and with no search.

        Without `y`, `data` holds the target. `use` names leaderboard rows to train instead.
        """
        from automl.training.refitting import refit
        from automl.training.source import inputs_from

        model = self._fitted
        target, roles = model.predictor.target.name, model.record.roles
        given = {"sample_weight": sample_weight, "groups": groups, "times": times}
        beside = {role: roles.get(role) if v is None else v for role, v in given.items()}
        if y is not None:
            data, y = self._frame(data), as_series(y, target).rename(target)
        labels = target if y is None else y
        read = partial(inputs_from, _snapshot(data), labels, test=test, **beside)
        trained = refit(model, read, self._options(), with_lists(options), _as_names(use))
        return self.set_params(**options)._keep(trained, read, hasattr(self, "feature_names_in_"))

    def using(self, names: str | Sequence[str]) -> Self:
        """A new model: that leaderboard row, or a blend of those, trained on the same rows."""
        from automl.training.refitting import refit, with_leaderboard_of

        model, unsaved = self._fitted, self._unsaved
        if unsaved is None:
            raise OptionError(
                f"A stored model does not hold its training rows: call refit(data, use={names!r})."
            )
        options = self._options()
        trained = refit(model, unsaved.read, options, {}, _as_names(names))
        trained = replace(trained, model=with_leaderboard_of(model.record, trained.model))
        has_names = hasattr(self, "feature_names_in_")
        return type(self)(**options)._keep(trained, unsaved.read, has_names)

    def _options(self) -> dict[str, Any]:
        return with_lists({name: getattr(self, name) for name in DEFAULTS})

    def _keep(
        self, trained: "Trained", read: Callable[[], "Inputs"], has_names: bool = True
    ) -> Self:
        self._unsaved = _Unsaved(read, trained.out_of_fold)
        return self._adopt(trained.model, has_names)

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
    def studies_(self) -> dict[str, "Study"]:
        """Each family's trials as an Optuna study, the best family first."""
        from automl.search.studies import studies_of

        return studies_of(self._fitted.record)

    @property
    def estimate_(self) -> Estimate:
        """The expected score on new rows, with its 90% interval."""
        return self._fitted.record.estimate

    @property
    def coverage_(self) -> tuple[Coverage, ...]:
        """How often intervals or sets held the truth out of fold, at 80%, 90% and 95%."""
        return self._fitted.record.coverage

    @property
    def protected_(self) -> tuple[Protected, ...]:
        """For each protected column, outcomes and errors by group, and its proxies."""
        return self._fitted.record.protected

    @property
    def test_(self) -> Evaluation | None:
        """The results on the rows that were given as `test`."""
        return self._fitted.record.test

    @property
    def out_of_fold_(self) -> pd.DataFrame:
        """Each validated row's fold and prediction, by its position in the training data."""
        made = self._unsaved.out_of_fold if self._unsaved else self._fitted.record.holdout
        return out_of_fold_table(self._fitted, made)

    def _frame(self, X: Any) -> pd.DataFrame:
        schema = self._fitted.predictor.schema
        if isinstance(X, str | os.PathLike):
            return read_table(X, expected=schema.input_names, keep_blank_rows=True).frame
        return as_frame(X, schema.input_names)

    def _values(self, X: Any) -> Array:
        return self._fitted.values(self._fitted.read(self._frame(X)).table)

    def predict_table(
        self,
        X: Any,
        *,
        coverage: float | None = None,
        reasons: int = 0,
        top: int | None = None,
        top_class: Any = None,
    ) -> pd.DataFrame:
        """What `automl predict` writes, with the index of X."""
        frame, wanted = self._frame(X), Wanted(coverage, reasons, top, top_class)
        (batch,) = predict_batches(self._fitted, [frame], wanted)
        return batch.results.set_axis(frame.index[batch.results.index])

    def evaluate(
        self,
        X: Any,
        y: Any = None,
        *,
        report: FilePath | None = None,
        max_drift: float | None = None,
        worst_score: float | None = None,
        ignore_drift: Sequence[str] = (),
    ) -> Evaluation:
        """Scores against the estimate, and drift. Without `y`, labels are looked for in X."""
        model, limits = self._fitted, Limits(max_drift, worst_score, _as_names(ignore_drift))
        name, own = model.predictor.target.name, own_metric(model, self.metric)
        if y is None and isinstance(X, str | os.PathLike):
            result = evaluate_file(model, X, None, limits, own)
        else:
            frame = self._frame(X)
            labels = column_named(frame, name) if y is None else as_series(y, name)
            result = evaluate(model, frame, labels, limits, own)
        if report is not None:
            from automl.report.page import write_evaluation_report

            write_evaluation_report(model, result, report)
        return result

    def explain(self, X: Any) -> Any:
        """A `shap.Explanation` over the columns of X; for classes, on the log-odds scale."""
        return shap_explanation(self._fitted, self._frame(X))

    def report(self, path: FilePath) -> None:
        from automl.report.page import write_report

        write_report(self._fitted, path)

    def figures(self) -> dict[str, Any]:
        """The report's figures, ready for `json.dumps`."""
        from automl.report.page import figures_as_json

        return figures_as_json(self._fitted)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        html = getattr(self, "_repr_html_", None)
        return {"text/plain": repr(self)} | ({"text/html": html()} if html else {})

    @property
    def _repr_html_(self) -> Callable[[], str]:
        """Once fitted, a notebook shows the compact report in place of scikit-learn's diagram."""
        if not hasattr(self, "model_") or get_config()["display"] != "diagram":
            return super()._repr_html_
        from automl.report.page import compact_html

        return partial(compact_html, self.model_)

    def __getstate__(self) -> dict[str, Any]:
        state = {name: held for name, held in super().__getstate__().items() if name != "_unsaved"}
        return state | ({"model_": packed(self.model_)} if "model_" in state else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "model_" in state:
            self.model_ = unpacked(state["model_"])

    def save(self, path: FilePath, *, allow_pickle: bool = False) -> None:
        """`allow_pickle` is needed only if the model holds an estimator of your own."""
        save_model(self._fitted, path, allow_pickle=allow_pickle)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.non_deterministic = self.time_budget is not None or self.random_state is None
        return tags


def _snapshot(data: Any) -> Any:
    """pandas copies on write, so this costs nothing and later edits do not reach it."""
    return data.copy(deep=False) if isinstance(data, pd.DataFrame | pd.Series) else data


def _as_names(names: Any) -> Sequence[str]:
    if names is None:
        return []
    return list(names) if pd.api.types.is_list_like(names) else [names]


def _has_names(X: Any) -> bool:
    return hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns)


class AutoMLClassifier(ClassifierMixin, _AutoML):
    """Selects, tunes and blends classifiers. docs/reference.md lists the options."""

    _task = "classification"

    @property
    def classes_(self) -> Array:
        target = self._fitted.predictor.target
        return target.decode(target.sorted_order)

    @property
    def threshold_(self) -> float | None:
        """With two classes, `predict` gives the positive one above this probability."""
        predictor = self._fitted.predictor
        if predictor.target.task != "binary":
            return None
        return 0.5 if predictor.tilt is None else float(predictor.tilt[0] / predictor.tilt.sum())

    def predict_set(self, X: Any, coverage: float = USUAL_COVERAGE) -> list[list[Any]]:
        """Each row's plausible classes, likeliest first."""
        return self._fitted.plausible(self._values(X), coverage)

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

    def predict_interval(self, X: Any, coverage: float = USUAL_COVERAGE) -> Array:
        """Rows by low and high. About this share of true values lies between them."""
        table = self._fitted.read(self._frame(X)).table
        return self._fitted.intervals(table, self._fitted.values(table), coverage)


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
    test: Any = None,
    **options: Any,
) -> AutoMLClassifier | AutoMLRegressor:
    """Fit to a file or frame that holds the target column, inferring the task unless it is given.

    Weights, groups and times are each a column's name or one value per row. `test` is a file or
    frame of labelled rows that the fit never sees; its results go in the report.
    """
    from automl.training.source import inputs_from
    from automl.training.train import train

    check_names(options)
    read = partial(inputs_from, _snapshot(data), target, task, sample_weight, groups, times, test)
    trained = train(read, Options(**with_lists(options)))
    return _estimator_for(trained.model, options)._keep(trained, read)


def stream(
    data: Any,
    target: str | None = None,
    *,
    out: FilePath | None = None,
    update: FilePath | None = None,
    resume: bool = False,
    checkpoint: float | None = CHECKPOINT_SECONDS,
    **options: Any,
) -> AutoMLClassifier | AutoMLRegressor:
    """Learn from a frame or a file of any size in one pass. docs/commands.md lists the options."""
    from automl.training.streaming.run import learn_stream

    arguments = {"target": target} | with_lists(options)
    model = learn_stream(
        data, arguments, out=out, update=update, resume=resume, checkpoint=checkpoint
    )
    return _estimator_for(model, model.record.options)


def load(path: FilePath, *, allow_pickle: bool = False) -> AutoMLClassifier | AutoMLRegressor:
    """`allow_pickle` is for a model that holds a user's estimator; loading that runs code."""
    model = load_model(path, allow_pickle=allow_pickle)
    return _estimator_for(model, model.record.options)
