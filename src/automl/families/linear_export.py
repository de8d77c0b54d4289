"""scikit-learn's linear models as the runtime's affine form."""

from typing import Any

import numpy as np

from automl.families.job import Job
from automl.runtime.steps import Affine


def export_linear(model: Any, job: Job) -> Affine:
    weights = np.atleast_2d(model.coef_).T.astype(np.float64)
    return Affine(weights, np.broadcast_to(model.intercept_, job.n_outputs).astype(np.float64))
