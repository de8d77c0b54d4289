"""A linear model, fitted in this process, so that there is a model even if no trial finishes."""

import warnings
from dataclasses import replace

from automl.families.catalogue import all_families
from automl.runtime.predictor import FoldModel
from automl.search.clock import Clock
from automl.search.recipe import Recipe
from automl.search.trial import Folds, Outcome, Trial
from automl.search.unit import Cache, Unit, run_unit

_MOST_CELLS = 200_000  # over all folds


def safety_net(
    folds: Folds, clock: Clock, seed: int, *, readable: bool
) -> tuple[Outcome, tuple[FoldModel, ...]]:
    problem = folds.judge.problem
    name, params = "logistic", {"C": 0.3, "l1_ratio": 0.0, "max_iter": 30}
    if problem.link.task == "regression":
        name, params = "ridge", {"alpha": 3.0}
    family = all_families()[name]
    if not readable:
        family = replace(
            family, view=replace(family.view, numbers="robust", categories="mixed", text="score")
        )
    values = problem.dataset.table.values
    if problem.monotone:  # it cannot honour a constraint, but it can ignore the column
        values = values.copy()
        values[:, list(problem.monotone)] = 0
        dataset = replace(problem.dataset, table=replace(problem.dataset.table, values=values))
        problem = replace(problem, dataset=dataset)
    most_rows = max(300, _MOST_CELLS // len(folds.splits) // (values.shape[1] + 10))
    recipe = Recipe(family, params, most_rows)
    trial = Trial(-1, recipe, "safety_net", 0, note="a stand-in, since no candidate finished")
    cache = Cache(problem)
    with warnings.catch_warnings(action="ignore"):
        for fold, (train, valid) in enumerate(folds.splits):
            trial.fits[fold] = run_unit(cache, Unit(recipe, train, valid, seed, seed))
    return folds.conclude(trial, clock.elapsed)
