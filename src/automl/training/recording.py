"""What a fit keeps for the report, beside the predictor."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from automl.core.findings import Finding
from automl.core.metrics import all_scores
from automl.core.options import DEFAULTS, Options
from automl.data.dataset import Dataset
from automl.data.table import Table, text_code
from automl.runtime.details import Detail
from automl.runtime.record import Holdout, Record
from automl.training.finishing import Finished
from automl.training.plan import Plan
from automl.training.searching import Searched
from automl.training.setting import Setting

_SAMPLE_ROWS = 200
_HOLDOUT_CELLS = 100_000


def sample_of(dataset: Dataset, seed: int) -> Table:
    rows = np.random.default_rng(seed).permutation(len(dataset.y))[:_SAMPLE_ROWS]
    values = dataset.table.values[rows]
    codes = set(values[:, [column.kind == "text" for column in dataset.schema.columns]].flat)
    return Table(values, tuple(text for text in dataset.table.texts if text_code(text) in codes))


def _as_plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _as_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return tuple(_as_plain(item) for item in value)
    if isinstance(value, bool | int | float | str | np.number | None):
        return value
    return str(getattr(value, "name", type(value).__name__))


def record_of(
    options: Options,
    plan: Plan,
    setting: Setting,
    searched: Searched,
    finished: Finished,
    findings: tuple[Finding, ...],
    extras: Sequence[object],
) -> Record:
    blender, blend, assessment = finished.blender, finished.blend, finished.assessment
    changed = {
        name: _as_plain(getattr(options, name))
        for name in DEFAULTS
        if name not in ("journal", "resume")
    }
    changed = {name: value for name, value in changed.items() if value != DEFAULTS[name]}
    if options.random_state is None:
        changed["random_state"] = setting.seed

    total = sum(blend.weights.values())
    shares = {
        blender.trials[i].record.number: weight / total for i, weight in blend.weights.items()
    }
    records = [outcome.record for outcome in searched.results.outcomes]
    winner = min(blender.trials, key=searched.results.loss)
    if blender.mode != "blend":
        winner = blender.trials[next(iter(blend.weights))]

    dataset = plan.problem.dataset
    made = blender.judge.predictions(assessment.scores, blend.tilt)
    kept = slice(None, None, 1 + made.values.size // _HOLDOUT_CELLS)
    return Record(
        options=changed,
        roles=plan.roles,
        n_rows=len(dataset.y),
        findings=findings,
        selection=plan.selection,
        validation=setting.description,
        trials=tuple(replace(record, weight=shares.get(record.number, 0.0)) for record in records),
        winner=winner.record.name,
        estimate=assessment.estimate,
        scores=all_scores(dataset.target.task, made),
        holdout=Holdout(made.truth[kept], made.values[kept], made.weights[kept]),
        seconds=setting.prober.clock.elapsed,
        stopped_because=searched.stopped_because,
        details=finished.assembled.details + tuple(Detail("", extra) for extra in extras),
    )
