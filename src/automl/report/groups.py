"""Outcomes and errors by protected group, and the gaps that a reader should not miss."""

from dataclasses import dataclass

import numpy as np

from automl.report.wording import number, percent, shorten
from automl.runtime.decisions import GroupOutcome, Protected, Proxy
from automl.runtime.model import Model

FEWEST_ROWS = 30  # below this, a group's figures are too rough to compare
_ERRORS = {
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


def group_table(model: Model, protected: Protected) -> GroupTable:
    """With several classes, it shows the one whose predictions differ most between the groups."""
    target = model.predictor.target
    large = [group for group in protected.groups if group.n_rows >= FEWEST_ROWS]
    outcome = int(target.task == "binary")
    if target.task == "multiclass" and protected.groups:
        outcome = int(np.ptp([g.predicted for g in large or protected.groups], axis=0).argmax())
    label = str(target.labels[outcome]) if target.labels else None
    metrics = dict.fromkeys([*_ERRORS[target.task], model.record.estimate.metric])
    return GroupTable(
        column=protected.column,
        label=label,
        outcome=outcome,
        metrics=[name for name in metrics if any(name in g.scores for g in protected.groups)],
        groups=protected.groups,
        proxies=protected.proxies,
        gap=_gap(protected.column, large, outcome, label) if len(large) > 1 else "",
    )


def _gap(column: str, groups: list[GroupOutcome], outcome: int, label: str | None) -> str:
    low, *_, high = sorted(groups, key=lambda group: group.predicted[outcome])
    show = number if label is None else percent
    predicted = [f"{show(g.predicted[outcome])} for {shorten(g.name)!r}" for g in (low, high)]
    what = "the mean prediction" if label is None else f"the share predicted {shorten(label)!r}"
    return (
        f"By {shorten(column)!r}, {what} runs from {' to '.join(predicted)}; the actual figures "
        f"are {show(low.actual[outcome])} and {show(high.actual[outcome])}."
    )
