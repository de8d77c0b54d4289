"""The convolutional network and the Transformer. Training needs PyTorch; predicting does not."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from automl.families.distributions import log_between, one_of, whole
from automl.families.epochs import train_to_checkpoints
from automl.families.family import Extra, Family, Space, Start, Workload
from automl.families.job import Job
from automl.families.stages import Snapshots
from automl.features.spec import DENSE
from automl.learners.networks.architectures import Architect
from automl.runtime.tokens import TokenNetwork

_MOST_TOKENS = 64
_TORCH_BYTES = 3e8


def _batch_size(n_rows: int) -> int:
    return int(np.clip(n_rows // 25, 32, 256))


def _fit(design: Callable[[Architect], TokenNetwork], job: Job) -> Snapshots:
    called = time.monotonic()
    from automl.learners.networks.deep import TorchTrainer

    # Loading PyTorch can take all of a short fit's time, which would leave one fold untrained.
    job = replace(job, deadline=job.deadline + time.monotonic() - called)
    params, random = dict(job.params), np.random.default_rng(job.seed)
    architect = Architect(
        columns=np.array([-1 if f.column is None else f.column for f in job.features]),
        means=job.train.x.mean(axis=0),
        n_outputs=job.n_outputs,
        width=params.pop("width"),
        depth=params.pop("depth"),
        random=random,
    )
    params.setdefault("batch_size", _batch_size(len(job.train.y)))
    untrained = design(architect)
    trainer = TorchTrainer(untrained=untrained, loss=job.smooth_loss, random=random, **params)
    return train_to_checkpoints(trainer, job)


def _n_tokens(work: Workload) -> int:
    return min(work.traits.n_columns, _MOST_TOKENS)


def _least_epochs(work: Workload) -> int:
    """A few trials of some hundreds of steps do better than many shorter ones."""
    return int(np.clip(400 * _batch_size(work.rows) / work.rows, 4, 16))


def _deep(
    name: str, title: str, design: Callable[[Architect], TokenNetwork], slowness: float, cost: str
) -> Family:
    def epoch_seconds(work: Workload) -> float:
        n_steps = work.rows / _batch_size(work.rows)
        return slowness * (1.5e-3 * n_steps + 2e-6 * work.rows * _n_tokens(work))

    def epochs(work: Workload) -> int:
        return int(np.clip(work.seconds / epoch_seconds(work), _least_epochs(work), 80))

    def starts(work: Workload) -> list[Start]:
        shape = {"width": 16, "depth": 2, "prep.numbers": "both"}
        pace = {"learning_rate": 8e-3, "weight_decay": 0.05, "epochs": epochs(work)}
        return [Start(130, shape | pace)]

    def space(work: Workload) -> Space:
        return {
            "prep.numbers": one_of("robust", "both"),
            "width": one_of(8, 16, 32),
            "depth": whole(1, 3),
            "learning_rate": log_between(1e-3, 2e-2),
            "weight_decay": log_between(3e-3, 1),
            "epochs": whole(epochs(work) // 2, 2 * epochs(work), log=True),
        }

    return Family(
        name=name,
        title=title,
        abilities=frozenset({"weights", "nonlinear", "probabilities", "clock", "paced"}),
        complexity=cost,
        view=replace(DENSE, most_columns=_MOST_TOKENS),
        fit=partial(_fit, design),
        starts=starts,
        space=space,
        seconds=lambda work: _least_epochs(work) * epoch_seconds(work),
        memory=lambda work: _TORCH_BYTES + 40.0 * work.rows * (work.width + 12 * _n_tokens(work)),
        otherwise="on a table, the multilayer perceptron does about as well in far less time",
        extra=Extra(module="torch", name="deep"),
    )


FAMILIES = [
    _deep("cnn", "Convolutional network", Architect.convolutional, 1.0, "Bnp"),
    _deep("transformer", "Transformer", Architect.transformer, 2.0, "Bnp²"),
]
