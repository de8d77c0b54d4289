"""Whether a linear model's assumptions hold, in plain words."""

import math
from dataclasses import dataclass

import numpy as np

from automl.report.wording import first_few, number, percent, shorten
from automl.runtime.readable import Collinearity, ReadableEquation, ResidualChecks, Term

SIGNIFICANT = 0.01
_INFLATED = 10  # the usual rule of thumb for variance inflation


@dataclass(frozen=True)
class Assumption:
    title: str
    holds: bool | None  # None if it cannot be told
    text: str


_UNTESTABLE = Assumption(
    "Even errors, straight lines", None, "The fit leaves too little error to test."
)
_NO_CONFOUNDER = Assumption(
    "Nothing left out drives both a term and the target",
    None,
    "No table can show this. Unless it holds, a coefficient is an association, not a cause.",
)


def assumption_checks(content: ReadableEquation) -> list[Assumption]:
    checks = []
    if collinearity := content.collinearity:
        checks.append(_full_rank(collinearity, content))
        if not collinearity.too_few_rows:
            checks.append(_low_inflation(collinearity, content.terms))
    if residuals := content.checks:
        if math.isnan(residuals.curvature_p):
            return [*checks, _UNTESTABLE]
        has_robust_errors = content.coefficients.robust_errors is not None
        checks += [_even_errors(residuals, has_robust_errors), _straight(residuals), _NO_CONFOUNDER]
    return checks


def _full_rank(found: Collinearity, content: ReadableEquation) -> Assumption:
    text = "The terms have full rank, so one equation fits best."
    if found.too_few_rows:
        text = (
            "There are too few rows for so many terms: without a penalty the fit would pass "
            "through every row and tell nothing, so the coefficients carry one. More rows or "
            "fewer columns would do better."
        )
    elif found.redundant:
        names = _names([content.terms[i] for i in found.redundant])
        remedy = "The penalty" if content.prior or content.is_sparse else "Leaving those terms out"
        text = (
            f"Constant, or an exact combination of other terms: {names}. That makes XᵀX singular: "
            f"many equations fit equally well. {remedy} settles which one is used."
        )
    holds = not (found.too_few_rows or found.redundant)
    return Assumption("No term repeats the others", holds, text)


def _low_inflation(found: Collinearity, terms: tuple[Term, ...]) -> Assumption:
    inflation = np.nan_to_num(found.inflation, nan=1)
    inflated = [terms[i] for i in np.argsort(-inflation) if inflation[i] > _INFLATED]
    text = f"The largest variance inflation factor is {number(inflation.max())}. "
    if inflated:
        text += (
            f"Largely predictable from the other terms: {_names(inflated)}. Predictions do not "
            "suffer, but these coefficients trade off with others, so do not read them one by one."
        )
    else:
        text += f"Up to {_INFLATED}, each coefficient can be read by itself."
    return Assumption("No term nearly does", not inflated, text)


def _even_errors(found: ResidualChecks, has_robust_errors: bool) -> Assumption:
    holds = found.unequal_variance_p > SIGNIFICANT
    test = f"(Breusch–Pagan, {_p(found.unequal_variance_p)})"
    text = f"No sign that their size depends on the terms {test}."
    if not holds:
        text = (
            f"Their size depends on the terms {test}. That does not bias the coefficients, but "
            "the intervals may be too narrow or too wide."
        )
        text += " The robust standard errors allow for it." if has_robust_errors else ""
    return Assumption("Errors are equally large throughout", holds, text)


def _straight(found: ResidualChecks) -> Assumption:
    holds, test = found.curvature_p > SIGNIFICANT, f"(RESET, {_p(found.curvature_p)})"
    text = f"Bending the fit gains no more than chance would {test}."
    if not holds:
        text = (
            f"Bending the fit would remove {percent(found.curvature_share)} of the squared error "
            f"{test}, so each coefficient is an average slope. The additive model follows such "
            "bends."
        )
    return Assumption("The relation is straight", holds, text)


def _names(terms: list[Term]) -> str:
    return first_few([f"“{shorten(term.label)}”" for term in terms], most=6)


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {number(value, 2)}"
