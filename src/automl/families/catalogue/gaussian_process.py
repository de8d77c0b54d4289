"""Gaussian processes. Past their size, the mean comes from Nyström's approximation."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from automl.data.traits import Traits
from automl.families.distributions import log_between, one_of
from automl.families.family import Family, Space, Start, Workload
from automl.families.job import Job
from automl.features.spec import DENSE
from automl.learners.kernels.ridge import kernel_ridge, with_landmarks
from automl.runtime.forms import Kernel, KernelMachine
from automl.runtime.spreads import KernelSpread
from automl.runtime.steps import Affine

_EXACT_ROWS, _LANDMARKS, _EVIDENCE_ROWS = 2000, 1000, 400
# Their ratio keeps the runtime's float32 similarities well clear of a singular matrix.
_MOST_SIGNAL, _LEAST_NOISE = 30.0, 1e-3
_LABEL_NOISE = 4.0  # the logistic likelihood as Gaussian noise on the log-odds, at even odds


@dataclass(frozen=True)
class _Posterior:
    model: Any  # scikit-learn's, or past the exact size a KernelMachine
    kernel: Kernel
    signal_variance: float
    noise_variance: float


def _covariance(job: Job) -> tuple[Any, float]:
    """The prior and the noise's variance. A regression takes a sample's likeliest."""
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    x, y, params = job.train.x, job.train.y, job.params
    length = params.get("length", 1.0) * max(float(x.var(axis=0).sum()), 1e-6) ** 0.5
    lengths = (length, (length / 30, length * 100))
    shape = kernels.RBF(*lengths) if params["kernel"] == "rbf" else kernels.Matern(*lengths, nu=0.5)
    prior = kernels.ConstantKernel(params.get("signal", 1.0), (0.01, _MOST_SIGNAL)) * shape
    if not job.is_regression:
        return prior, _LABEL_NOISE
    rows = np.random.default_rng(job.seed).permutation(len(y))[:_EVIDENCE_ROWS]
    noisy = prior + kernels.WhiteKernel(0.3, (_LEAST_NOISE, 3))
    likeliest = GaussianProcessRegressor(noisy).fit(x[rows].astype(float), y[rows]).kernel_
    return likeliest.k1, float(likeliest.k2.noise_level)


def _fit(job: Job) -> _Posterior:
    from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor

    x, name, (prior, noise) = job.train.x, job.params["kernel"], _covariance(job)
    signal, length = float(prior.k1.constant_value), float(prior.k2.length_scale)
    kernel = Kernel(name, x, 0.5 / length**2 if name == "rbf" else 1 / length)
    if job.approximate:
        kernel = with_landmarks(kernel, _LANDMARKS, job.seed)
        model = kernel_ridge(kernel, x, job.responses, None, noise / signal)
    elif job.is_regression:
        model = GaussianProcessRegressor(prior, alpha=noise, optimizer=None)
    else:
        model = GaussianProcessClassifier(prior, optimizer=None)
    if not isinstance(model, KernelMachine):
        model = model.fit(x.astype(float), job.train.y)
    return _Posterior(model, kernel, signal, noise)


def _export(posterior: _Posterior, job: Job) -> KernelMachine:
    """The posterior mean: of the target, or of each class's log-odds against the rest."""
    model = posterior.model
    if isinstance(model, KernelMachine):
        return model
    if job.is_regression:
        duals = [model.alpha_]
    else:
        binaries = getattr(model.base_estimator_, "estimators_", [model.base_estimator_])
        duals = [binary.y_train_ - binary.pi_ for binary in binaries]
    weights = posterior.signal_variance * np.column_stack(duals)
    return KernelMachine(posterior.kernel, Affine(weights, np.zeros(job.n_outputs)))


def _spread(posterior: _Posterior, job: Job) -> KernelSpread | None:
    """Past the exact size this counts only the landmarks as seen, so it errs on the wide side."""
    if not job.is_regression:
        return None
    return KernelSpread(posterior.kernel, posterior.signal_variance, posterior.noise_variance)


def _starts(work: Workload) -> list[Start]:
    prior = {} if work.traits.task == "regression" else {"length": 1.0, "signal": 10.0}
    return [Start(100, {"kernel": "rbf", "prep.focus": 0.25} | prior)]


def _space(work: Workload) -> Space:
    space = {"kernel": one_of("rbf", "laplace"), "prep.focus": one_of(0.0, 0.25, 0.5)}
    if work.traits.task == "regression":
        return space
    return {**space, "length": log_between(0.2, 10), "signal": log_between(0.5, 300)}


def _seconds(work: Workload) -> float:
    rows, width, is_regression = work.rows, work.dense_width, work.traits.task == "regression"
    evidence = 2e-8 * min(rows, _EVIDENCE_ROWS) ** 2 * (width + 100) if is_regression else 0
    if rows > _EXACT_ROWS:
        return 0.1 + evidence + 2.5e-11 * rows * _LANDMARKS * (_LANDMARKS + 2 * width + 200)
    n_solves = 1 if is_regression else 8 * work.traits.n_outputs
    return 0.02 + evidence + 1e-11 * n_solves * rows**2 * (rows + 2000)


def _memory(work: Workload) -> float:
    squares = min(work.rows, _EXACT_ROWS) ** 2
    n_kept = work.traits.n_outputs if work.rows <= _EXACT_ROWS else 0
    return 40.0 * work.rows * work.dense_width + 8.0 * squares * (4 + n_kept)


def _offer(traits: Traits) -> str | None:
    if traits.n_rows <= _EXACT_ROWS:
        return "the table is small enough for an exact Gaussian process"
    return None


FAMILIES = [
    Family(
        name="gaussian_process",
        title="Gaussian process",
        abilities=frozenset({"nonlinear"}),
        complexity="n³",
        view=DENSE,
        fit=_fit,
        export=_export,
        spread=_spread,
        starts=_starts,
        space=_space,
        seconds=_seconds,
        memory=_memory,
        row_power=3,
        exact_rows=_EXACT_ROWS,
        offer=_offer,
        otherwise=f"its cost grows with the cube of the rows, and there are over {_EXACT_ROWS:,}",
    )
]
