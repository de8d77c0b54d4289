"""A stored model on new rows: its score against the estimate, and the columns that drifted."""

import math
import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.core.errors import DataError, OptionError, listing
from automl.core.findings import Finding
from automl.core.metrics import METRICS, Metric, Predictions, all_scores
from automl.data.cells import spell
from automl.data.dataset import Dataset
from automl.data.files import read_in_chunks
from automl.data.frames import column_named, find_column
from automl.data.roles import weights_in
from automl.data.table import UNSEEN, Table
from automl.ensemble.groups import outcomes_by_group
from automl.report.wording import number
from automl.runtime.decisions import Coverage, Protected
from automl.runtime.evaluation import Evaluation, Score
from automl.runtime.holdout import Holdout
from automl.runtime.model import Model
from automl.runtime.uncertainty import USUAL_COVERAGE, interval_coverage, set_coverage
from automl.training.drift import drifted_columns, odd_cells, unread_words
from automl.training.new_rows import NewRows, take_in

NOTABLE_DRIFT = 0.1  # the customary line for the population stability index
_LEAST_WEIGHT = 0.01  # drift in a column that matters less wakes nobody
_N_RESAMPLES = 200
_RESAMPLED_VALUES = 10_000


@dataclass(frozen=True)
class Limits:
    """What a scheduled job should stop for."""

    max_drift: float | None = None
    worst_score: float | None = None  # in the model's metric
    ignore_drift: Collection[str] = ()  # columns that are meant to move on, such as dates

    def __post_init__(self) -> None:
        for name, least in [("max_drift", 0), ("worst_score", -math.inf)]:
            value: Any = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and float(value) >= least):
                expected = "a number from 0, such as 0.25" if least == 0 else "a number"
                raise OptionError(f"{name} must be {expected}, not {value!r}.")


def own_metric(model: Model, scorer: Any) -> Metric | None:
    """The user's scorer as a metric, if they still have it and the estimate is in its terms."""
    predictor, rows = model.predictor, model.record.examples
    if model.record.estimate.metric in METRICS or not callable(scorer):
        return None
    if rows is None or rows.cells is None:
        return None
    from automl.search.scorers import metric_for  # which brings in scikit-learn

    dataset = Dataset(predictor.schema, predictor.target, Table(rows.cells), rows.truth)
    return metric_for(scorer, dataset)


def evaluate(
    model: Model,
    frame: pd.DataFrame,
    labels: pd.Series | None,
    limits: Limits | None = None,
    own: Metric | None = None,
) -> Evaluation:
    """Without labels, drift alone. A column gone blank is drift here, not a reason to refuse.

    `own` is the user's scorer, which a model does not hold.
    """
    seen = take_in(model, [frame], _roles(model), predict=labels is not None)
    return _evaluation(model, seen, labels, limits or Limits(), own)


def evaluate_file(
    model: Model,
    path: str | os.PathLike[str],
    target: str | None,
    limits: Limits,
    own: Metric | None = None,
) -> Evaluation:
    """The same for a file of any size. `target` names the labels, if training's name does not."""
    findings: list[Finding] = []

    def read() -> Iterator[pd.DataFrame]:
        for sheet in read_in_chunks(path, expected=model.predictor.schema.input_names):
            findings.extend(sheet.findings)
            yield sheet.frame

    first = next(frames := read())
    name = find_column(target, list(first), "target") if target else model.predictor.target.name
    is_labelled = column_named(first, name) is not None
    seen = take_in(model, chain([first], frames), [name, *_roles(model)], predict=is_labelled)
    result = _evaluation(model, seen, column_named(seen.beside, name), limits, own)
    if not is_labelled:
        text = f"There is no column {name!r} to score against, so this is drift alone."
        findings.append(Finding("no_labels", text))
    source = "" if path == "-" else Path(path).name
    return replace(result, source=source, findings=(*findings, *result.findings))


def _roles(model: Model) -> list[str]:
    """The columns that are not features, yet count in the scores."""
    weight = filter(None, [model.record.roles.get("sample_weight")])
    return [*weight, *(grouping.column.name for grouping in model.groupings)]


def _evaluation(
    model: Model, seen: NewRows, labels: pd.Series | None, limits: Limits, own: Metric | None
) -> Evaluation:
    schema, metric = model.predictor.schema, METRICS.get(model.record.estimate.metric, own)
    indices = model.profile.drift(seen.sample)
    drift = {schema.columns[at].name: float(indices[at]) for at in np.argsort(-indices)}
    least = NOTABLE_DRIFT if limits.max_drift is None else min(NOTABLE_DRIFT, limits.max_drift)
    result = Evaluation(
        n_rows=len(seen.beside),
        n_scored=0,
        scores={},
        drift=drift,
        drifted=drifted_columns(model, seen.sample, indices, least),
        findings=(*odd_cells(model, seen), *unread_words(model)),
    )
    if labels is not None:
        result = _scored(result, model, seen, labels, metric)
    return replace(result, breaches=tuple(_breaches(result, model, limits, metric)))


def _new_classes(model: Model, labels: pd.Series, truth: Array) -> Iterator[Finding]:
    if model.predictor.target.labels and (is_new := truth == UNSEEN).any():
        text = (
            f"{is_new.sum():,} of {len(truth):,} rows have a class that the model never saw and "
            f"cannot predict: {listing(dict.fromkeys(map(spell, labels[is_new])), most=3)}. The "
            "scores leave them out, and so flatter it."
        )
        yield Finding("new_classes", text, caution=True)


