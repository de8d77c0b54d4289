"""FTRL-Proximal as scikit-learn estimators that learn a batch at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_is_fitted, column_or_1d

from automl.core.arrays import Array
from automl.core.errors import DataError, OptionError, listing
from automl.core.streams import ALPHAS, BETA, L1, L2
from automl.core.tasks import to_probabilities
from automl.learners.ftrl.inputs import Inputs, inputs_for
from automl.learners.ftrl.kernel import Features
from automl.learners.ftrl.learner import MOST_WEIGHT, SETTINGS, Ftrl, grid_of, table_size

Values = float | Sequence[float]


@dataclass(kw_only=True, eq=False, repr=False)
class _FTRL(BaseEstimator):
    alpha: Values = ALPHAS
    beta: Values = BETA
    l1: Values = L1
    l2: Values = L2
    bits: int = 18
    crosses: Sequence[Sequence[Any]] | str | None = None
    kinds: Mapping[Any, str] | None = None
    scale: bool = True
    passes: int = 1
    shuffle: bool = False
    random_state: Any = 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Forget everything, and go through the rows `passes` times."""
        if not isinstance(self.passes, int | np.integer) or self.passes < 1:
            raise OptionError(f"passes must be a whole number from 1, not {self.passes!r}.")
        for learnt in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, learnt)
        features, y, weights = self._batch(X, y, sample_weight)
        if not len(y):
            raise DataError("Every sample_weight is zero, so no row would count.")
        random = check_random_state(self.random_state)
        for _ in range(self.passes):
            rows = random.permutation(len(y)) if self.shuffle else slice(None)
            self.ftrl_.learn(features[rows], y[rows], weights[rows])
        return self

    def _learn(self, X: Any, y: Any, sample_weight: Any, classes: Any = None) -> Self:
        features, y, weights = self._batch(X, y, sample_weight, classes)
        self.ftrl_.learn(features, y, weights)
        return self

    def _batch(
        self, X: Any, y: Any, sample_weight: Any, classes: Any = None
    ) -> tuple[Features, Array, Array]:
        """The rows that count. A batch that is refused changes nothing."""
        if y is None:
            name = type(self).__name__
            raise DataError(f"{name} requires y to be passed, but the target y is None.")
        is_first = not hasattr(self, "ftrl_")
        inputs = inputs_for(X, self.kinds, self.scale) if is_first else self.inputs_
        rows, y = inputs.read(X, type(self).__name__), column_or_1d(y, warn=True)
        check_consistent_length(getattr(rows, "values", rows), y)
        weights = _checked_weights(sample_weight, len(y))
        used = np.flatnonzero(weights)
        y, learnt = self._targets(y, used, classes)
        if is_first:
            settings, n_classes = grid_of(*(getattr(self, n) for n in SETTINGS)), len(learnt)
            size = table_size(self.bits, len(settings), inputs.n_reserved, n_classes)
            inputs.lay_out([self.crosses] if isinstance(self.crosses, str) else self.crosses, size)
            self.inputs_: Inputs = inputs
            self.ftrl_ = Ftrl(settings, size, n_classes)
            self.n_features_in_ = inputs.n_columns
            if all(isinstance(name, str) for name in getattr(X, "columns", [0])):
                self.feature_names_in_ = np.array(X.columns, dtype=object)
        self._labels_ = learnt
        return inputs.features(rows, used), y, weights[used]

    def _targets(self, y: Array, used: Array, classes: Any) -> tuple[Array, Array]:
        """The used rows' targets as `Ftrl` takes them, and the classes in its order."""
        raise NotImplementedError

    def _scores(self, X: Any) -> Array:
        check_is_fitted(self, "ftrl_")
        rows = self.inputs_.read(X, type(self).__name__)
        return self.ftrl_.scores(self.inputs_.features(rows, None))

    @property
    def setting_(self) -> dict[str, float]:
        """The setting with the least loss so far, which is the one that predicts."""
        return dict(zip(SETTINGS, self.ftrl_.settings[self.ftrl_.leader].tolist(), strict=False))

    @property
    def running_loss_(self) -> float:
        """The mean log loss or squared error of the rows, each scored before it was learnt."""
        return float(self.ftrl_.losses[1] / self.ftrl_.losses[0])

    def _equation(self) -> tuple[Array, Array]:
        """A row of coefficients and an intercept for each score, in the columns' own units."""
        ftrl, (columns, centres, scales) = self.ftrl_, self.inputs_.scaling()
        (prior, unit), slots = ftrl.prior(), np.arange(1 + len(columns)) + ftrl.shifts[:, None]
        weights = unit * ftrl.weights().take(slots, mode="wrap").astype(float)
        coefficients = np.zeros((len(weights), self.n_features_in_))
        coefficients[:, columns] = weights[:, 1:] / scales
        return coefficients, prior + weights[:, 0] - coefficients[:, columns] @ centres

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "ftrl_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.input_tags.string = tags.input_tags.categorical = True
        return tags


