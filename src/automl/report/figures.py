"""The report's figures for programs: what the page says, without how it is laid out."""

from typing import Any

from automl.core.jsonable import as_json
from automl.report.plots import drawn_rows
from automl.report.sections.evaluation import Check
from automl.report.sections.influence import Influence
from automl.report.sections.performance import Performance
from automl.report.sections.trials import ranked
from automl.report.summary import Summary


def figures_of(summary: Summary, readable: dict[str, Any] | None) -> dict[str, Any]:
    record, search, flowchart = summary.record, summary.search, summary.flowchart
    figures = {
        "target": _only(summary.target, "name", "task", "labels"),
        "verdict": _only(
            summary.verdict, "headline", "score", "meaning", "checks", "predictor", "cautions"
        ),
        "estimate": record.estimate,
        "data": {"n_rows": record.n_rows, "findings": record.findings}
        | {"n_columns": summary.columns.count, "columns": summary.columns.rows}
        | _only(summary.columns, "kinds", "left_out"),
        "flowchart": flowchart and vars(record.selection) | {"outcome": flowchart.outcome},
        "winner": record.winner,
        "leaderboard": [
            {"name": trial.name} | vars(trial) for trial in [*ranked(record), *search.unfinished]
        ],
        "running_loss": summary.running_loss,
        "validation": {"scores": record.scores} | _performance(summary.performance),
        "segments": summary.segments,
        "test": summary.test and _check(summary.test),
        "influence": summary.influence and _influence(summary.influence),
        "readable_model": readable,
        "readability_cost": next((cost for _, cost in summary.costs), None),
        "forests": dict(summary.forests),
        "learning_curve": next((diagnosis for _, diagnosis in summary.diagnoses), None),
        "run": {"arguments": summary.arguments}
        | _only(record, "validation", "seconds", "stopped_because"),
    }
    return as_json(figures)


def _only(source: object, *names: str) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names}


def _performance(performance: Performance) -> dict[str, Any]:
    rows, drawn = performance.rows, None
    if rows and not performance.diagnostics:
        drawn = dict(zip(("predicted", "actual"), drawn_rows(rows), strict=True))
    return {
        "n_rows": len(rows.truth) if rows else 0,
        "classes": performance.diagnostics,
        "predictions": drawn,
        "top_of_list": performance.ranking,
        "trade_off": performance.trade_off,
        "coverage": performance.coverage,
        "protected": [_only(table, "column", "groups", "proxies") for table in performance.groups],
    }


def _check(check: Check) -> dict[str, Any]:
    figures = _only(check.evaluation, "source", "score", "scores", "drifted", "findings")
    counts = _only(check.evaluation, "n_rows", "n_scored")
    return figures | {"baseline": check.baseline} | _performance(check.performance) | counts


def _influence(influence: Influence) -> dict[str, Any]:
    columns = [
        {"name": driver.column.name, "cells": driver.cells}
        | _only(driver, "share", "label", "effects")
        for driver in influence.drivers
    ]
    pushes = [_only(push, "name", "cell", "effect") for push in influence.force.pushes]
    example = _only(influence.force, "prediction", "base", "result") | {"pushes": pushes}
    return _only(influence, "n_rows", "unit") | {"columns": columns, "example": example}
