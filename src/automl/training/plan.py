"""What can be known before any training: the data as read, and the candidates."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.core.errors import OptionError, listing
from automl.core.findings import Finding
from automl.core.metrics import Metric
from automl.core.options import Options
from automl.data.frames import column_named, find_column
from automl.data.origin import Origin
from automl.data.preparation import prepare, reader_for
from automl.data.target_reading import WantedTask
from automl.data.traits import traits_of
from automl.ensemble.prices import quickest_of
from automl.ensemble.threshold import at_costs
from automl.runtime.record import Selection
from automl.search.problem import Problem, problem_for
from automl.search.scorers import metric_for
from automl.selection.selector import select
from automl.training.protecting import Guarded, kept_out
from automl.training.testing import HeldOut


@dataclass(frozen=True)
class Inputs:
    frame: pd.DataFrame
    y: pd.Series
    task: WantedTask = None
    weights: pd.Series | None = None
    groups: pd.Series | None = None
    times: pd.Series | None = None
    findings: tuple[Finding, ...] = ()  # from reading the file
    test: HeldOut | None = None
    origin: Origin | None = None  # if the frame is a sample of the user's file


@dataclass(frozen=True)
class Plan:
    problem: Problem
    metric: Metric
    selection: Selection
    roles: dict[str, str]  # the columns given as sample_weight, groups and times
    rows: Array  # the position of each of the dataset's rows among those given
    guarded: tuple[Guarded, ...]  # the protected columns
    test: HeldOut | None
    reading_seconds: float  # to read one row of the frame, if max_latency_ms makes that matter


def make_plan(inputs: Inputs, options: Options) -> Plan:
    protected = _protected(inputs, options)
    dataset = prepare(
        inputs.frame,
        inputs.y,
        replace(options, drop=[*(options.drop or ()), *protected]),
        task=inputs.task,
        weights=inputs.weights,
        groups=inputs.groups,
        times=inputs.times,
    )
    metric = at_costs(metric_for(options.metric, dataset), options, dataset.target)
    findings = inputs.findings + dataset.findings + kept_out(list(protected))
    if metric.name == "mape" and (n_zeros := (dataset.y == 0).sum()):
        text = (
            f"The target is zero in {n_zeros:,} rows. No error is a percentage of zero, so MAPE "
            "leaves those rows out; mae would count them."
        )
        findings += (Finding("mape_zeros", text, caution=True),)
    used = np.arange(len(dataset.y)) if dataset.origin is None else dataset.origin.rows
    origin = dataset.origin if inputs.origin is None else inputs.origin.then(dataset.origin)
    dataset = replace(dataset, findings=findings, origin=origin)
    problem = problem_for(dataset, metric, options)
    selection = select(traits_of(dataset), options, weighted=dataset.weights is not None)
    given = {"sample_weight": inputs.weights, "groups": inputs.groups, "times": inputs.times}
    roles = {role: _role_name(c, inputs.frame) for role, c in given.items() if c is not None}
    reader = reader_for(inputs.frame, list(_columns(inputs)), options, set(protected))
    guarded = tuple(Guarded.of(cells.iloc[used], reader) for cells in protected.values())
    test = inputs.test and replace(inputs.test, metric=metric).checked(
        dataset, roles.get("sample_weight")
    )
    reading = 0.0
    if options.max_latency_ms:
        reading = quickest_of(partial(dataset.schema.parse, inputs.frame.iloc[:1]), 5)
    rows = used if origin is None else origin.rows
    return Plan(problem, metric, selection, roles, rows, guarded, test, reading)


def _role_name(cells: pd.Series, frame: pd.DataFrame) -> str:
    """The column that later rows have for this role. A feature that shares the name is not it."""
    namesake = column_named(frame, name := str(cells.name))
    if namesake is None or namesake.reset_index(drop=True).equals(cells.reset_index(drop=True)):
        return name
    return f"row_{name}"


def _columns(inputs: Inputs) -> dict[str, pd.Series | None]:
    """By name; None for the frame's own, which may be very many."""
    beside = [c for c in (inputs.y, inputs.weights, inputs.groups, inputs.times) if c is not None]
    return {str(cells.name): cells for cells in beside} | dict.fromkeys(inputs.frame.columns)


def _protected(inputs: Inputs, options: Options) -> dict[str, pd.Series]:
    columns = _columns(inputs)
    names = [find_column(name, list(columns), "protected") for name in options.protected or ()]
    wanted = {inputs.y.name, *(find_column(n, list(columns), "keep") for n in options.keep or ())}
    if clash := [name for name in names if name in wanted]:
        raise OptionError(f"{listing(clash)} cannot be protected, and also the target or in keep.")
    return {n: inputs.frame[n] if n in inputs.frame.columns else columns[n] for n in names}
