"""From the out-of-fold predictions to what a decision needs: threshold, uncertainty and groups."""

from dataclasses import dataclass

import numpy as np

from automl.core.arrays import Array
from automl.core.options import Options
from automl.ensemble.conformal import calibrate
from automl.ensemble.threshold import choose_threshold, tilt_for
from automl.runtime.decisions import Coverage, Protected, Threshold
from automl.runtime.holdout import Holdout
from automl.runtime.uncertainty import ClassSets, Intervals
from automl.training.finishing import Finished
from automl.training.plan import Plan
from automl.training.setting import Setting


@dataclass(frozen=True)
class Decided:
    out_of_fold: Holdout  # every validated row
    tilt: Array | None
    threshold: Threshold | None
    uncertainty: Intervals | ClassSets
    coverage: tuple[Coverage, ...]
    protected: tuple[Protected, ...]


def decide(options: Options, plan: Plan, setting: Setting, finished: Finished) -> Decided:
    judge, clock = finished.blender.judge, setting.clock
    dataset, rows = judge.problem.dataset, judge.rows
    folds = np.zeros(len(dataset.y), np.int32)
    for number, (_, valid) in reversed(list(enumerate(setting.folds.splits))):
        folds[valid] = number
    p = judge.predictions(finished.assessment.scores)
    made = Holdout(p.truth, p.values, p.weights, plan.rows[rows], folds[rows])

    tilt, threshold = finished.blend.tilt, None
    if dataset.target.task == "binary":
        threshold = choose_threshold(made, plan.metric, tilt, options)
        tilt = tilt_for(threshold.value) if threshold.costs else tilt
    has_time = clock.remaining > -0.4 * clock.leeway
    uncertainty, coverage = calibrate(
        dataset, judge.problem.link, rows, made, setting.seed, has_time=has_time
    )
    protected = tuple(each.study(dataset, rows, made, tilt) for each in plan.guarded)
    return Decided(made, tilt, threshold, uncertainty, coverage, protected)
