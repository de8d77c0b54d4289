"""Thresholds, coverage, groups and evaluations as lines for a terminal."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from automl.cli.output import columns_text
from automl.report.sections.evaluation import why_unscored
from automl.report.sections.groups import GROUP_ERRORS
from automl.report.wording import counted, metric_title, number, percent
from automl.runtime.decisions import Coverage, Protected
from automl.runtime.evaluation import Evaluation, Score
from automl.runtime.model import Model
from automl.runtime.record import Estimate

_MOST_DRIFTED = 20
_STANDINGS = {
    "worse": "worse than",
    "as_expected": "in line with",
    "better": "better than",
}


def evaluation_as_json(result: Evaluation) -> dict[str, Any]:
    return {k: v for k, v in asdict(replace(result, holdout=None)).items() if k != "holdout"}


def decision_lines(model: Model) -> Iterator[str]:
    """What a fit prints beside its verdict."""
    record = model.record
    if costs := record.threshold and record.threshold.costs:
        yield (
            f"At your threshold, mistakes cost {number(costs.expected)} a row, against "
            f"{number(costs.at_half)} at 0.5 and {number(costs.naive)} with no model."
        )
    for protected in record.protected:
        yield _groups_text(model, protected)
        proxies = ", ".join(f"{p.column!r} ({p.strength:.2f})" for p in protected.proxies)
        yield f"  Strongest proxies: {proxies}." if proxies else "  No column stands in for it."


def evaluation_lines(model: Model, result: Evaluation) -> Iterator[str]:
    if result.n_scored:
        yield from _score_lines(model, result)
        yield columns_text([[metric_title(m), number(s, 4)] for m, s in result.scores.items()])
        if result.coverage:
            yield _coverage_line(model, result.coverage)
    yield from (_groups_text(model, protected) for protected in result.protected)
    yield from (finding.text for finding in result.findings)
    if not result.drifted:
        yield "No column has drifted from the training data."
        return
    rows = [
        [each.column, percent(each.weight), f"{each.index:.2f}", each.change]
        for each in result.drifted[:_MOST_DRIFTED]
    ]
    yield f"{counted(len(result.drifted), 'column')} drifted from the training data"
    yield columns_text([["column", "weight", "drift", "change"], *rows])


def _score_lines(model: Model, result: Evaluation) -> Iterator[str]:
    estimate, rows = model.record.estimate, counted(result.n_scored, "row")
    if score := result.score:
        yield (
            f"On {rows}, {metric_title(estimate.metric)} is {_with_interval(score)}, "
            f"{_STANDINGS[score.standing]} the expected {_with_interval(estimate)}."
        )
    else:
        yield why_unscored(model, result)
    if n_unscored := result.n_rows - result.n_scored:
        yield f"Left out {counted(n_unscored, 'row')} with no weight, or a blank or new label."


def _with_interval(score: Score | Estimate) -> str:
    return f"{number(score.value, 4)} ({number(score.low, 4)} to {number(score.high, 4)})"


def _coverage_line(model: Model, coverage: Coverage) -> str:
    kind, size = "intervals", f"are {number(coverage.size)} wide"
    if model.predictor.target.labels:
        kind, size = "sets", f"have {coverage.size:.2f} classes"
    return (
        f"Its {coverage.claimed:.0%} {kind} held the true value for {coverage.measured:.1%} of "
        f"the rows, and {size} on average."
    )


def _groups_text(model: Model, protected: Protected) -> str:
    task = model.predictor.target.task
    errors = GROUP_ERRORS[task]
    outcomes = [] if task == "multiclass" else ["actual", "predicted"]
    show = number if task == "regression" else percent
    rows = [
        [
            group.name,
            f"{group.n_rows:,}",
            *(show(getattr(group, outcome)[-1]) for outcome in outcomes),
            *(show(group.scores.get(name, float("nan"))) for name in errors),
        ]
        for group in protected.groups
    ]
    heading = ["", "rows", *outcomes, *(metric_title(name).replace("_", " ") for name in errors)]
    return f"By {protected.column!r}\n{columns_text([heading, *rows])}"
