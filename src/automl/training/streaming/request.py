"""From the arguments of a call to the request of a new stream, or a check against an old one's."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from automl.core.arrays import Array
from automl.core.errors import OptionError, suggestion
from automl.core.options import Options, check_options
from automl.core.streams import ALPHAS, BETA, L1, L2, READING, TASKS
from automl.learners.ftrl.learner import grid_of
from automl.runtime.stream_state import Request

_OWN = [field.name for field in fields(Request) if field.name != "reading"]


def settings_of(request: Request) -> Array:
    return grid_of(request.alpha or ALPHAS, BETA, request.l1 or L1, request.l2 or L2)


def request_for(arguments: Mapping[str, Any], earlier: Request | None) -> Request:
    """An update may repeat what its stream was started with, but not change it."""
    if unknown := arguments.keys() - {*_OWN, *READING}:
        name = min(unknown)
        raise OptionError(f"A stream has no option {name!r}. {suggestion(name, [*_OWN, *READING])}")
    given = {name: _as_stored(value) for name, value in arguments.items() if value is not None}
    for name in given.keys() & {"alpha", "l1", "l2", "crosses"}:
        given[name] = given[name] if isinstance(given[name], tuple) else (given[name],)
    if earlier is not None:
        for name, value in given.items():
            if value != earlier.arguments.get(name):
                raise OptionError(
                    f"This model was not started with {name} = {value!r}, and that cannot change "
                    "midway. Leave it out, or start a new model."
                )
        return earlier
    if "target" not in given:
        raise OptionError("Name the column to predict with target= (--target).")
    if (task := given.get("task")) not in (None, *TASKS):
        raise OptionError(f"There is no task {task!r}. {suggestion(str(task), TASKS)}")
    weight = given.get("sample_weight", "")
    if not isinstance(weight, str) or weight == given["target"]:
        raise OptionError("A stream's weight is the name of a column other than the target.")
    reading = {name: given.pop(name) for name in READING if name in given}
    check_options(Options(**reading))
    request = Request(**given, reading=reading)
    settings_of(request)  # a mistake in them should not wait for the first rows
    return request


def _as_stored(value: Any) -> Any:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if isinstance(value, Mapping):
        return {str(key): _as_stored(item) for key, item in value.items()}
    return tuple(map(_as_stored, value)) if isinstance(value, list | tuple) else value
