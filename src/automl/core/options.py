"""The options of a fit, declared once for the constructor, the command line and run files."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from os import PathLike
from typing import Any, Literal

from automl.core.errors import OptionError, suggestion

KINDS = ("number", "category", "date", "text")
SELECTORS = ("extended", "survey")


@dataclass(frozen=True)
class Spec:
    """How an option is described, checked and typed on the command line."""

    help: str
    expects: str
    accepts: Callable[[Any], bool]
    # names: a,b,c. pairs: a=x,b=y. None: only in Python and run files.
    typed_as: Literal["number", "text", "switch", "names", "pairs"] | None
    flag: str | None = None  # when it is not the option's name with dashes


def _option(default: Any, spec: Spec) -> Any:
    return field(default=default, metadata={"spec": spec})


def _is_switch(value: Any) -> bool:
    return isinstance(value, Hashable) and value in (True, False)


def _is_positive(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and 0 < float(value) < math.inf


def _is_count(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1


def _is_list(value: Any) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str)


def _maps_to(allowed: Sequence[object]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, Mapping) and all(v in allowed for v in value.values())


def _is_validation(value: Any) -> bool:
    if isinstance(value, str):
        return value in ("auto", "shuffled")
    if isinstance(value, Real):
        return 0 < float(value) < 1 or (_is_count(value) and value != 1)
    return hasattr(value, "split") or _is_list(value)


def _switch(default: bool | None, help: str) -> Any:
    return _option(default, Spec(help, "true or false", _is_switch, "switch"))


def _count(help: str) -> Any:
    return _option(None, Spec(help, "a whole number from 1", _is_count, "number"))


def _cost(help: str) -> Any:
    return _option(None, Spec(help, "a positive number", _is_positive, "number"))


def _names(help: str) -> Any:
    return _option(None, Spec(help, "a list of names", _is_list, "names"))


@dataclass(kw_only=True, eq=False, repr=False)
class Options:
    """Also the estimators' constructor, so it stores its arguments and checks nothing."""

    time_budget: float | None = _option(
        60,
        Spec(
            "Seconds for the whole fit; none turns the clock off.",
            "a positive number of seconds, or None",
            lambda value: value is None or _is_positive(value),
            "number",
            flag="--time",
        ),
    )
    max_trials: int | None = _count("Stop after this many configurations.")
    metric: str | Callable[..., float] | None = _option(
        None,
        Spec(
            "What to optimise. By task, the default is roc_auc, log_loss or rmse.",
            "a metric's name or a scikit-learn scorer",
            lambda value: isinstance(value, str) or callable(value),
            "text",
        ),
    )
    interpretable: bool = _switch(False, "Return one model that a person can read.")
    selector: str = _option(
        "extended",
        Spec(
            "survey follows the flowchart alone; extended adds challengers.",
            "'extended' or 'survey'",
            lambda value: value in SELECTORS,
            "text",
        ),
    )
    models: Sequence[Any] | None = _names("Try only these families; `automl models` lists them.")
    ensemble: bool = _switch(True, "Blend the best models, or keep the single winner.")
    n_jobs: int | None = _option(
        None,
        Spec(
            "Worker processes. The default is every core that this process may use.",
            "a whole number other than 0",
            lambda value: isinstance(value, Integral) and value != 0,
            "number",
        ),
    )
    cluster: Any = _option(
        None,
        Spec(
            "The address of a Dask scheduler whose workers do the training.",
            "an address such as tcp://10.0.0.5:8786, or a distributed.Client",
            lambda value: isinstance(value, str) or hasattr(value, "scheduler_info"),
            "text",
        ),
    )
    max_latency_ms: float | None = _option(
        None,
        Spec(
            "The most milliseconds that predicting one row may take, on this machine.",
            "a positive number of milliseconds",
            _is_positive,
            "number",
        ),
    )
    random_state: int | None = _option(
        0,
        Spec(
            "The seed; none draws one.",
            "a whole number from 0, or None",
            lambda value: (
                value is None or (isinstance(value, Integral) and 0 <= int(value) < 2**32)
            ),
            "number",
            flag="--seed",
        ),
    )
    cv: Any = _option(
        "auto",
        Spec(
            "Validation: auto; shuffled, which ignores row order; a number of folds; or a share "
            "to hold out.",
            "'auto', 'shuffled', 2 or more folds, a share below 1, or a scikit-learn splitter",
            _is_validation,
            "number",
        ),
    )
    kinds: Mapping[str, str] | None = _option(
        None,
        Spec(
            "Overrule a column's kind, as in zip=category.",
            f"a mapping from columns to one of {', '.join(KINDS)}",
            _maps_to(KINDS),
            "pairs",
        ),
    )
    missing: Mapping[str, Any] | None = _option(
        None,
        Spec(
            "A column's own values for missing, as in age=-999.",
            "a mapping from columns to a value or a list of values",
            lambda value: isinstance(value, Mapping),
            "pairs",
        ),
    )
    drop: Sequence[str] | None = _names("Leave these columns out.")
    keep: Sequence[str] | None = _names("Use these columns even if they look like ids or leaks.")
    protected: Sequence[str] | None = _names(
        "Keep these columns out of the model, and report outcomes by their groups."
    )
    positive_class: Any = _option(
        None, Spec("The class of interest in a binary target.", "a label", lambda _: True, "text")
    )
    false_alarm_cost: float | None = _cost("What a wrong yes costs; it sets the threshold.")
    miss_cost: float | None = _cost("What a wrong no costs. A cost that is not given is 1.")
    day_first: bool | None = _switch(None, "How to read 01/02/2024 where the data cannot tell.")
    decimal: str | None = _option(
        None,
        Spec(
            "The decimal mark, where the data cannot tell.",
            "'.' or ','",
            lambda value: value in (".", ","),
            "text",
        ),
    )
    monotone: Mapping[str, int] | None = _option(
        None,
        Spec(
            "Predictions may only rise (1) or fall (-1) with these columns, as in income=1.",
            "a mapping from columns to 1 or -1",
            _maps_to((1, -1)),
            "pairs",
        ),
    )
    max_columns: int | None = _count("The most columns that the additive model may use.")
    diagnose: bool = _switch(False, "Add a learning curve, and bias and variance, to the report.")
    spaces: Mapping[str, Mapping[str, Any]] | None = _option(
        None,
        Spec(
            "Search spaces that replace families' own.",
            "a mapping from families to their settings",
            lambda value: (
                isinstance(value, Mapping) and all(isinstance(v, Mapping) for v in value.values())
            ),
            None,
        ),
    )
    journal: str | PathLike[str] | None = _option(
        None,
        Spec(
            "Where finished trials are recorded. The command keeps one beside the model.",
            "a path",
            lambda value: isinstance(value, str | PathLike),
            "text",
        ),
    )
    resume: bool = _switch(False, "Go on from the journal of a killed or finished run.")


