"""Our own booster: the workhorse, and the one that gets the generated features."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from automl.core.arrays import Array
from automl.families.boosting import BOOSTER_ABILITIES, Patience, library_settings
from automl.families.distributions import between, log_between, one_of, whole
from automl.families.family import Family, Params, Space, Start, Workload
from automl.families.job import Job
from automl.families.stages import Stages
from automl.features.spec import TREES
from automl.learners.booster import Booster
from automl.runtime.binned import BinnedTrees


@dataclass
class _Stages(Stages):
    rounds: tuple[int, ...]
    trees: BinnedTrees

    def at(self, stage: int) -> BinnedTrees:
        return self.trees.first(self.rounds[stage])

    def scores(self, x: Array) -> Iterator[Array]:
        bins, total = self.trees.bins(x), self.trees.bias
        for start, stop in zip((0, *self.rounds), self.rounds, strict=False):
            yield (total := total + self.trees.partial(bins, start, stop))


def _fit(job: Job) -> Stages:
    booster, patience = Booster(loss=job.loss, seed=job.seed, **library_settings(job)), Patience(job)
    watched = None if job.valid is None else job.valid.x
    rounds = 0
    for scores in booster.train(job.train.x, job.targets, job.train.weights, watched):
        rounds += 1
        if patience.is_enough(rounds, partial(job.validation_loss, scores)):
            break
    return _Stages(patience.stages(rounds), booster.trees())


FAMILIES = [
    Family(
        name="quick_boosting",
        title="Quick boosting",
        abilities=BOOSTER_ABILITIES - {"monotone"},
        complexity="nB(p + k)",
        view=TREES,
        fit=_fit,
        export=lambda stages, _: stages,
        starts=lambda w: [Start(0)],
        space=lambda w: {},
        seconds=lambda work: 0,
        memory=lambda work: 30.0 * work.rows * (work.width + work.traits.n_outputs),
        offer=lambda _: "boosted trees are quick and strong on tables of any size",
    )
]
