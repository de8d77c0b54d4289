"""Runs every first setting on a table, and stores what a replay needs."""

import pickle
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

import cloudpickle
import numpy as np
from race.tables import Table

from automl.core.arrays import Array
from automl.core.options import Options
from automl.data.files import read_table
from automl.data.splits import validation_for
from automl.data.traits import Traits, traits_of
from automl.runtime.predictor import FoldModel
from automl.runtime.words import Corpus
from automl.search.clock import Clock
from automl.search.judge import Judge
from automl.search.menu import menu_for, portfolio
from automl.search.problem import Problem
from automl.search.proposer import sized_trial
from automl.search.sizing import Sizing
from automl.search.trial import Folds, Trial
from automl.search.unit import Cache, Unit, run_unit
from automl.training.plan import Plan, make_plan
from automl.training.source import inputs_from

N_WORKERS = 2


@dataclass(frozen=True)
class Result:
    """Scores are on the link scale."""

    params: dict
    seconds: float  # of one core, for all folds
    refit_seconds: float
    out_of_fold: Array
    averaged: Array  # on the test rows, by the fold models
    refitted: Array  # on the test rows, by one model of all the training rows


@dataclass
class Book:
    """All that the laboratory knows of one table."""

    name: str
    traits: Traits
    judge: Judge  # of the validated rows
    examiner: Judge  # of the test rows
    results: dict[str, Result]


def books_in(work: Path) -> list[Book]:
    return [pickle.loads(path.read_bytes()) for path in sorted(work.glob("*.book"))]


def planned(table: Table) -> tuple[Plan, Judge]:
    """The plan for the training rows, and a judge of the test rows."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("train.csv", "test.csv")]
        for file, rows in zip(files, table.split(), strict=True):
            rows.to_csv(file, index=False)
        plan = make_plan(inputs_from(files[0], table.target, table.task), Options())
        frame = read_table(files[1]).frame
    problem, dataset = plan.problem, plan.problem.dataset
    truth = dataset.target.encode(frame[table.target]).astype(dataset.y.dtype)
    test = replace(dataset, table=dataset.schema.parse(frame).table, y=truth, groups=None)
    return plan, Judge(
        Problem(test, problem.link, problem.loss), plan.metric, np.arange(len(truth))
    )


def record(table: Table, seconds: float, work: Path) -> None:
    """As a fit of so many seconds would size them. Results with unchanged settings are kept."""
    (plan, examiner), path = planned(table), work / f"{table.name}.book"
    problem, dataset, test = plan.problem, plan.problem.dataset, examiner.problem.dataset.table
    traits, rows = traits_of(dataset), np.arange(len(dataset.y))
    sizing = Sizing.of(traits, Clock(seconds), N_WORKERS, len(plan.selection.candidates))
    splits = validation_for(dataset, "auto", sizing.n_affordable, seed=0).splits
    folds = Folds(splits, Judge(problem, plan.metric, rows), calibrate=True)
    book = Book(table.name, traits, folds.judge, examiner, {})
    earlier = pickle.loads(path.read_bytes()).results if path.exists() else {}

    cache, corpus = Cache(problem), Corpus(test.texts)

    def on_test(model: FoldModel) -> Array:
        return model.form(model.view(test.values, corpus))

    def run(trial: Trial) -> Result:
        started = time.process_time()
        for fold, split in enumerate(splits):
            # This may share its core, so only a far overrun is stopped.
            unit = Unit(trial.recipe, *split, fold, fold, 2 * trial.unit_seconds)
            trial.fits[fold] = run_unit(cache, unit)
        outcome, models = folds.conclude(trial, 0)
        validated = time.process_time()
        fit = run_unit(cache, Unit(trial.recipe, rows, rounds=outcome.record.rounds or None))
        spent = validated - started, time.process_time() - validated
        averaged = np.mean([on_test(model) for model in models], axis=0)
        tests = averaged, on_test(fit.model(len(fit.stages.rounds) - 1))
        calibrated = [(outcome.scale * scores + outcome.shift).astype("f4") for scores in tests]
        return Result(trial.recipe.params, *spent, outcome.scores, *calibrated)

    menu = menu_for(
        plan.selection, Options(), problem, sizing.workload(len(splits), len(splits[0][0]))
    )
    for entry, start in portfolio(menu):
        key, params = entry.key_of(start), entry.defaults | start.params
        trial = sized_trial(entry, params, "portfolio", 0, 1.6 * entry.work.seconds)
        if key in earlier and earlier[key].params == params:
            book.results[key] = earlier[key]
        elif not trial.recipe.most_rows:
            book.results[key] = run(trial)
    path.write_bytes(cloudpickle.dumps(book))
