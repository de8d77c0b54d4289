"""The target as one recipe learns it, and the steps from its model back to the shared scale."""

from dataclasses import dataclass

import numpy as np

from automl.core.arrays import Array
from automl.core.tasks import Task
from automl.learners.losses import Loss
from automl.runtime.outputs import Centre, Exponential, Widen
from automl.runtime.steps import Affine, Step
from automl.search.problem import Problem


@dataclass(frozen=True)
class LearntTarget:
    y: Array  # for every row; -1 for a class that the training rows lack
    task: Task
    loss: Loss
    n_classes: int = 0
    way_back: tuple[Step, ...] = ()


def learnt_target(problem: Problem, form: str, train: Array) -> LearntTarget:
    if problem.link.task != "regression":
        return _classes_present(problem, train)
    mean = float(problem.dataset.y[train].mean())
    if form == "plain" or mean <= 0:
        return LearntTarget(problem.y, "regression", problem.loss)
    link, ratios = problem.link, problem.dataset.y / mean

    def from_logs(shift: float) -> tuple[Step, ...]:
        to_score = _line(mean / link.scale, -(shift * mean + link.centre) / link.scale)
        return Exponential(ceiling=float(np.log(2 * ratios[train].max() + shift))), to_score

    if form != "log":
        loss: Loss = "poisson" if form == "poisson" else "tweedie"
        return LearntTarget(ratios, "regression", loss, way_back=from_logs(0))
    shift = float(np.quantile(ratios[train][ratios[train] > 0], 0.1))  # so that zero has a log
    logs = np.log(ratios + shift)
    centre, scale = logs[train].mean(), logs[train].std() or 1.0
    way_back = (_line(scale, centre), *from_logs(shift))
    return LearntTarget((logs - centre) / scale, "regression", problem.loss, way_back=way_back)


def _line(slope: float, intercept: float) -> Affine:
    return Affine(np.array([[slope]]), np.array([intercept]))


def _classes_present(problem: Problem, train: Array) -> LearntTarget:
    present, n_classes = np.unique(problem.y[train]), len(problem.dataset.target.labels)
    renumbered = np.full(n_classes, -1)
    renumbered[present] = np.arange(len(present))
    way_back: tuple[Step, ...] = (Centre(),) if n_classes > 2 else ()
    if len(present) < n_classes:
        way_back = (Widen(present, n_classes, floor=0.2 / len(train)),)
    task: Task = "multiclass" if len(present) > 2 else "binary"
    return LearntTarget(renumbered[problem.y], task, "log_loss", len(present), way_back)
