"""What the sections on readable models share: finding one, and putting its tests into words."""

import math
from typing import TypeVar

from automl.data.dates import show_date
from automl.report.wording import shorten
from automl.runtime.model import Model
from automl.runtime.readable import Term

T = TypeVar("T")


def readable_content(model: Model, kind: type[T]) -> T | None:
    """The detail of this kind that describes the whole of the model, if there is one."""
    members = [member.name for member in model.predictor.members]
    details = (
        d.content
        for d in model.record.details
        if isinstance(d.content, kind) and members == [d.trial]
    )
    return next(details, None)


def is_calibrated(model: Model) -> bool:
    return model.predictor.members[0].weight != 1 or bool(model.predictor.bias.any())


def outcome_name(model: Model) -> str:
    """What a regression model's sum stands for."""
    name = shorten(model.predictor.target.name)
    return f"log(1 + {name})" if model.predictor.link.logarithmic else name


def exact(value: float, term: Term) -> str:
    """A threshold in all its digits, which are few."""
    return show_date(value) if term.kind == "date" else repr(float(value)).removesuffix(".0")


def span(low: float, high: float, term: Term, name: str = "") -> str:
    """
    >>> age = Term("age", 0, "number")
    >>> span(30, 45.5, age, "age"), span(30, math.inf, age, "age"), span(30, 45.5, age)
    ('30 < age ≤ 45.5', 'age > 30', '30 to 45.5')
    """
    above = f"> {exact(low, term)}" if math.isfinite(low) else ""
    up_to = f"≤ {exact(high, term)}" if math.isfinite(high) else ""
    if above and up_to:
        return exact(low, term) + (f" < {name} {up_to}" if name else f" to {exact(high, term)}")
    return f"{name} {above or up_to or ('is known' if name else 'any value')}".strip()
