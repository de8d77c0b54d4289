"""A linear model as a table of coefficients or odds ratios."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from automl.data.dates import show_date
from automl.report.readable.assumptions import SIGNIFICANT, assumption_checks
from automl.report.readable.wording import is_calibrated, outcome_name
from automl.report.wording import shorten
from automl.runtime.encoders import DAY
from automl.runtime.model import Model
from automl.runtime.readable import ReadableEquation, Term

_MOST_LINES = 3_000  # over all classes
_PERIODS = {"year": 365.25 * DAY, "day": DAY, "hour": 3_600, "minute": 60}


@dataclass(frozen=True)
class Line:
    label: str
    note: str
    pull: float  # the effect of a typical change in the term, as a share of the largest
    estimate: float
    error: float
    low: float
    high: float
    robust_error: float


def _step(term: Term, spread: float, for_odds: bool) -> tuple[float, str]:
    """The change to which a coefficient refers. Odds per dollar would all read 1.000."""
    if term.kind == "date":
        fitting = ((size, f"per {name}") for name, size in _PERIODS.items() if size <= 4 * spread)
        return next(fitting, (1.0, "per second"))
    if term.kind == "flag" or not for_odds or not spread > 0:
        return 1.0, ""
    size = 10.0 ** math.floor(math.log10(3 * spread))
    return size, f"per {size:,.12g}"


def equation_lines(content: ReadableEquation, model: Model, output: int) -> list[Line]:
    """The intercept, then the terms that have a coefficient, strongest first."""
    given, predictor = content.coefficients, model.predictor
    robust = given.errors * np.nan if given.robust_errors is None else given.robust_errors
    stacked = np.stack([given.estimates, given.errors, given.lows, given.highs, robust])
    intercept, *rows = stacked[:, :, output].T
    pulls = given.estimates[1:, output] * content.spreads
    pulls /= np.abs(pulls).max() or 1
    lines = [Line("Intercept", "with every number at 0", 0.0, *intercept)]
    for i in np.argsort(-np.abs(pulls), kind="stable")[: _MOST_LINES // stacked.shape[2]]:
        term = content.terms[i]
        size, note = _step(term, content.spreads[i], bool(predictor.target.labels))
        if reference := content.references.get(predictor.schema.columns[term.column].name):
            note = f"against {shorten(reference)}"
        elif term.kind != "flag" and model.profile.missing_shares[term.column]:
            fill = content.fills[i]
            shown = show_date(fill) if term.kind == "date" else f"{fill:.5g}"
            note = "; ".join(filter(None, [note, f"missing counts as {shown}"]))
        if pulls[i]:
            lines.append(Line(term.label, note, pulls[i], *(rows[i] * size)))
    return lines


def equation_section(content: ReadableEquation, model: Model) -> dict[str, Any]:
    target, checks = model.predictor.target, content.checks
    classes = [label for i, label in enumerate(target.labels) if i != content.reference_class]
    is_uneven = checks is not None and checks.unequal_variance_p <= SIGNIFICANT
    return {
        "content": content,
        "target": target,
        "link": model.predictor.link,
        "outcome": outcome_name(model),
        "tables": [(c, equation_lines(content, model, i)) for i, c in enumerate(classes or [None])],
        "shows_robust": is_uneven and content.coefficients.robust_errors is not None,
        "checks": assumption_checks(content),
        "calibration": model.predictor.members[0].weight if is_calibrated(model) else None,
    }
