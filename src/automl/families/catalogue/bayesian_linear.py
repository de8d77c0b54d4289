"""Bayesian linear regression, which chooses its own penalty and says how sure it is."""

from dataclasses import replace
from typing import Any

import numpy as np

from automl.core.tasks import REGRESSION
from automl.families.distributions import one_of
from automl.families.family import Family, Start
from automl.families.job import Job
from automl.families.linear_export import export_linear
from automl.features.spec import DENSE
from automl.runtime.spreads import LinearSpread
from automl.runtime.steps import Affine


def _fit(job: Job) -> Any:
    from sklearn.linear_model import BayesianRidge

    return BayesianRidge().fit(job.train.x.astype(float), job.train.y, job.train.weights)


def _spread(model: Any, job: Job) -> LinearSpread:
    variances, directions = np.linalg.eigh(model.sigma_)
    root = (directions * np.sqrt(variances.clip(0))).astype(np.float32)
    return LinearSpread(Affine(root, -model.X_offset_ @ root), float(1 / model.alpha_))


FAMILIES = [
    Family(
        name="bayesian_linear",
        title="Bayesian linear regression",
        tasks=REGRESSION,
        abilities=frozenset({"weights", "large"}),
        complexity="np²",
        view=replace(DENSE, numbers="flagged"),
        fit=_fit,
        export=export_linear,
        spread=_spread,
        starts=lambda _: [Start(110, {"prep.numbers": "flagged"})],
        space=lambda _: {"prep.numbers": one_of("flagged", "robust", "both")},
        seconds=lambda work: 0.01 + 4e-10 * work.rows * work.dense_width * (work.dense_width + 200),
        otherwise="it predicts as ridge does; ask for it by name to get a predictive spread",
    )
]
