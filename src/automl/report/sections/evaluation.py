"""New rows against the fit: their score beside the estimate, and the columns that drifted."""

import math
from dataclasses import dataclass

import numpy as np

from automl.core.metrics import METRICS, Predictions
from automl.report.sections.cautions import coverage_cautions, group_cautions
from automl.report.sections.performance import Performance, summarise_performance
from automl.report.wording import counted, digits_to_tell, metric_title, number, percent, quoted
from automl.runtime.evaluation import Evaluation
from automl.runtime.model import Model

_HEADLINES = {
    "worse": "The model does worse on these rows than expected.",
    "as_expected": "The model does as well on these rows as expected.",
    "better": "The model does better on these rows than expected.",
}
_GAPS = {
    "worse": "That is worse by more than chance explains.",
    "as_expected": "The gap is within chance.",
    "better": "That is better by more than chance explains.",
}


@dataclass(frozen=True)
class Comparison:
    metric: str
    new: float
    validated: float  # out of fold, in the fit


@dataclass(frozen=True)
class Check:
    evaluation: Evaluation
    headline: str
    is_worrying: bool
    score: str  # a sentence each
    drift: str
    cautions: list[str]
    group_cautions: list[str]
    digits: int
    baseline: float  # the naive guess's score on these rows
    comparisons: list[Comparison]
    performance: Performance


def check(model: Model, evaluation: Evaluation) -> Check:
    score, estimate = evaluation.score, model.record.estimate
    coverage = [evaluation.coverage] if evaluation.coverage else []
    performance = summarise_performance(model, evaluation.holdout, coverage, evaluation.protected)
    digits = digits_to_tell(score.value, score.low, score.high) if score else 3
    if score:
        headline, is_worrying = _HEADLINES[score.standing], score.standing == "worse"
        sentence = (
            f"On {counted(evaluation.n_scored, 'labelled row')} the model's "
            f"{metric_title(estimate.metric)} is {number(score.value, digits)}, against an "
            f"expected {number(estimate.value, digits)}. {_GAPS[score.standing]}"
        )
    else:
        is_worrying = bool(evaluation.drifted)
        headline = f"These rows {'differ from' if is_worrying else 'look like'} the training data."
        sentence = why_unscored(model, evaluation)
    return Check(
        evaluation=evaluation,
        headline=headline,
        is_worrying=is_worrying or bool(evaluation.breaches),
        score=sentence,
        drift=_drift(evaluation),
        cautions=[
            *(finding.text for finding in evaluation.findings if finding.caution),
            *coverage_cautions(model, performance),
        ],
        group_cautions=list(group_cautions(performance)),
        digits=digits,
        baseline=_baseline(model, evaluation),
        comparisons=[
            Comparison(name, value, model.record.scores.get(name, math.nan))
            for name, value in evaluation.scores.items()
        ],
        performance=performance,
    )


def why_unscored(model: Model, evaluation: Evaluation) -> str:
    metric = model.record.estimate.metric
    if not evaluation.n_scored:
        return "The rows have no labels, so how well the model does on them is not known."
    rows = counted(evaluation.n_scored, "labelled row")
    if metric not in METRICS:
        return (
            f"Your scorer gave no score for the {rows}: a model file does not hold it. The other "
            "metrics follow."
        )
    return f"On the {rows}, {metric_title(metric)} is undefined."


def _drift(evaluation: Evaluation) -> str:
    drifted = evaluation.drifted
    if not drifted:
        return "No column has clearly drifted."
    weight = percent(min(1.0, sum(each.weight for each in drifted)))
    if len(drifted) == 1:
        name = quoted(drifted[0].column)
        return f"One column has drifted, {name}, which has {weight} of the model's influence."
    return (
        f"{len(drifted):,} of {len(evaluation.drift):,} columns have drifted, which together have "
        f"{weight} of the model's influence."
    )


def _baseline(model: Model, evaluation: Evaluation) -> float:
    """Of giving every new row the average of the fit's rows."""
    old, new, metric = model.record.holdout, evaluation.holdout, model.record.estimate.metric
    if new is None or metric not in METRICS or not len(old.truth):
        return math.nan
    n_classes = len(model.predictor.target.labels)
    outcomes = np.eye(n_classes)[old.truth] if n_classes else old.truth
    guesses = np.broadcast_to(np.average(outcomes, axis=0, weights=old.weights), new.values.shape)
    return METRICS[metric].score(Predictions(new.truth, guesses, new.weights, model.predictor.tilt))
