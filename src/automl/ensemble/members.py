"""From a blend's weights to the predictor: each member's fold models, or its refit on all rows."""

import time
from dataclasses import dataclass

import numpy as np

from automl.core.findings import Finding
from automl.ensemble.blend import Blend, Blender
from automl.runtime.details import Detail
from automl.runtime.predictor import FoldModel, Member, Predictor
from automl.search.clock import Clock
from automl.search.executor import Executor, Failure
from automl.search.recipe import Recipe
from automl.search.results import Results
from automl.search.trial import Outcome
from automl.search.unit import Fitted, Unit

_REFIT_MARGIN = 2.0  # over a fold's time: a refit has more rows, and no features in the cache


def refit_seconds(outcome: Outcome) -> float:
    return 0.1 + _REFIT_MARGIN * outcome.record.seconds / len(outcome.record.fold_scores)


def refit(
    recipes: dict[int, tuple[Recipe, Outcome]],
    blender: Blender,
    executor: Executor,
    clock: Clock,
    seed: int,
) -> dict[int, Fitted | Failure]:
    """Train these recipes on all rows. A refit that is cut well short counts as a failure."""
    rows, latest = np.arange(len(blender.judge.problem.y)), time.time() + clock.remaining
    units = [
        Unit(
            recipe,
            rows,
            seed=seed,
            fold_seed=seed,
            latest=latest + 0.3 * clock.leeway,
            rounds=outcome.record.rounds or None,
            inspect=blender.mode != "blend",
        )
        for recipe, outcome in recipes.values()
    ]
    fits = dict(zip(recipes, executor.run_all(units, clock), strict=True))
    for key, fit in fits.items():
        if isinstance(fit, Fitted) and fit.was_cut_short:
            wanted = recipes[key][1].record.rounds
            if not 0 < 0.8 * wanted <= fit.stages.rounds[-1]:
                fits[key] = Failure("timed_out", "no time was left")
    return fits


@dataclass(frozen=True)
class Assembled:
    predictor: Predictor
    details: tuple[Detail, ...]
    findings: tuple[Finding, ...]


def assemble(
    blender: Blender, blend: Blend, results: Results, refits: dict[int, Fitted | Failure]
) -> Assembled:
    """`refits` is by position among the blender's trials."""
    models: tuple[FoldModel, ...]
    members, details, findings, bias = [], [], [], blend.bias
    for position, weight in sorted(blend.weights.items(), key=lambda item: -item[1]):
        outcome = blender.trials[position]
        record = outcome.record
        if isinstance(fit := refits.get(position), Fitted):
            models = (fit.model(len(fit.stages.rounds) - 1),)
            details += [Detail(record.name, content) for content in fit.details]
        else:
            models = results.models[record.number][: 1 if blender.mode == "readable" else None]
            if fit is not None:
                text = f"{record.name} could not be trained again on all rows ({fit.reason}), "
                findings.append(Finding("no_refit", text + "so it is as validation left it."))
        members.append(Member(record.name, record.family, weight * outcome.scale, models))
        bias = bias + weight * (0 if outcome.shift is None else outcome.shift)

    described = {detail.trial for detail in details}
    for family in dict.fromkeys(trial.record.family for trial in blender.trials):
        if (best := results.best(family)) and best.record.name not in described:
            details += [Detail(best.record.name, content) for content in best.details]
    problem = blender.judge.problem
    schema, target = problem.dataset.schema, problem.dataset.target
    predictor = Predictor(schema, target, problem.link, tuple(members), bias, blend.tilt)
    return Assembled(predictor, tuple(details), tuple(findings))
