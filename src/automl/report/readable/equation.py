"""A linear model as a table of coefficients or odds ratios, and its assumptions in plain words."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from automl.data.dates import show_date
from automl.report.readable.wording import is_calibrated, outcome_name
from automl.report.wording import number, percent, shorten
from automl.runtime.encoders import DAY
from automl.runtime.model import Model
from automl.runtime.readable import Collinearity, ReadableEquation, ResidualChecks, Term

_SIGNIFICANT = 0.01
_INFLATED = 10  # the usual rule of thumb for variance inflation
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


@dataclass(frozen=True)
class Check:
    title: str
    holds: bool | None  # None if it cannot be told
    text: str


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


def _names(terms: list[Term]) -> str:
    rest = f" and {len(terms) - 6:,} more" if len(terms) > 6 else ""
    return ", ".join(f"“{shorten(term.label)}”" for term in terms[:6]) + rest


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {number(value, 2)}"


def _rank_checks(found: Collinearity, content: ReadableEquation) -> Iterator[Check]:
    title, is_penalised = "No term repeats the others", bool(content.prior or content.is_sparse)
    if found.too_few_rows:
        yield Check(
            title,
            False,
            "There are too few rows for so many terms: without a penalty the fit would pass "
            "through every row and tell nothing, so the coefficients carry one. More rows or "
            "fewer columns would do better.",
        )
        return
    if found.redundant:
        remedy = "The penalty settles" if is_penalised else "Leaving those terms out settles"
        yield Check(
            title,
            False,
            f"Constant, or an exact combination of other terms: "
            f"{_names([content.terms[i] for i in found.redundant])}. That makes XᵀX singular: "
            f"many equations fit equally well. {remedy} which one is used.",
        )
    else:
        yield Check(title, True, "The terms have full rank, so one equation fits best.")
    inflation = np.nan_to_num(found.inflation, nan=1)
    inflated = [content.terms[i] for i in np.argsort(-inflation) if inflation[i] > _INFLATED]
    largest = f"The largest variance inflation factor is {number(inflation.max())}."
    yield Check(
        "No term nearly does",
        not inflated,
        f"{largest} Largely predictable from the other terms: {_names(inflated)}. Predictions do "
        "not suffer, but these coefficients trade off with others, so do not read them one by one."
        if inflated
        else f"{largest} Up to {_INFLATED}, each coefficient can be read by itself.",
    )


def _residual_checks(found: ResidualChecks, has_robust_errors: bool) -> Iterator[Check]:
    if math.isnan(found.curvature_p):
        yield Check("Even errors, straight lines", None, "The fit leaves too little error to test.")
        return
    is_even, is_straight = found.unequal_variance_p > _SIGNIFICANT, found.curvature_p > _SIGNIFICANT
    test = f"(Breusch–Pagan, {_p(found.unequal_variance_p)})"
    yield Check(
        "Errors are equally large throughout",
        is_even,
        f"No sign that their size depends on the terms {test}."
        if is_even
        else f"Their size depends on the terms {test}. "
        "That does not bias the coefficients, but the intervals may be too narrow or too wide."
        + " The robust standard errors allow for it."
        * has_robust_errors,
    )
    yield Check(
        "The relation is straight",
        is_straight,
        f"Bending the fit gains no more than chance would (RESET, {_p(found.curvature_p)})."
        if is_straight
        else f"Bending the fit would remove {percent(found.curvature_share)} of the squared error "
        f"(RESET, {_p(found.curvature_p)}), so each coefficient is an average slope. The additive "
        "model follows such bends.",
    )
    yield Check(
        "Nothing left out drives both a term and the target",
        None,
        "No table can show this. Unless it holds, a coefficient is an association, not a cause.",
    )


def assumption_checks(content: ReadableEquation) -> list[Check]:
    checks = list(_rank_checks(content.collinearity, content)) if content.collinearity else []
    if content.checks:
        checks += _residual_checks(content.checks, content.coefficients.robust_errors is not None)
    return checks


def equation_section(content: ReadableEquation, model: Model) -> dict[str, Any]:
    target, checks = model.predictor.target, content.checks
    classes = [label for i, label in enumerate(target.labels) if i != content.reference_class]
    is_uneven = checks is not None and checks.unequal_variance_p <= _SIGNIFICANT
    return {
        "content": content,
        "target": target,
        "link": model.predictor.link,
        "outcome": outcome_name(model),
        "tables": [(c, equation_lines(content, model, i)) for i, c in enumerate(classes or [None])],
        "shows_robust": is_uneven and content.coefficients.robust_errors is not None,
        "checks": assumption_checks(content),
        "calibration": model.predictor.members[0].weight if is_calibrated(model) else None,
        "exp": lambda log_odds: math.exp(min(log_odds, 700)),
    }
