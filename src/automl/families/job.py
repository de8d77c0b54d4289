"""What a family is given to fit."""

import math
import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from automl.core.arrays import Array, Matrix
from automl.core.errors import OptionError
from automl.core.tasks import Task
from automl.features.encoder import Feature
from automl.features.views import Encoded
from automl.learners.losses import Loss, SmoothLoss, row_losses
from automl.runtime.steps import Chain


@dataclass(frozen=True)
class Rows:
    x: Matrix  # float32
    y: Array  # classes 0 to n_classes - 1, all present; or the target, standardised
    weights: Array | None


@dataclass(frozen=True, kw_only=True)
class Job:
    task: Task
    n_classes: int  # 0 for regression
    loss: Loss  # for poisson and tweedie, y is the target over its mean, and scores are its log
    train: Rows
    valid: Rows | None  # only for knowing when to stop; None in a refit
    encoded: Encoded  # `encoded.fold` has the schema, the target and the link
    params: dict[str, Any]  # the family's own, without "prep." and "target"
    seed: int
    way_back: Chain = Chain(())  # from the model's scores to the link scale
    deadline: float = math.inf  # by time.monotonic()
    rounds: int | None = None  # in a refit, where validation chose to stop
    approximate: bool = False  # the rows are past the family's `exact_rows`
    inspected: bool = False  # the family's `inspect` will be called on the result

    @property
    def is_regression(self) -> bool:
        return self.task == "regression"

    @property
    def n_outputs(self) -> int:
        return self.n_classes if self.task == "multiclass" else 1

    @property
    def smooth_loss(self) -> SmoothLoss:
        """The loss, for a family without the "counts" ability."""
        if self.loss == "poisson" or self.loss == "tweedie":
            raise OptionError(f"This family has no {self.loss} loss.")
        return self.loss

    @property
    def objective(self) -> str:
        """As the boosters name their losses: by the task for classes, and by the loss otherwise."""
        return self.loss if self.is_regression else self.task

    @property
    def features(self) -> list[Feature]:
        return self.encoded.features

    @property
    def monotone(self) -> list[int] | None:
        """The direction that each feature must keep, if any must."""
        if not (directions := self.encoded.fold.monotone):
            return None
        is_bent = any(
            f.column in directions and f.is_derived and not f.is_flag for f in self.features
        )
        if is_bent or self.encoded.after:
            raise OptionError("These prep. settings cannot honour monotone constraints.")
        return [0 if f.is_derived else directions.get(f.column or 0, 0) for f in self.features]

    @property
    def responses(self) -> Array:
        """The target for least squares: itself, ±1 for two classes, or a flag per class."""
        y = self.train.y
        if self.task == "multiclass":
            return np.eye(self.n_classes, dtype=np.float32)[y]
        return (y if self.is_regression else 2.0 * y - 1)[:, None]

    @property
    def targets(self) -> Array:
        """For the job's own loss: the responses, but 0 and 1 for two classes."""
        return self.train.y[:, None] if self.task == "binary" else self.responses

    def validation_loss(self, scores: Array) -> float:
        assert self.valid is not None
        losses = row_losses(self.loss, scores, self.valid.y)
        return float(np.average(losses, weights=self.valid.weights))

    def fitted(self, estimator: Any) -> Any:
        """Fit a scikit-learn estimator to the training rows."""
        weights = {} if self.train.weights is None else {"sample_weight": self.train.weights}
        return estimator.fit(self.train.x, self.train.y, **weights)

    def is_late(self) -> bool:
        return time.monotonic() > self.deadline
