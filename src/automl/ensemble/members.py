"""From a blend's weights to the predictor: each member's fold models, or its refit on all rows."""

from dataclasses import dataclass, replace

import numpy as np

from automl.core.findings import Finding
from automl.ensemble.blend import Blend, Blender
from automl.runtime.details import Detail
from automl.runtime.predictor import FoldModel, Member, Predictor
from automl.runtime.view import View
from automl.search.executor import Failure
from automl.search.results import Results
from automl.search.unit import Fitted


@dataclass(frozen=True)
class Assembled:
    predictor: Predictor
    details: tuple[Detail, ...]
    findings: tuple[Finding, ...]


def assemble(
    blender: Blender,
    blend: Blend,
    results: Results,
    refits: dict[int, list[Fitted] | Failure],
    required_refits: bool,
) -> Assembled:
    """`refits` is by position among the blender's trials."""
    models: tuple[FoldModel, ...]
    members, details, findings, bias = [], [], [], blend.bias
    views: dict[object, View] = {}  # members that share one then encode new rows once
    is_capped, n_rows = np.isfinite(blender.prices.most_seconds), len(blender.judge.problem.y)
    most_rows = 0
    for position, weight in sorted(blend.weights.items(), key=lambda item: -item[1]):
        outcome = blender.trials[position]
        record = outcome.record
        if isinstance(fits := refits.get(position), list):
            view = views.setdefault((fits[0].spec, fits[0].n_rows), fits[0].view)
            models = tuple(replace(f.model(len(f.stages.rounds) - 1), view=view) for f in fits)
            details += [Detail(record.name, content) for content in fits[0].details]
            most_rows = max(most_rows, fits[0].n_rows)
        else:
            models = results.models[record.number]
            models = models[:1] if blender.mode == "readable" or is_capped else models
            most_rows = max(most_rows, outcome.most_rows or n_rows)
            if fits is not None and required_refits:
                text = f"{record.name} could not be trained again on all rows ({fits.reason}), "
                findings.append(Finding("no_refit", text + "so it is as validation left it."))
        members.append(Member(record.name, record.family, weight * outcome.scale, models))
        bias = bias + weight * (0 if outcome.shift is None else outcome.shift)

    if 0 < most_rows < n_rows:
        text = f"Time and memory allowed training on {most_rows:,} of the {n_rows:,} rows."
        findings.append(Finding("trained_on_sample", text))

    described = {detail.trial for detail in details}
    for family in dict.fromkeys(trial.record.family for trial in blender.trials):
        if (best := results.best(family)) and best.record.name not in described:
            details += [Detail(best.record.name, content) for content in best.details]
    problem = blender.judge.problem
    schema, target = problem.dataset.schema, problem.dataset.target
    predictor = Predictor(schema, target, problem.link, tuple(members), bias, blend.tilt)
    return Assembled(predictor, tuple(details), tuple(findings))
