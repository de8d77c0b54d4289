"""A stream, as far as it has come, as an ordinary model."""

import time
from dataclasses import replace

import numpy as np

from automl.core.arrays import Array
from automl.core.errors import DataError
from automl.core.metrics import METRICS, Predictions, all_scores
from automl.data.table import Table
from automl.learners.ftrl.features import LIMIT
from automl.learners.ftrl.learner import SETTINGS
from automl.runtime.details import Detail
from automl.runtime.encoders import Scale
from automl.runtime.hashing import SlotWeights
from automl.runtime.model import Model
from automl.runtime.outputs import Centre
from automl.runtime.predictor import FoldModel, Link, Member, Predictor
from automl.runtime.profile import Profile, profile_of
from automl.runtime.record import Choice, Record, Selection, TrialRecord
from automl.runtime.running_loss import RunningLoss
from automl.runtime.steps import Affine, Chain, Step
from automl.runtime.view import Block, View
from automl.training.streaming.assessment import estimate_of, findings_of, uncertainty_of
from automl.training.streaming.samples import N_SAMPLED
from automl.training.streaming.stream import Stream

_FAMILY = "ftrl"
_SELECTION = Selection((), (Choice(_FAMILY, "requested", "it learns a stream in one pass"),))


def model_of(stream: Stream, stopped_because: str) -> Model:
    if not stream.n_rows:
        raise DataError("No row has both a target and a weight above 0.")
    predictor, kept = _predictor(stream), stream.reservoir.table
    uncertainty, coverage = uncertainty_of(stream, predictor.link)
    record = replace(_record(stream, stopped_because), coverage=coverage)
    sample = Table(kept.values[:N_SAMPLED], kept.texts)
    return Model(predictor, record, _profile(stream), sample, uncertainty)


def standing(stream: Stream) -> str:
    """The running loss, in words."""
    losses = stream.ftrl.losses
    loss = _in_metric(stream, losses[1] / (losses[0] or np.nan))
    return f"running {METRICS[_metric(stream)].title} {loss:.5g} after {stream.n_rows:,} rows"


def _metric(stream: Stream) -> str:
    return "log_loss" if stream.target.labels else "rmse"


def _in_metric(stream: Stream, mean_losses: Array) -> Array:
    return mean_losses if stream.target.labels else np.sqrt(mean_losses) * stream.units[0]


def _name(setting: int) -> str:
    return f"{_FAMILY}_{setting}"


def _predictor(stream: Stream) -> Predictor:
    """Each block of the view gives its own part of the scores, and the form adds them up."""
    ftrl, layout, target = stream.ftrl, stream.encoder.layout, stream.target
    weights, n_numbers = SlotWeights(ftrl.weights(), ftrl.shifts), len(layout.numbers)
    own = weights.table.take(np.arange(1 + 2 * n_numbers)[:, None] + weights.shifts, mode="wrap")
    bias, n_scores = own[0].astype(float), len(weights.shifts)

    limits, everyone = np.full(n_numbers, LIMIT), np.arange(n_numbers)
    scale = Scale(
        everyone[:0],
        np.empty(0),
        *stream.encoder.scaling(),
        lowest=-limits,
        highest=limits,
        fill=np.zeros(n_numbers, np.float32),
        flagged=everyone,
    )
    n_groups = len(layout.cells.groups) - int(ftrl.settings[ftrl.leader, 4])
    cells = replace(layout.cells, groups=layout.cells.groups[:n_groups])
    blocks = [
        Block(layout.numbers, Chain((scale, Affine(own[1:].astype(float), np.zeros(n_scores))))),
        Block(layout.hashed, Chain((cells, weights))),
        *(
            Block(np.array([column]), Chain((words, weights)), reads_words=True)
            for column, words in zip(layout.texts, layout.words, strict=True)
        ),
    ]
    view = View(tuple(block for block in blocks if len(block.columns)))
    form: Step = Affine(np.tile(np.eye(n_scores), (len(view.blocks), 1)), np.zeros(n_scores))

    prior, spread = ftrl.prior()
    link = Link(target.task)
    if target.task == "regression":
        mean, spread = float(prior[0]) * stream.units[0], (spread or 1) * stream.units[0]
        link = Link(target.task, mean, spread, non_negative=ftrl.is_non_negative)
        target = replace(target, centre=mean, scale=spread, non_negative=link.non_negative)
    else:
        bias += prior
    if target.task == "multiclass":
        form, bias = Chain((form, Centre())), bias - bias.mean()
    member = Member(_name(ftrl.leader), _FAMILY, 1.0, (FoldModel(view, form),))
    return Predictor(stream.schema, target, link, (member,), bias)


def _profile(stream: Stream) -> Profile:
    """The shares come from the sample, but what is strange depends on all the rows."""
    schema, extremes = stream.schema, stream.reservoir.extremes
    sampled = profile_of(stream.reservoir.table.values, schema)
    fences = profile_of(extremes, schema).fences
    assert sampled.fences is not None and fences is not None
    fences = np.where(sampled.by_level, sampled.fences, fences)
    fences[0, sampled.by_level & (extremes[0] < 0)] = -np.inf  # unlisted levels have come before
    return replace(sampled, fences=fences)


def _running_loss(stream: Stream) -> RunningLoss:
    curve = stream.curve[stream.curve[:, 0] < stream.n_rows]
    rows, weight, *totals = np.vstack([curve, [stream.n_rows, *stream.ftrl.losses]]).T
    served, baseline, *settings = _in_metric(stream, np.array(totals) / weight)
    with np.errstate(invalid="ignore"):  # rows can weigh too little to add anything
        recent = _in_metric(stream, np.diff(totals[0], prepend=0) / np.diff(weight, prepend=0))
    named = {_name(number): losses for number, losses in enumerate(settings)}
    return RunningLoss(_metric(stream), rows.astype(int), served, recent, baseline, named)


def _record(stream: Stream, stopped_because: str) -> Record:
    assert stream.holdout is not None
    request, ftrl, holdout = stream.request, stream.ftrl, stream.holdout
    running, seconds = _running_loss(stream), time.monotonic() - stream.started
    trials = tuple(
        TrialRecord(
            number,
            _FAMILY,
            dict(zip(SETTINGS, setting[:4].tolist(), strict=True)),
            "grid",
            "done",
            score=float(running.settings[_name(number)][-1]),
            fold_scores=(),
            seconds=seconds / len(ftrl.settings),
            finished_at=seconds,
            weight=float(number == ftrl.leader),
            note="takes numbers as straight lines, without bins" if setting[4] else "",
        )
        for number, setting in enumerate(ftrl.settings)
    )
    n_columns = len(stream.schema.columns)
    made = Predictions(holdout.truth, holdout.values, holdout.weights, None, n_columns)
    return Record(
        options=dict(request.reading or {}),
        roles={"sample_weight": request.sample_weight} if request.sample_weight else {},
        n_rows=stream.n_rows,
        findings=(*stream.findings, *findings_of(stream)),
        selection=_SELECTION,
        validation=(
            "each row was scored before it was learnt from, and the estimate is of the last "
            f"{len(holdout.truth):,}"
        ),
        trials=trials,
        winner=_name(ftrl.leader),
        estimate=estimate_of(holdout, METRICS[running.metric]),
        scores=all_scores(stream.target.task, made),
        holdout=holdout,
        seconds=seconds,
        stopped_because=stopped_because,
        details=(Detail("", running), Detail("", stream.state())),
        examples=stream.examples,
        began_at=time.time() - seconds,
    )
