"""Where `predict` starts to say yes: as the metric wants it, or as the user's costs do."""

from dataclasses import replace

import numpy as np

from automl.core.arrays import Array
from automl.core.errors import OptionError
from automl.core.metrics import Metric, ranked_counts
from automl.core.options import Options
from automl.data.target import Target
from automl.runtime.decisions import Costs, Threshold
from automl.runtime.holdout import Holdout

_CLEAR_SAVING = 3.0  # standard errors; high, since the rival is the best of all cuts
_BLIND_TO_THRESHOLD = ("roc_auc", "log_loss", "average_precision", "brier")


def prices_of(options: Options) -> tuple[float, float] | None:
    """Of a false alarm and of a miss, if the user gave either."""
    if options.false_alarm_cost is None and options.miss_cost is None:
        return None
    return float(options.false_alarm_cost or 1), float(options.miss_cost or 1)


def tilt_for(threshold: float) -> Array:
    return np.array([threshold, 1 - threshold])


def at_costs(metric: Metric, options: Options, target: Target) -> Metric:
    """The metric, for the decisions that the costs call for, so that the estimate is of those."""
    if (prices := prices_of(options)) is None:
        return metric
    if target.task != "binary":
        raise OptionError(
            f"The costs of a false alarm and a miss need two classes, but {target.name!r} sets a "
            f"{target.task} task."
        )
    tilt = tilt_for(prices[0] / sum(prices))
    return replace(
        metric, score=lambda made: metric.score(replace(made, tilt=tilt)), needs_threshold=False
    )


def choose_threshold(
    made: Holdout, metric: Metric, tilt: Array | None, options: Options
) -> Threshold:
    """`made` is out of fold, and `tilt` is what the metric asked for."""
    if (prices := prices_of(options)) is None:
        if tilt is None:
            return Threshold(0.5, "default")
        return Threshold(float(tilt[0] / tilt.sum()), "metric")
    false_alarm, miss = prices
    chances, is_yes, weights = made.values[:, 1], made.truth == 1, made.weights
    stakes = np.where(is_yes, miss, false_alarm) * weights / weights.mean()

    def row_costs(threshold: float) -> Array:
        return stakes * ((chances > threshold) != is_yes)

    # This is best if the probabilities are right. Only clear evidence that they are not moves it.
    value = false_alarm / (false_alarm + miss)
    if metric.name in _BLIND_TO_THRESHOLD:
        hits, alarms = ranked_counts(is_yes, chances, stakes)
        levels = np.concatenate([[1], np.unique(chances)[::-1], [0]])
        best = np.argmin(alarms - hits)
        rival = float(levels[best : best + 2].mean())
        savings = row_costs(value) - row_costs(rival)
        if savings.mean() > _CLEAR_SAVING * savings.std() / np.sqrt(len(savings)):
            value = rival
    expected, at_half, always, never = (float(row_costs(t).mean()) for t in (value, 0.5, -1, 1))
    return Threshold(value, "costs", Costs(*prices, expected, at_half, min(always, never)))