def _checked_weights(sample_weight: Any, n_rows: int) -> Array:
    weights = np.asarray(1 if sample_weight is None else sample_weight, dtype=float)
    is_in_range = (weights >= 0) & (weights <= MOST_WEIGHT)
    if weights.shape not in ((), (n_rows,)) or not is_in_range.all():
        raise DataError(f"sample_weight must be {n_rows:,} numbers from 0 to {MOST_WEIGHT:g}.")
    return np.broadcast_to(weights, n_rows)


class FTRLClassifier(ClassifierMixin, _FTRL):
    """Online logistic or softmax regression. docs/reference.md lists the options.

    >>> colours = {"colour": ["red", "blue"] * 50}
    >>> model = FTRLClassifier().partial_fit(colours, ["stop", "go"] * 50)
    >>> model.predict({"colour": "red"}).tolist()
    ['stop']
    """

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from more rows. The first call needs two classes, in `y` or in `classes`.

        Without `classes`, a new label adds a class. With it, any other label is refused.
        """
        self._learn(X, y, sample_weight, classes)
        self._is_closed_ = classes is not None or getattr(self, "_is_closed_", False)
        return self

    def _targets(self, y: Array, used: Array, classes: Any) -> tuple[Array, Array]:
        if pd.isna(y).any():
            raise DataError("The target y contains NaN. Leave out the rows that have no label.")
        check_classification_targets(y)
        known = getattr(self, "_labels_", None)
        if known is None:
            known = unique_labels(y if classes is None else classes)
            if len(known) < 2:
                raise DataError(
                    f"The first rows have only one class, {listing(known.tolist())}. With "
                    "partial_fit, name all the classes as classes=."
                )
        elif classes is not None and not np.array_equal(unique_labels(classes), np.sort(known)):
            raise DataError(f"classes is not what the model has, {listing(known.tolist())}.")
        y = y[used]
        if len(new := pd.unique(y[pd.Index(known).get_indexer(y) < 0])):
            if classes is not None or getattr(self, "_is_closed_", False):
                raise DataError(f"The labels {listing(new.tolist())} are not among the classes.")
            unique_labels(known, new)  # refuses a mix of text and numbers
            known = np.append(known, new)
        return pd.Index(known).get_indexer(y), known

    @property
    def classes_(self) -> Array:
        return np.sort(self._labels_)

    def _sorted(self, by_score: Array) -> Array:
        """In the order of `classes_`, which late classes upset."""
        return by_score if len(self._labels_) == 2 else by_score[np.argsort(self._labels_)]

    @property
    def coef_(self) -> Array:
        return self._sorted(self._equation()[0])

    @property
    def intercept_(self) -> Array:
        return self._sorted(self._equation()[1])

    def decision_function(self, X: Any) -> Array:
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else self._sorted(scores.T).T

    def predict_proba(self, X: Any) -> Array:
        scores = self.decision_function(X)
        return to_probabilities(scores.reshape(len(scores), -1))

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class FTRLRegressor(RegressorMixin, _FTRL):
    """Online least squares. docs/reference.md lists the options."""

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return self._learn(X, y, sample_weight)

    def _targets(self, y: Array, used: Array, classes: Any) -> tuple[Array, Array]:
        y = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        if np.abs(y).max() > 1e140:
            raise DataError("The target y is too large to square. Divide it by a constant.")
        return y[used], np.empty(0)

    @property
    def coef_(self) -> Array:
        return self._equation()[0][0]

    @property
    def intercept_(self) -> float:
        return float(self._equation()[1][0])

    def predict(self, X: Any) -> Array:
        values = self._scores(X)[:, 0]
        return values.clip(0) if self.ftrl_.is_non_negative else values

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # scikit-learn's check takes alpha for a penalty, and sets it too low for one short pass.
        tags.regressor_tags.poor_score = True
        return tags
