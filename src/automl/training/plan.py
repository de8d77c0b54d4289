"""What can be known before any training: the data as read, and the candidates."""

from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from automl.core.findings import Finding
from automl.core.metrics import Metric
from automl.core.options import Options
from automl.core.tasks import Task
from automl.data.preparation import prepare
from automl.data.traits import traits_of
from automl.runtime.record import Selection
from automl.search.problem import Problem, problem_for
from automl.search.scorers import metric_for
from automl.selection.selector import select


@dataclass(frozen=True)
class Inputs:
    frame: pd.DataFrame
    y: pd.Series
    task: Task | Literal["classification"] | None = None
    weights: pd.Series | None = None
    groups: pd.Series | None = None
    times: pd.Series | None = None
    findings: tuple[Finding, ...] = ()  # from reading the file


@dataclass(frozen=True)
class Plan:
    problem: Problem
    metric: Metric
    selection: Selection
    roles: dict[str, str]  # the columns given as sample_weight, groups and times


def make_plan(inputs: Inputs, options: Options) -> Plan:
    dataset = prepare(
        inputs.frame,
        inputs.y,
        options,
        task=inputs.task,
        weights=inputs.weights,
        groups=inputs.groups,
        times=inputs.times,
    )
    metric = metric_for(options.metric, dataset)
    findings = inputs.findings + dataset.findings
    if metric.name == "mape" and (n_zeros := (dataset.y == 0).sum()):
        text = (
            f"The target is zero in {n_zeros:,} rows. No error is a percentage of zero, so MAPE "
            "leaves those rows out; mae would count them."
        )
        findings += (Finding("mape_zeros", text, caution=True),)
    dataset = replace(dataset, findings=findings)
    problem = problem_for(dataset, metric, options)
    selection = select(traits_of(dataset), options, weighted=dataset.weights is not None)
    given = {"sample_weight": inputs.weights, "groups": inputs.groups, "times": inputs.times}
    roles = {role: str(cells.name) for role, cells in given.items() if cells is not None}
    return Plan(problem, metric, selection, roles)
