"""k-nearest neighbours."""

from functools import partial
from typing import Any

import numpy as np

from automl.families.distributions import one_of, whole
from automl.families.family import Family, Start, Workload
from automl.families.job import Job
from automl.features.spec import DENSE
from automl.runtime.neighbours import Neighbours, closeness
from automl.runtime.outputs import LogOdds
from automl.runtime.steps import Chain, Step


def _fit(job: Job) -> Any:
    from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

    kind = KNeighborsRegressor if job.is_regression else KNeighborsClassifier
    count = min(job.params["n_neighbors"], len(job.train.y))
    weights = partial(closeness, power=job.params["power"])
    return job.fitted(kind(count, weights=weights, algorithm="brute"))


def _export(model: Any, job: Job) -> Step:
    y, count = job.train.y, model.n_neighbors
    values = y[:, None] if job.is_regression else np.eye(job.n_classes, dtype=np.uint8)[y]
    neighbours = Neighbours(job.train.x, values, count, job.params["power"])
    if job.is_regression:
        return neighbours
    return Chain((neighbours, LogOdds(floor=0.2 / count / job.n_classes)))


def _starts(work: Workload) -> list[Start]:
    count = min(15, 1 + work.rows // 10)
    return [Start(120, {"n_neighbors": count, "power": 1.0, "prep.focus": 0.5})]


FAMILIES = [
    Family(
        name="knn",
        title="k-nearest neighbours",
        abilities=frozenset({"nonlinear"}),
        complexity="none; np for each prediction",
        view=DENSE,
        fit=_fit,
        export=_export,
        starts=_starts,
        space=lambda work: {
            "n_neighbors": whole(1, min(100, work.rows // 3), log=True),
            "power": one_of(0.0, 1.0, 2.0),
            "prep.focus": one_of(0.0, 0.25, 0.5),
        },
        # All of it goes on scoring the validation rows, taken to be a quarter as many.
        seconds=lambda work: 0.01 + 6e-11 * work.rows**2 / 4 * (work.dense_width + 150),
        otherwise="it is slow to predict, and a kernel uses the same distances better",
    )
]
