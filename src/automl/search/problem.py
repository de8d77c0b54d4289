"""What is to be learnt: the data, the scale of the scores and the loss to train on."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from automl.core.arrays import Array
from automl.core.errors import DataError, OptionError
from automl.core.metrics import Metric
from automl.core.options import Options
from automl.core.tasks import to_scores
from automl.data.dataset import Dataset
from automl.data.frames import find_column
from automl.learners.losses import SmoothLoss
from automl.runtime.predictor import Link


@dataclass(frozen=True)
class Problem:
    """Sent to each worker once."""

    dataset: Dataset
    link: Link
    loss: SmoothLoss
    loss_weights: Array | None = None  # the rows' weights in that loss
    monotone: dict[int, int] = field(default_factory=dict)  # direction by column

    @cached_property
    def y(self) -> Array:
        return self.link.standardise(self.dataset.y)

    @property
    def is_forward(self) -> bool:
        return self.dataset.times is not None

    def weights_of(self, rows: Array) -> Array:
        return np.ones(len(rows)) if self.loss_weights is None else self.loss_weights[rows]

    def constant_scores(self, rows: Array) -> Array:
        """The best prediction that ignores every column."""
        y, weights = self.y[rows], self.weights_of(rows)
        if self.loss == "log_loss":
            totals = np.bincount(y, weights, len(self.dataset.target.labels))
            return to_scores(totals[None] / totals.sum(), floor=0.1 / len(y))[0]
        if self.loss == "absolute":
            return np.quantile(y, [0.5], weights=weights, method="inverted_cdf")
        return np.array([np.average(y, weights=weights)])


def problem_for(dataset: Dataset, metric: Metric, options: Options) -> Problem:
    target, y, weights = dataset.target, dataset.y, dataset.weights
    monotone = _constrained_columns(dataset, options)
    if target.task != "regression":
        return Problem(dataset, Link(target.task), "log_loss", weights, monotone)
    link = Link("regression", target.centre, target.scale, non_negative=target.non_negative)
    if metric.training_loss == "logarithmic":
        if not target.non_negative:
            raise DataError(f"{metric.title} needs a target that is never negative; try rmse.")
        logs = np.log1p(y)
        link = Link("regression", logs.mean(), logs.std(), logarithmic=True, non_negative=True)
    if metric.training_loss == "relative":
        # Rows with a zero target count for nothing in MAPE, but every row needs some weight.
        sizes = np.where(y == 0, 1e3 * np.abs(y).max(), np.abs(y))
        weights = (1 if weights is None else weights) * sizes.min() / sizes
        weights = weights / weights.mean()
    is_absolute = metric.training_loss in ("absolute", "relative")
    return Problem(dataset, link, "absolute" if is_absolute else "squared", weights, monotone)


def _constrained_columns(dataset: Dataset, options: Options) -> dict[int, int]:
    if options.monotone and dataset.target.task == "multiclass":
        raise OptionError(
            "monotone needs a numeric or two-class target: more classes have no order."
        )
    names, directions = [column.name for column in dataset.schema.columns], {}
    for name, direction in (options.monotone or {}).items():
        found = find_column(name, dataset.schema.input_names, "monotone")
        if found in names:  # a column that was left out has no effect, which is monotone
            if (kind := dataset.schema.columns[names.index(found)].kind) in ("category", "text"):
                raise OptionError(
                    f"monotone needs a number or a date, but {found!r} was read as {kind}."
                )
            directions[names.index(found)] = int(direction)
    return directions
