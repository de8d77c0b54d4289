"""A file or frame that holds the target too, as the inputs of a fit."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from automl.core.errors import OptionError, suggestion
from automl.core.memory import available_memory
from automl.core.streams import TASKS
from automl.data.files import Sheet, read_table
from automl.data.files.large import read_for_training
from automl.data.frames import as_frame, as_series, find_column
from automl.training.plan import Inputs
from automl.training.testing import HeldOut


def inputs_from(
    data: Any,
    target: Any,
    task: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    times: Any = None,
    test: Any = None,
) -> Inputs:
    """Weights, groups and times are each a column's name or one value per row."""
    if task is not None and task not in TASKS:
        raise OptionError(f"There is no task {task!r}. {suggestion(str(task), TASKS)}")
    given = target, sample_weight, groups, times
    named = [str(each) for each in given if each is not None and pd.api.types.is_scalar(each)]
    if _is_path(data):
        sheet = read_for_training(data, expected=named, memory=available_memory())
    else:
        sheet = Sheet(as_frame(data), ())
    frame, used_up = sheet.frame, []

    def column(given: Any, role: str) -> pd.Series | None:
        if given is None:
            return None
        if not pd.api.types.is_scalar(given):
            cells, origin = as_series(given, role), sheet.origin
            if origin is None or len(cells) != origin.n_given:
                return cells
            return cells.iloc[origin.rows].reset_index(drop=True)
        name = find_column(given, list(frame.columns), role)
        if role != "time":  # the time is known for new rows too, so it stays a feature
            used_up.append(name)
        return frame[name]

    y = column(target, "target")
    if y is None:
        raise OptionError("Name the column to predict as target.")
    weights, groups, times = (
        column(sample_weight, "weight"),
        column(groups, "group"),
        column(times, "time"),
    )
    held_out = None if test is None else _held_out(test, str(y.name))
    frame = frame.drop(columns=used_up)
    return Inputs(frame, y, task, weights, groups, times, sheet.findings, held_out, sheet.origin)


def _is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def _held_out(test: Any, target: str) -> HeldOut:
    if not _is_path(test):
        return HeldOut(as_frame(test), source="")
    sheet = read_table(test, expected=[target])
    return HeldOut(sheet.frame, Path(test).name, sheet.findings)
