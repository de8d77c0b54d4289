"""The verdict in plain sentences: how good, compared with what, and what to be careful about."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from automl.report.sections.acting import Ranking
from automl.report.sections.cautions import cautions
from automl.report.sections.performance import Performance, validated_performance
from automl.report.sections.segments import Segments, weakest_segments
from automl.report.wording import counted, digits_to_tell, metric_title, number, percent, quoted
from automl.runtime.model import Model
from automl.runtime.uncertainty import USUAL_COVERAGE


@dataclass(frozen=True)
class Verdict:
    headline: str
    score: str
    digits: int  # enough to tell the estimate from the ends of its interval
    meaning: list[str]  # the score in everyday terms
    top_of_list: Ranking | None  # where the page leads with it
    checks: list[str]  # what the test rows and the intervals showed
    predictor: str
    cautions: list[str]


def verdict(model: Model) -> list[str]:
    """The sentences that open the report."""
    judged = judge(model, validated_performance(model), weakest_segments(model))
    opening = [judged.headline, judged.score, *judged.meaning]
    return [*opening, *judged.checks, judged.predictor, *judged.cautions]


def judge(model: Model, performance: Performance, segments: Segments | None) -> Verdict:
    record, target = model.record, model.predictor.target
    estimate, name = record.estimate, quoted(target.name, 48)
    headline = (
        f"The model predicts {name} better than a naive guess."
        if estimate.signal
        else f"There is no clear sign that {name} can be predicted from these columns."
    )
    figures = (estimate.value, estimate.low, estimate.high, estimate.baseline)
    digits = digits_to_tell(*figures[:3])
    value, low, high, baseline = (number(figure, digits) for figure in figures)
    score = (
        f"Expected {metric_title(estimate.metric)} on new rows: {value} "
        f"(90% interval {low} to {high}), against "
        f"{baseline} for a guess that ignores the columns; "
        f"{'higher' if estimate.higher_is_better else 'lower'} is better."
    )
    ranking = performance.ranking
    top_of_list = ranking if ranking and ranking.is_rare and estimate.signal else None
    if top_of_list:
        meaning = [_at_the_top(top_of_list)]
    elif estimate.signal:
        meaning = _in_everyday_terms(model)
    else:
        meaning = ["The gap between the model and the naive guess could be chance."]
    if target.task == "binary":
        meaning.append(f"The positive class is {quoted(target.labels[-1])}.")
    return Verdict(
        headline=headline,
        score=score,
        digits=digits,
        meaning=meaning,
        top_of_list=top_of_list,
        checks=list(_checks(model, digits)),
        predictor=_predictor(model),
        cautions=cautions(model, performance, segments),
    )


def _at_the_top(ranking: Ranking) -> str:
    top = ranking.headline
    return (
        f"Only {percent(ranking.prevalence)} of rows are {quoted(ranking.label)}. Of the "
        f"{100 * top.share:g}% that the model ranks highest, {percent(top.precision)} are: "
        f"{number(top.lift, 2)} times as many as at random, and {percent(top.recall)} of all there "
        "are."
    )


def _checks(model: Model, digits: int) -> Iterator[str]:
    record = model.record
    if record.test and record.test.score:
        yield (
            f"On {counted(record.test.n_scored, 'test row')} that the fit never saw, it scored "
            f"{metric_title(record.estimate.metric)} {number(record.test.score.value, digits)}."
        )
    for each in record.coverage if model.predictor.target.task == "regression" else ():
        if each.claimed == USUAL_COVERAGE:
            yield (
                f"Its {percent(each.claimed)} intervals, {number(each.size)} wide on average, held "
                f"the true value for {percent(each.measured)} of rows."
            )
    if record.threshold and record.threshold.source != "default":
        yield (
            f"It says {quoted(model.predictor.target.labels[1])} above a probability of "
            f"{number(record.threshold.value, 2)}, chosen for "
            f"{'your costs' if record.threshold.costs else metric_title(record.estimate.metric)}."
        )


def _in_everyday_terms(model: Model) -> list[str]:
    record, target = model.record, model.predictor.target
    truth, weights = record.holdout.truth, record.holdout.weights
    # Where the estimate is of the same metric, two figures for one thing would only confuse.
    scores = record.scores | {record.estimate.metric: record.estimate.value}
    if target.task == "binary" and "roc_auc" in scores:
        other, positive = (quoted(label) for label in target.labels)
        return [
            f"Given one {positive} row and one {other} row, it picks out the {positive} one "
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
