"""What a fit keeps for the report, beside the predictor."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from automl.core.arrays import Array
from automl.core.findings import Finding
from automl.core.metrics import Predictions, all_scores
from automl.core.options import DEFAULTS, Options
from automl.data.dataset import Dataset
from automl.runtime.details import Detail
from automl.runtime.holdout import Holdout
from automl.runtime.record import Record
from automl.search.studies import space_of
from automl.training.deciding import Decided
from automl.training.finishing import Finished
from automl.training.plan import Plan
from automl.training.searching import Searched
from automl.training.setting import Setting

_LEAST_EXAMPLES, _MOST_EXAMPLES = 200, 5_000
_EXAMPLE_CELLS = 150_000


def _as_plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _as_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return tuple(_as_plain(item) for item in value)
    if isinstance(value, bool | int | float | str | np.number | None):
        return value
    return str(getattr(value, "name", type(value).__name__))


def changed_options(options: Options) -> dict[str, Any]:
    given = {n: _as_plain(getattr(options, n)) for n in DEFAULTS if n not in ("journal", "resume")}
    return {name: value for name, value in given.items() if value != DEFAULTS[name]}


def _examples(dataset: Dataset, rows: Array, made: Holdout, seed: int) -> Holdout:
    columns = dataset.schema.columns
    count = np.clip(_EXAMPLE_CELLS // len(columns), _LEAST_EXAMPLES, _MOST_EXAMPLES)
    kept = np.sort(np.random.default_rng(seed).choice(len(rows), min(count, len(rows)), False))
    cells = dataset.table.values[rows[kept]]
    cells[:, [column.kind == "text" for column in columns]] = np.nan
    return replace(made.take(kept), cells=cells)


def record_of(
    options: Options,
    plan: Plan,
    setting: Setting,
    searched: Searched,
    finished: Finished,
    decided: Decided,
    findings: tuple[Finding, ...],
    extras: Sequence[object],
) -> Record:
    blender, blend, assessment = finished.blender, finished.blend, finished.assessment
    changed = changed_options(options)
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

    dataset, made = plan.problem.dataset, decided.out_of_fold
    n_columns = len(dataset.schema.columns)
    predictions = Predictions(made.truth, made.values, made.weights, decided.tilt, n_columns)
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
        scores=all_scores(dataset.target.task, predictions),
        holdout=made.thinned(),
        seconds=setting.clock.elapsed,
        stopped_because=searched.stopped_because,
        details=finished.assembled.details + tuple(Detail("", extra) for extra in extras),
        examples=_examples(dataset, blender.judge.rows, made, setting.seed),
        coverage=decided.coverage,
        threshold=decided.threshold,
        protected=decided.protected,
        spaces={name: space_of(entry) for name, entry in searched.chooser.menu.items()},
        began_at=time.time() - setting.clock.elapsed,
    )
