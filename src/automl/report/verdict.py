"""The verdict in plain sentences: how good, compared with what, and what to be careful about."""

from dataclasses import dataclass

import numpy as np

from automl.report.wording import counted, metric_title, number, percent, shorten
from automl.runtime.details import NewIdScore
from automl.runtime.model import Model

_FEW_ROWS = 100
_LOW_RECALL = 0.2


@dataclass(frozen=True)
class Verdict:
    headline: str
    score: str
    digits: int  # enough to tell the estimate from the ends of its interval
    meaning: list[str]  # the score in everyday terms
    predictor: str
    cautions: list[str]


def verdict(model: Model) -> list[str]:
    """The sentences that open the report."""
    judged = judge(model)
    return [judged.headline, judged.score, *judged.meaning, judged.predictor, *judged.cautions]


def judge(model: Model) -> Verdict:
    record, target = model.record, model.predictor.target
    estimate, name = record.estimate, shorten(target.name, 80)
    headline = (
        f"The model predicts {name!r} better than a naive guess."
        if estimate.signal
        else f"There is no clear sign that {name!r} can be predicted from these columns."
    )
    figures = (estimate.value, estimate.low, estimate.high, estimate.baseline)
    digits = next((n for n in (3, 4, 5) if len({number(x, n) for x in figures[:3]}) == 3), 3)
    value, low, high, baseline = (number(figure, digits) for figure in figures)
    score = (
        f"Expected {metric_title(estimate.metric)} on new rows: {value} "
        f"(90% interval {low} to {high}), against "
        f"{baseline} for a guess that ignores the columns; "
        f"{'higher' if estimate.higher_is_better else 'lower'} is better."
    )
    if estimate.signal:
        meaning = _in_everyday_terms(model)
    else:
        meaning = ["The gap between the model and the naive guess could be chance."]
    if target.task == "binary":
        meaning.append(f"The positive class is {shorten(target.labels[-1])!r}.")
    return Verdict(headline, score, digits, meaning, _predictor(model), _cautions(model))


def _in_everyday_terms(model: Model) -> list[str]:
    record, target = model.record, model.predictor.target
    truth, weights = record.holdout.truth, record.holdout.weights
    # Where the estimate is of the same metric, two figures for one thing would only confuse.
    scores = record.scores | {record.estimate.metric: record.estimate.value}
    if target.task == "binary" and "roc_auc" in scores:
        other, positive = (shorten(label) for label in target.labels)
        return [
            f"Given one {positive!r} row and one {other!r} row, it picks out the {positive!r} one "
            f"about {percent(scores['roc_auc'])} of the time; a coin would manage 50%."
        ]
    if target.task == "multiclass" and "accuracy" in scores:
        commonest = np.bincount(truth, weights).max() / weights.sum()
        return [
            f"It names the right one of {len(target.labels):,} classes for about "
            f"{percent(scores['accuracy'])} of rows; always naming the commonest gets "
            f"{percent(commonest)}."
        ]
    if target.task == "regression" and "mae" in scores:
        naive = np.average(np.abs(truth - np.average(truth, weights=weights)), weights=weights)
        return [
            f"Its predictions are off by about {number(scores['mae'])} on average; always "
            f"guessing the mean is off by {number(naive)}."
        ]
    return []


def _predictor(model: Model) -> str:
    winner = model.record.winner
    members = [member.name for member in model.predictor.members]
    if members == [winner]:
        return f"The predictor is the best single model, {winner}."
    if len(members) > 1:
        predictor = f"The predictor is a blend of {len(members)} models"
    elif members:
        predictor = f"The predictor is {members[0]} alone"
    else:
        predictor = "No model beat the naive guess, so the predictor gives that guess for every row"
    return f"{predictor}; the best single model is {winner}." if winner else f"{predictor}."


def _cautions(model: Model) -> list[str]:
    record, target = model.record, model.predictor.target
    cautions = [finding.text for finding in record.findings if finding.caution]
    metric = metric_title(record.estimate.metric)
    for detail in record.details:
        if isinstance(ids := detail.content, NewIdScore):
            cautions.append(
                f"Expect {metric} {number(ids.known)} on rows whose {ids.column!r} "
                f"was seen in training, and {number(ids.new)} on rows with a new one."
            )
    recall = record.scores.get("recall", 1.0)
    if target.task == "binary" and record.estimate.signal and recall < _LOW_RECALL:
        cautions.append(
            f"Its yes-or-no answers find {percent(recall)} of the "
            f"{shorten(target.labels[1])!r} rows. Rank rows by probability instead, or fit with "
            "the metric f1, which tunes the cut-off."
        )
    if record.n_rows < _FEW_ROWS:
        cautions.append(f"With only {counted(record.n_rows, 'row')}, every figure is rough.")
    return cautions
