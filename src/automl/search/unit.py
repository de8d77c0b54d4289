"""The unit of work: one recipe, fitted to some rows and scored on others, on one thread."""

import math
import time
import zlib
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from automl.core.arrays import Array, Matrix
from automl.families.job import Job, Rows
from automl.families.stages import Snapshots, Stages
from automl.features.fold import Fold
from automl.features.spec import ViewSpec
from automl.features.views import Encoded, encode
from automl.learners.losses import row_losses
from automl.runtime.predictor import FoldModel
from automl.runtime.steps import Chain, Constant, Step
from automl.runtime.view import View
from automl.runtime.words import Corpus
from automl.search.problem import Problem
from automl.search.recipe import Recipe
from automl.search.targets import learnt_target

_CACHE_BYTES = 200e6


@dataclass(frozen=True)
class Unit:
    recipe: Recipe
    train: Array
    valid: Array | None = None  # None in a refit
    seed: int = 0  # of the model
    fold_seed: int = 0  # of the preprocessing, which recipes share
    seconds: float = math.inf  # after which a family that can stop does
    latest: float = math.inf  # the same by time.time(), whenever the unit starts
    rounds: int | None = None
    inspect: bool = False


@dataclass(frozen=True)
class Fitted:
    spec: ViewSpec
    n_rows: int  # that it trained on
    view: View
    stages: Stages
    way_back: tuple[Step, ...]
    spread: Step | None
    scores: Array  # stages by validation rows by outputs
    losses: Array  # by stage, summed over the validation rows
    details: tuple[Any, ...]
    seconds: float
    was_cut_short: bool

    def stage_for(self, rounds: float) -> int:
        return max(0, int(np.searchsorted(self.stages.rounds, rounds, side="right")) - 1)

    def model(self, stage: int) -> FoldModel:
        return FoldModel(self.view, Chain((self.stages.at(stage), *self.way_back)), self.spread)


@dataclass
class Cache:
    """What one worker keeps between units of the same problem."""

    problem: Problem
    folds: dict[tuple[int, int], Fold] = field(default_factory=dict)
    views: OrderedDict[object, tuple[Encoded, Matrix]] = field(default_factory=OrderedDict)

    def __post_init__(self) -> None:
        self.corpus = Corpus(self.problem.dataset.table.texts)

    def features(self, spec: ViewSpec, train: Array, unit: Unit) -> tuple[Encoded, Matrix]:
        """The view fitted to `train`, and the validation rows through it."""
        problem, fold_key = self.problem, (zlib.crc32(train.tobytes()), unit.fold_seed)
        key = (spec, fold_key, None if unit.valid is None else zlib.crc32(unit.valid.tobytes()))
        if key not in self.views:
            # Refits come last, and are the largest.
            room = 0 if unit.valid is None else _CACHE_BYTES
            while self.views and sum(_size(e.x) for e, _ in self.views.values()) > room:
                self.views.popitem(last=False)
            fold = Fold(
                problem.dataset, problem.link, self.corpus, train, unit.fold_seed, problem.monotone
            )
            encoded = encode(spec, self.folds.setdefault(fold_key, fold))
            valid = None
            if unit.valid is not None:
                valid = encoded.view(problem.dataset.table.values[unit.valid], self.corpus)
            self.views[key] = encoded, valid
        self.views.move_to_end(key)
        return self.views[key]


def _size(x: Matrix) -> int:
    return 2 * x.data.nbytes if sparse.issparse(x) else x.nbytes


def _time_to_train(seconds: float) -> float:
    """What is left of these, less what exporting and scoring the model may take."""
    return max(0.85 * seconds, seconds - 1)


def job_for(cache: Cache, unit: Unit) -> tuple[Job, Matrix]:
    """What the family is given, and the features of all the validation rows."""
    started = time.monotonic()
    problem, recipe, train = cache.problem, unit.recipe, unit.train
    if recipe.most_rows and recipe.most_rows < len(train):
        shuffled = np.random.default_rng(unit.fold_seed).permutation(train)
        train = np.sort(shuffled[: recipe.most_rows])
    encoded, valid_x = cache.features(recipe.view, train, unit)
    target = learnt_target(problem, recipe.target_form, train)

    def rows_of(x: Matrix, rows: Array) -> Rows:
        is_weighted = problem.loss_weights is not None and "weights" in recipe.family.abilities
        return Rows(x, target.y[rows], problem.weights_of(rows) if is_weighted else None)

    valid = None
    if unit.valid is not None:
        known = np.flatnonzero((target.y[unit.valid] >= 0) | (target.task == "regression"))
        valid = rows_of(valid_x[known], unit.valid[known]) if len(known) else None
    # Preparing the features may take up to half of the time allowed; scoring needs some afterwards.
    seconds = max(unit.seconds - (time.monotonic() - started), unit.seconds / 2)
    job = Job(
        task=target.task,
        n_classes=target.n_classes,
        loss=target.loss,
        train=rows_of(encoded.x, train),
        valid=valid,
        encoded=encoded,
        params=recipe.model_params,
        seed=unit.seed,
        way_back=Chain(target.way_back),
        deadline=time.monotonic() + min(seconds, _time_to_train(unit.latest - time.time())),
        rounds=unit.rounds,
        approximate=recipe.approximate,
        inspected=unit.inspect,
    )
    return job, valid_x


def _check_finite(scores: Array) -> None:
    if not np.isfinite(scores).all():
        raise FloatingPointError("training diverged")


def run_unit(cache: Cache, unit: Unit) -> Fitted:
    started, problem, family = time.monotonic(), cache.problem, unit.recipe.family
    job, valid_x = job_for(cache, unit)
    way_back, spread, details, was_cut_short = job.way_back.steps, None, (), False
    exported: Step | Stages
    if np.ptp(job.train.y) == 0:  # several libraries refuse a constant target
        exported = Constant(job.train.y[:1].astype(float))
    else:
        trained = family.fit(job)
        was_cut_short = "clock" in family.abilities and job.is_late()
        exported = family.export(trained, job)
        if family.spread and job.is_regression and not way_back:
            spread = family.spread(trained, job)
        if family.inspect and unit.inspect:
            details = tuple(family.inspect(trained, job))
    stages = exported if isinstance(exported, Stages) else Snapshots((0,), (exported,))

    scores: Array = np.empty(0)
    losses = np.empty(0)
    if unit.valid is None:
        _check_finite(job.way_back(stages.at(len(stages.rounds) - 1)(job.train.x[:64])))
    else:
        scores = np.stack([job.way_back(raw) for raw in stages.scores(valid_x)], dtype=np.float32)
        _check_finite(scores)
        y, weights = problem.y[unit.valid], problem.weights_of(unit.valid)
        losses = np.array([row_losses(problem.loss, stage, y) @ weights for stage in scores])
    return Fitted(
        spec=unit.recipe.view,
        n_rows=len(job.train.y),
        view=job.encoded.view,
        stages=stages,
        way_back=way_back,
        spread=spread,
        scores=scores,
        losses=losses,
        details=details,
        seconds=time.monotonic() - started,
        was_cut_short=was_cut_short,
    )
