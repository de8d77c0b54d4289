"""Support vector machines and kernel ridge. Past their size, both use Nyström's approximation."""

from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from automl.core.arrays import Array
from automl.data.traits import Traits
from automl.families.distributions import between, log_between, one_of, whole
from automl.families.family import Family, Params, Space, Start, Workload
from automl.families.job import Job
from automl.features.spec import DENSE
from automl.learners.kernels.metric import quietest_alpha, root_of, steepness
from automl.learners.kernels.ridge import kernel_ridge, with_landmarks
from automl.runtime.forms import Kernel, KernelMachine, KernelName
from automl.runtime.outputs import Pairwise
from automl.runtime.steps import Affine, Chain, Step

_SVM_ROWS, _RIDGE_ROWS, _LANDMARKS = 8500, 4500, 1500
_METRIC_ROWS, _NOISE_ROWS, _MOST_STRETCHED = 1500, 500, 500
_MARGIN_TO_LOG_ODDS = 2.5  # a usual Platt slope; calibration then fits the overall scale
_FOCUS: Space = {"prep.focus": one_of(0.0, 0.25, 0.5)}


def _kernel(name: KernelName, x: Array, params: Params) -> Kernel:
    """The setting "gamma" is relative to the features' total variance."""
    variance = max(float(x.var(axis=0).sum()), 1e-12)
    gamma = params["gamma"] / (variance**0.5 if name == "laplace" else variance)
    return Kernel(name, x, gamma, params.get("degree", 3), params.get("coef0", 0.0))


def _ridge(kernel: Kernel, job: Job, alpha: float) -> KernelMachine:
    x = kernel.support
    kernel = with_landmarks(kernel, _LANDMARKS, job.seed) if job.approximate else kernel
    return kernel_ridge(kernel, x, job.responses, job.train.weights, alpha)


def _fit_ridge(job: Job) -> Step:
    """The setting "ridge" multiplies the best on a sample; "stretch" is the metric's power."""
    params, name, x = job.params, job.params["kernel"], job.train.x
    rows = np.random.default_rng(job.seed).permutation(len(x))[:_METRIC_ROWS]
    responses, stretch = job.responses[rows], np.eye(x.shape[1])

    def kernel_on(count: int) -> Kernel:
        return _kernel(name, (x[rows[:count]] @ stretch).astype(np.float32), params)

    def best_alpha() -> float:
        return params["ridge"] * quietest_alpha(kernel_on(_NOISE_ROWS), responses[:_NOISE_ROWS])

    alpha = best_alpha()
    if not params["stretch"] or x.shape[1] > _MOST_STRETCHED:
        return _ridge(_kernel(name, x, params), job, alpha)
    for _ in range(2):
        steep = stretch @ steepness(kernel_on(_METRIC_ROWS), responses, alpha) @ stretch.T
        stretch = root_of(steep, params["stretch"])
    turn = Affine(stretch, np.zeros(x.shape[1]))
    kernel = _kernel(name, turn(x).astype(np.float32), params)
    return Chain((turn, _ridge(kernel, job, best_alpha())))


def _fit_svm(name: KernelName, job: Job) -> Any:
    from sklearn.svm import SVC, SVR

    kernel = _kernel(name, job.train.x, job.params)
    if job.approximate:  # the least-squares SVM, which is one linear solve
        return _ridge(kernel, job, alpha=0.5 / job.params["C"])
    settings = job.params | {"kernel": name, "gamma": kernel.gamma, "cache_size": 400}
    settings["max_iter"] = 50 * len(job.train.y) + 10_000
    svm = SVR(**settings) if job.is_regression else SVC(**settings)
    svm.random_state = job.seed  # SVR has no such argument, yet would draw from the global state
    return job.fitted(svm)


def _export_svm(svm: Any, job: Job) -> Step:
    if isinstance(svm, KernelMachine):
        return svm
    support = svm.support_vectors_.astype(np.float32)
    kernel = Kernel(svm.kernel, support, svm.gamma, svm.degree, svm.coef0)
    if job.task != "multiclass":
        return KernelMachine(kernel, Affine(svm.dual_coef_.T, svm.intercept_))
    # libsvm packs the coefficients of all pairs of classes into n_classes - 1 rows.
    owner = np.repeat(np.arange(job.n_classes), svm.n_support_)
    duels = [
        svm.dual_coef_[second - 1] * (owner == first) + svm.dual_coef_[first] * (owner == second)
        for first, second in combinations(range(job.n_classes), 2)
    ]
    weights = (_MARGIN_TO_LOG_ODDS * np.column_stack(duels)).astype(np.float32)
    head = Affine(weights, _MARGIN_TO_LOG_ODDS * svm.intercept_)
    return Chain((KernelMachine(kernel, head), Pairwise(job.n_classes)))