SPECS: dict[str, Spec] = {option.name: option.metadata["spec"] for option in fields(Options)}
DEFAULTS: dict[str, Any] = {option.name: option.default for option in fields(Options)}


def with_lists(options: Mapping[str, Any]) -> dict[str, Any]:
    """Names may come as a frame's columns, an array or a set, but the rest of a fit sees lists.

    >>> with_lists({"drop": {"b", "a"}, "cv": 3})
    {'drop': ['a', 'b'], 'cv': 3}
    """

    def listed(names: Any) -> Any:
        if isinstance(names, Set):
            return sorted(names, key=str)
        return names.tolist() if hasattr(names, "tolist") else names

    of_names = [name for name, spec in SPECS.items() if spec.typed_as == "names"]
    return {name: listed(value) if name in of_names else value for name, value in options.items()}


def check_names(names: Iterable[str]) -> None:
    for name in names:
        if name not in DEFAULTS:
            raise OptionError(f"There is no option {name!r}. {suggestion(name, DEFAULTS)}")


def check_options(options: Options) -> None:
    for name, spec in SPECS.items():
        value = getattr(options, name)
        if value is not DEFAULTS[name] and not spec.accepts(value):
            raise OptionError(f"{name} must be {spec.expects}, not {value!r}.")
    if options.time_budget is None and options.max_trials is None:
        raise OptionError("With no time_budget the search needs max_trials to know when to stop.")
    if options.resume and options.journal is None:
        raise OptionError("resume needs the journal of the earlier run: give its path as journal.")
