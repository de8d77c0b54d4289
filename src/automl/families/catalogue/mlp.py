"""The multilayer perceptron."""

import numpy as np

from automl.families.distributions import between, log_between, one_of, whole
from automl.families.epochs import train_to_checkpoints
from automl.families.family import Family, Space, Start, Workload
from automl.families.job import Job
from automl.families.stages import Snapshots
from automl.features.spec import DENSE
from automl.features.views import MOST_RAMPS
from automl.learners.network import Perceptron

_PIECES = 7


def _fit(job: Job) -> Snapshots:
    return train_to_checkpoints(Perceptron(loss=job.loss, seed=job.seed, **job.params), job)


def _epoch_seconds(work: Workload, n_inputs: int, width: int, depth: int) -> float:
    n_weights = width * (n_inputs + width * (depth - 1) + work.traits.n_outputs)
    n_steps = min(50, work.rows / 32 + 1)
    return work.rows * (n_weights * 9e-11 + width * depth * 3e-9) + n_steps * (
        6e-5 + n_weights * 1e-9
    )


def _epochs(work: Workload, n_inputs: int, width: int, depth: int) -> int:
    return int(np.clip(work.seconds / _epoch_seconds(work, n_inputs, width, depth), 4, 120))


def _n_ramps(work: Workload) -> int:
    return min(MOST_RAMPS, _PIECES * work.traits.n_numbers)


def _starts(work: Workload) -> list[Start]:
    is_regression = work.traits.task == "regression"  # where dropout's noise costs precision
    ramped = {
        "prep.numbers": "both",
        "prep.pieces": _PIECES,
        "prep.focus": 0.15,
        "width": 128,
        "depth": 2,
        "activation": "relu",
        "learning_rate": 6e-3,
        "weight_decay": 0.15,
        "dropout": 0.04 if is_regression else 0.1,
        "epochs": _epochs(work, work.dense_width + _n_ramps(work), 128, 2),
    }
    plain = {
        "prep.numbers": "robust",
        "prep.focus": 0.0,
        "depth": 3,
        "activation": "silu",
        "learning_rate": 8e-3,
        "weight_decay": 0.02 if is_regression else 0.1,
        "dropout": 0.0 if is_regression else 0.05,
        "epochs": _epochs(work, work.dense_width, 128, 3),
    }
    return [Start(10, ramped), Start(25, plain)]


def _space(work: Workload) -> Space:
    epochs = _epochs(work, work.dense_width, 128, 2)
    return {
        "prep.numbers": one_of("robust", "both"),
        "prep.focus": one_of(0.0, 0.15, 0.4),
        "prep.pieces": one_of(3, _PIECES, 20),
        "width": one_of(64, 128, 256),
        "depth": whole(1, 4),
        "activation": one_of("relu", "silu"),
        "learning_rate": log_between(1e-3, 2e-2),
        "weight_decay": log_between(3e-3, 1),
        "dropout": between(0, 0.4),
        "epochs": whole(max(2, epochs // 5), epochs, log=True),
    }


FAMILIES = [
    Family(
        name="mlp",
        title="Multilayer perceptron",
        abilities=frozenset({"weights", "nonlinear", "large", "probabilities", "clock", "paced"}),
        complexity="Bnp",
        view=DENSE,
        fit=_fit,
        export=lambda snapshots, _: snapshots,
        starts=_starts,
        space=_space,
        seconds=lambda work: 4 * _epoch_seconds(work, work.dense_width, 128, 2),
        memory=lambda work: 40.0 * work.rows * (work.dense_width + _n_ramps(work)),
        offer=lambda _: (
            "a network fits smooth effects and interactions that trees only step around"
        ),
    )
]