def _landmark_seconds(work: Workload) -> float:
    return 0.2 + work.rows * _LANDMARKS * (_LANDMARKS + 2 * work.dense_width + 200) * 2.5e-11


def _svm_seconds(work: Workload) -> float:
    if work.rows > _SVM_ROWS:
        return _landmark_seconds(work)
    return 0.02 + work.rows**2 * (work.dense_width + 30) * 7e-10


def _ridge_seconds(work: Workload) -> float:
    per_pair = 2e-8 + 5e-11 * work.dense_width * work.traits.n_outputs
    metric = min(work.rows, _METRIC_ROWS) ** 2 * per_pair
    if work.rows > _RIDGE_ROWS:
        return metric + _landmark_seconds(work)
    return metric + 0.04 + work.rows**2 * (work.rows + 12 * work.dense_width + 3000) * 5e-12


def _memory(work: Workload) -> float:
    return 40.0 * work.rows * work.dense_width + 24.0 * min(work.rows, _RIDGE_ROWS) ** 2


def _svm(name: KernelName, title: str, first: Params, own_space: Space, otherwise: str) -> Family:
    def space(work: Workload) -> Space:
        margin = {"epsilon": log_between(0.02, 0.5)} if work.traits.task == "regression" else {}
        return {"C": log_between(0.05, 100), **own_space, **margin, **_FOCUS}

    def starts(work: Workload) -> list[Start]:
        margin = {"epsilon": 0.1} if work.traits.task == "regression" else {}
        return [Start(50, first | margin | {"prep.focus": 0.25})]

    return Family(
        name=f"svm_{name}",
        title=f"Support vector machine ({title})",
        abilities=frozenset({"weights", "nonlinear"}),
        complexity="n²p to n³",
        view=DENSE,
        fit=partial(_fit_svm, name),
        export=_export_svm,
        starts=starts,
        space=space,
        seconds=_svm_seconds,
        memory=_memory,
        row_power=2,
        exact_rows=_SVM_ROWS,
        otherwise=otherwise,
    )


def _ridge_starts(work: Workload) -> list[Start]:
    plain = {"kernel": "laplace", "gamma": 0.3, "ridge": 1.0, "stretch": 0.0, "prep.focus": 0.25}
    smooth = plain | {"kernel": "rbf", "gamma": 0.5, "stretch": 0.5, "prep.focus": 0.1}
    if work.rows > _RIDGE_ROWS:
        return [Start(68, plain | {"stretch": 0.5}, "stretched")]
    return [
        Start(15, plain),
        Start(46, smooth, "smooth"),
        Start(64, plain | {"stretch": 0.5, "prep.numbers": "pieces"}, "pieces"),
    ]


def _offer_kernel_ridge(traits: Traits) -> str | None:
    if traits.n_rows < 25_000:
        return "on a table this small, a smooth kernel is quick and often the best single model"
    return None


_SECOND_CHOICE = "the RBF kernel is nearly always as good"
FAMILIES = [
    _svm(
        "rbf",
        "RBF",
        {"C": 2.0, "gamma": 1.0},
        {"gamma": log_between(0.02, 20)},
        "its cost grows with the square of the rows",
    ),
    _svm(
        "poly",
        "polynomial",
        {"C": 1.0, "gamma": 0.5, "degree": 3, "coef0": 1.0},
        {"gamma": log_between(0.05, 2), "degree": whole(2, 4)},
        _SECOND_CHOICE,
    ),
    _svm(
        "sigmoid",
        "sigmoid",
        {"C": 5.0, "gamma": 0.1, "coef0": -0.5},
        {"gamma": log_between(0.01, 1), "coef0": between(-1.5, 0)},
        _SECOND_CHOICE,
    ),
    Family(
        name="kernel_ridge",
        title="Kernel ridge",
        abilities=frozenset({"weights", "nonlinear"}),
        complexity="n³",
        view=DENSE,
        fit=_fit_ridge,
        starts=_ridge_starts,
        space=lambda _: {
            "kernel": one_of("laplace", "rbf"),
            "gamma": log_between(0.03, 5),
            "ridge": log_between(0.2, 5),
            "stretch": one_of(0.0, 0.25, 0.5, 1.0),
            "prep.numbers": one_of("robust", "pieces"),
            **_FOCUS,
        },
        row_power=2,
        seconds=_ridge_seconds,
        memory=_memory,
        exact_rows=_RIDGE_ROWS,
        offer=_offer_kernel_ridge,
        otherwise="with this many rows it could only be approximated",
    ),
]