def _scored(
    result: Evaluation, model: Model, seen: NewRows, labels: pd.Series, metric: Metric | None
) -> Evaluation:
    predictor, target, frame = model.predictor, model.predictor.target, seen.beside
    if len(labels) != len(frame):
        raise DataError(f"There are {len(frame):,} rows but {len(labels):,} labels.")
    truth = target.encode(labels)
    weights = weights_in(frame, model.record.roles.get("sample_weight"))
    result = replace(result, findings=(*result.findings, *_new_classes(model, labels, truth)))
    rows = np.flatnonzero(target.is_scorable(truth) & (weights > 0))
    if not len(rows):
        if np.isnan(truth).all():  # the outcomes are not in yet
            text = f"No row has a usable value of {target.name!r}, so this is drift alone."
            return replace(result, findings=(*result.findings, Finding("no_labels", text)))
        raise DataError(f"No row has a value of {target.name!r} that can be scored.")
    truth = truth[rows].astype(int if target.labels else float)
    made = Holdout(truth, seen.values[rows], weights[rows] / weights[rows].mean(), rows)
    scores = all_scores(target.task, _predictions(model, made))

    protected = []
    for grouping in model.groupings:
        if (cells := column_named(frame, grouping.column.name)) is not None:
            groups = grouping(grouping.column.read(cells, {})[0][rows])
            outcomes = outcomes_by_group(grouping.names, groups, made, target.task, predictor.tilt)
            protected.append(Protected(grouping.column.name, outcomes))
    return replace(
        result,
        n_scored=len(rows),
        scores=scores,
        score=None if metric is None else _score(model, made, metric),
        coverage=_coverage(model, seen, made),
        protected=tuple(protected),
        holdout=made.thinned(),
    )


def _predictions(model: Model, made: Holdout) -> Predictions:
    n_columns = len(model.predictor.schema.columns)
    return Predictions(made.truth, made.values, made.weights, model.predictor.tilt, n_columns)


def _score(model: Model, made: Holdout, metric: Metric) -> Score | None:
    estimate, value = model.record.estimate, float(metric.score(_predictions(model, made)))
    if not math.isfinite(value):
        return None
    n_rows, gap = len(made.truth), value - estimate.value
    down, up = _luck(model, made, metric, n_rows)
    low, high = np.clip([value - down, value + up], *metric.bounds).tolist()
    # A few rows that lack the rare hard ones look steady. Training's rows show that they are not.
    usual_down, usual_up = _luck(model, model.record.holdout, metric, n_rows)
    if gap > 0:
        margin = np.hypot(max(down, usual_up), estimate.high - estimate.value)
    else:
        margin = np.hypot(max(up, usual_down), estimate.value - estimate.low)
    if abs(gap) <= margin:
        return Score(value, low, high, "as_expected")
    return Score(value, low, high, "worse" if metric.loss(gap) > 0 else "better")


def _luck(model: Model, made: Holdout, metric: Metric, n_rows: int) -> list[float]:
    """How far down and up the score of so many rows like these strays, 90% of the time."""
    random = np.random.default_rng(0)
    # Smaller resamples vary more, by the root of the ratio of their sizes.
    size = min(n_rows, max(1000, _RESAMPLED_VALUES // made.values[0].size))
    draws = (made.take(random.integers(len(made.truth), size=size)) for _ in range(_N_RESAMPLES))
    scores = pd.Series([metric.score(_predictions(model, each)) for each in draws])
    low, middle, high = scores.quantile([0.05, 0.5, 0.95]).fillna(0)
    least = 2 / n_rows if metric.bounds == (0, 1) else 0  # a few rows all right prove little
    return [max(least, math.sqrt(size / n_rows) * gap) for gap in (middle - low, high - middle)]


def _coverage(model: Model, seen: NewRows, made: Holdout) -> Coverage | None:
    if not model.can_cover(USUAL_COVERAGE):
        return None
    if model.predictor.target.labels:
        sets = model.sets(made.values, USUAL_COVERAGE)
        return set_coverage(USUAL_COVERAGE, made.truth, made.values, sets)
    return interval_coverage(USUAL_COVERAGE, made.truth, made.values, seen.ends[made.rows])


def _breaches(
    result: Evaluation, model: Model, limits: Limits, metric: Metric | None
) -> Iterator[str]:
    names = model.predictor.schema.input_names
    ignored = {find_column(name, names, "ignore_drift") for name in limits.ignore_drift}
    for each in result.drifted if limits.max_drift is not None else ():
        matters = each.weight >= _LEAST_WEIGHT and each.column not in ignored
        if matters and each.index > (limits.max_drift or 0):
            yield (
                f"{each.column!r} has drifted by {each.index:.2f}, past the limit of "
                f"{limits.max_drift:g}."
            )
    if limits.worst_score is None:
        return
    if metric is None:
        raise OptionError(
            "worst_score needs the scorer that the model was fitted with, which its file does not "
            "hold. In Python, give it again with set_params(metric=scorer)."
        )
    if result.score is None:
        raise DataError(
            f"worst_score needs rows on which the model's metric, {model.record.estimate.metric}, "
            f"can be measured. Check that {model.predictor.target.name!r} is there and varies."
        )
    if metric.loss(result.score.value) > metric.loss(limits.worst_score):
        yield (
            f"The model scores {number(result.score.value, 4)} on {metric.title}, worse than the "
            f"limit of {limits.worst_score:g}."
        )
