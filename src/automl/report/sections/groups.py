"""Outcomes and errors by protected group, and the gaps that a reader should not miss."""

from dataclasses import dataclass

import numpy as np

from automl.report.wording import number, percent, quoted
from automl.runtime.decisions import GroupOutcome, Protected, Proxy
from automl.runtime.model import Model

FEWEST_ROWS = 30  # below this, a group's figures are too rough to compare
_EVEN = 0.8  # the least ratio of two groups' outcomes: the customary four fifths
GROUP_ERRORS = {
    "binary": ("false_alarm_rate", "miss_rate"),
    "multiclass": ("accuracy",),
    "regression": ("mae",),
}


@dataclass(frozen=True)
class GroupTable:
    column: str
    label: str | None  # the class whose share is shown; None for numbers
    outcome: int  # its position in a group's outcomes
    metrics: list[str]
    groups: tuple[GroupOutcome, ...]
    proxies: tuple[Proxy, ...]
    gap: str  # between the groups at either end, in words; empty if fewer than two are large enough
    is_uneven: bool


def group_table(model: Model, protected: Protected) -> GroupTable:
    """With several classes, it shows the one whose predictions differ most between the groups."""
    target = model.predictor.target
    large = [group for group in protected.groups if group.n_rows >= FEWEST_ROWS]
    outcome = int(target.task == "binary")
    if target.task == "multiclass" and protected.groups:
        outcome = int(np.ptp([g.predicted for g in large or protected.groups], axis=0).argmax())
    label = str(target.labels[outcome]) if target.labels else None
    metrics = dict.fromkeys([*GROUP_ERRORS[target.task], model.record.estimate.metric])
    return GroupTable(
        column=protected.column,
        label=label,
        outcome=outcome,
        metrics=[name for name in metrics if any(name in g.scores for g in protected.groups)],
        groups=protected.groups,
        proxies=protected.proxies,
        gap=_gap(protected.column, large, outcome, label) if len(large) > 1 else "",
        is_uneven=len(large) > 1 and _is_uneven(large, outcome, target.task == "binary"),
    )


def _is_uneven(groups: list[GroupOutcome], outcome: int, is_binary: bool) -> bool:
    """Of two classes, either may be the one that a person hopes for."""
    predicted = np.array([group.predicted for group in groups])
    predicted = predicted if is_binary else predicted[:, [outcome]]
    return bool((np.ptp(predicted, axis=0) > (1 - _EVEN) * np.abs(predicted).max(axis=0)).any())


def _gap(column: str, groups: list[GroupOutcome], outcome: int, label: str | None) -> str:
    low, *_, high = sorted(groups, key=lambda group: group.predicted[outcome])
    show = number if label is None else percent
    predicted = [f"{show(g.predicted[outcome])} for {quoted(g.name)}" for g in (low, high)]
    what = "the mean prediction" if label is None else f"the share predicted {quoted(label)}"
    return (
        f"By {quoted(column)}, {what} runs from {' to '.join(predicted)}; the actual figures "
        f"are {show(low.actual[outcome])} and {show(high.actual[outcome])}."
    )
