"""The three tasks, and the link scale on which models are blended and explained.

Scores have one row per table row. They are one column of log-odds for a binary target, centred
log-probabilities for more classes, and one column of the standardised target for regression.
"""

from typing import Literal

import numpy as np

from automl.core.arrays import Array

Task = Literal["binary", "multiclass", "regression"]
CLASSIFICATION: frozenset[Task] = frozenset({"binary", "multiclass"})
REGRESSION: frozenset[Task] = frozenset({"regression"})
ALL_TASKS = CLASSIFICATION | REGRESSION


def to_probabilities(scores: Array) -> Array:
    """One column per class.

    >>> to_probabilities(np.zeros((1, 1)))
    array([[0.5, 0.5]])
    """
    if scores.shape[1] == 1:
        positive = 1 / (1 + np.exp(-np.clip(scores.astype(np.float64), -36, 36)))
        return np.hstack([1 - positive, positive])
    odds = np.exp(scores - scores.max(axis=1, keepdims=True), dtype=np.float64)
    return odds / odds.sum(axis=1, keepdims=True)


def to_scores(probabilities: Array, floor: float) -> Array:
    """The inverse of `to_probabilities`; `floor` is added first, to keep certainty finite."""
    logs = np.log(probabilities + floor)
    if logs.shape[1] == 2:
        return logs[:, 1:] - logs[:, :1]
    return logs - logs.mean(axis=1, keepdims=True)
