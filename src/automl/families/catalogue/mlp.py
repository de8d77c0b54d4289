"""The multilayer perceptron."""

import numpy as np

from automl.families.distributions import between, log_between, one_of, whole
from automl.families.epochs import train_to_checkpoints
from automl.families.family import Family, Params, Space, Start, Workload
from automl.families.job import Job
from automl.families.stages import Snapshots
from automl.features.branches import MOST_RAMPS
from automl.features.spec import DENSE
from automl.learners.networks.optimiser import MOST_TURNED
from automl.learners.networks.perceptron import Perceptron, batch_size

_PIECES = 7
_WIDTHS = (48, 64, 96, 128, 192, 256)


def _fit(job: Job) -> Snapshots:
    return train_to_checkpoints(Perceptron(loss=job.loss, seed=job.seed, **job.params), job)


def _n_ramps(work: Workload) -> int:
    return min(MOST_RAMPS, _PIECES * work.traits.n_numbers)


def _epoch_seconds(work: Workload, params: Params) -> float:
    width, depth, curves = params["width"], params["depth"], params["curves"]
    n_inputs = work.dense_width + curves + _n_ramps(work) * (params["prep.numbers"] == "both")
    n_weights = width * (n_inputs + width * (depth - 1) + work.traits.n_outputs)
    per_row = n_weights * 8e-11 + width * depth * 4e-9 + curves * 8e-9
    per_step = 1e-4 + n_weights * 1e-9
    if params["second_order"]:
        first = n_inputs * (n_inputs + width) * (n_inputs < MOST_TURNED)
        per_step += 1e-4 + 9e-11 * width * (first + 2 * width**2 * (depth - 1))
    return work.rows * (per_row + per_step / batch_size(work.rows))


def _timed(work: Workload, params: Params, most_epochs: int) -> Params:
    epochs = np.clip(work.seconds / _epoch_seconds(work, params), 3, most_epochs)
    return params | {"epochs": int(epochs)}


def _widest(work: Workload, params: Params, n_epochs: int) -> Params:
    """As wide as the rows can use, and the time allows for so many epochs."""
    usable = (params | {"width": width} for width in _WIDTHS if width <= 2 * work.rows**0.5)
    in_time = [each for each in usable if n_epochs * _epoch_seconds(work, each) < work.seconds]
    return in_time[-1] if in_time else params | {"width": _WIDTHS[0]}


def _starts(work: Workload) -> list[Start]:
    is_regression = work.traits.task == "regression"  # where noise costs precision
    curved = {
        "prep.numbers": "robust",
        "prep.focus": 0.25,
        "depth": 3,
        "activation": "silu",
        "curves": int(np.clip(5 * work.width, 32, 80)),
        "smoothness": 1.2,
        "second_order": True,
        "learning_rate": 0.012,
        "weight_decay": 0.08,
        "dropout": 0.0,
        "jitter": 0.0 if is_regression else 0.07,
    }
    smooth = curved | {"curves": 0, "prep.focus": 0.1, "jitter": 0.05 if is_regression else 0.18}
    ramped = curved | {
        "prep.numbers": "both",
        "prep.pieces": _PIECES,
        "prep.focus": 0.15,
        "width": 128,
        "depth": 2,
        "activation": "relu",
        "curves": 0,
        "second_order": False,
        "learning_rate": 6e-3,
        "weight_decay": 0.15,
        "dropout": 0.05 if is_regression else 0.15,
        "jitter": 0.0,
    }
    sharp = curved | {"activation": "relu", "smoothness": 0.8, "dropout": 0.1, "jitter": 0.0}
    most = 60 if work.rows > 3000 or is_regression else 30
    return [
        Start(10, _timed(work, _widest(work, curved, 25), most), "curves"),
        Start(22, _timed(work, _widest(work, smooth, 35), most), "smooth"),
        Start(42, _timed(work, ramped, 80), "ramps"),
        Start(62, _timed(work, _widest(work, sharp | {"prep.nearby": True}, 20), most), "sharp"),
    ]


def _space(work: Workload) -> Space:
    first = _starts(work)[0].params
    return {
        "prep.focus": one_of(0.0, 0.1, 0.25, 0.5),
        "width": one_of(*(width for width in _WIDTHS if width <= max(96, 1.5 * first["width"]))),
        "depth": whole(2, 4),
        "activation": one_of("relu", "silu"),
        "curves": one_of(0, first["curves"]),
        "smoothness": between(0.7, 2),
        "learning_rate": log_between(3e-3, 3e-2),
        "weight_decay": log_between(0.01, 0.5),
        "dropout": one_of(0.0, 0.1, 0.3),
        "jitter": one_of(0.0, 0.05, 0.15, 0.3),
        "epochs": whole(max(2, first["epochs"] // 3), 3 * first["epochs"] // 2, log=True),
    }


FAMILIES = [
    Family(
        name="mlp",
        title="Multilayer perceptron",
        abilities=frozenset({"weights", "nonlinear", "large", "probabilities", "clock", "paced"}),
        complexity="Bnp",
        view=DENSE,
        fit=_fit,
        starts=_starts,
        space=_space,
        seconds=lambda work: 3 * _epoch_seconds(work, _starts(work)[0].params | {"width": 48}),
        memory=lambda work: work.rows * (5.0 * (work.dense_width + _n_ramps(work)) + 200),
        offer=lambda _: (
            "a network fits smooth effects and interactions that trees only step around"
        ),
    )
]
