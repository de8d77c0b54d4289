"""Linear models told as equations in the columns' own units, with their uncertainty."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from automl.core.arrays import Array
from automl.core.tasks import to_probabilities
from automl.families.job import Job
from automl.families.linear_export import export_linear
from automl.families.readable.own_units import OwnUnits
from automl.learners.readable import least_squares
from automl.learners.readable.least_squares import Design, Solution
from automl.runtime.readable import Coefficients, GaussianPrior, ReadableEquation

_LEVEL = 0.975  # each end of a 95% interval


def design_of(units: OwnUnits) -> Design:
    return Design(units.precise_features, units.weights)


def affords_hessians(job: Job, count: int = 1) -> bool:
    """Whether they take a second or so. Standard errors and the checks rest on one."""
    rows, width = job.train.x.shape
    size = width * job.n_outputs
    return bool(size <= 1_000 and count * rows * size**2 <= 1e10)


def inspect_ols(solution: Solution, job: Job) -> Iterator[ReadableEquation]:
    if (units := OwnUnits(job)).is_readable:
        yield _regression(solution, units)


def inspect_ridge(model: Any, job: Job) -> Iterator[ReadableEquation]:
    if not (units := OwnUnits(job)).is_readable:
        return
    if affords_hessians(job):
        design = design_of(units)
        yield _regression(least_squares.ridge(design, job.train.y, model.alpha), units)
    else:
        yield _equation(units, _coefficients(units, _estimates(model, job)))


def inspect_logistic(model: Any, job: Job) -> Iterator[ReadableEquation]:
    if not (units := OwnUnits(job)).is_readable:
        return
    estimates, is_sparse = _estimates(model, job), model.l1_ratio > 0
    reference, contrasts = 0, np.ones((1, 1))
    if job.task == "multiclass":
        reference, each = int(np.bincount(job.train.y).argmax()), np.eye(job.n_classes)
        contrasts = np.delete(each - each[reference], reference, axis=0)
    covariances = collinearity = None
    if affords_hessians(job):
        design = design_of(units)
        chances = to_probabilities(design.x @ estimates[1:] + estimates[0])[:, -job.n_outputs :]
        free = np.ravel(estimates.T != 0) | (not is_sparse)
        joint = least_squares.logistic_covariance(
            design, chances, free, (1 - model.l1_ratio) / model.C
        ).reshape(2 * estimates.T.shape)
        covariances = [np.einsum("k,kilj,l->ij", c, joint, c, optimize=True) for c in contrasts]
        collinearity = design.collinearity()
    yield replace(
        _equation(units, _coefficients(units, estimates @ contrasts.T, covariances)),
        collinearity=collinearity,
        prior=None if is_sparse else GaussianPrior(1 / model.C, 1.0, model.C**0.5),
        is_sparse=is_sparse,
        reference_class=reference,
    )


def _estimates(model: Any, job: Job) -> Array:
    affine = export_linear(model, job)
    return np.vstack([affine.bias, affine.weights])


def _regression(solution: Solution, units: OwnUnits) -> ReadableEquation:
    estimates, prior = np.append(solution.intercept_, solution.coef_)[:, None], None
    covariances = [solution.covariance()]
    coefficients = _coefficients(units, estimates, covariances, max(solution.freedom, 1))
    if solution.penalty:
        noise = units.job.encoded.fold.link.scale * solution.noise_variance**0.5
        prior = GaussianPrior(solution.penalty, noise, noise / solution.penalty**0.5)
    else:
        robust = _coefficients(units, estimates, [solution.robust_covariance()])
        coefficients = replace(coefficients, robust_errors=robust.errors)
    return replace(
        _equation(units, coefficients),
        collinearity=solution.design.collinearity(),
        checks=least_squares.check_residuals(solution.design, solution.y),
        prior=prior,
    )


def _coefficients(
    units: OwnUnits, estimates: Array, covariances: list[Array] | None = None, freedom: float = 1e12
) -> Coefficients:
    """From the scaled features and target; the intercept moves to where every term is zero."""
    link, (centres, scales, _) = units.job.encoded.fold.link, units.scaling
    origin, factors = np.append(1, -centres / scales), link.scale / np.append(1, scales)[:, None]
    errors = np.full(estimates.shape, np.nan)
    for output, covariance in enumerate(covariances or ()):
        variances = np.append(origin @ covariance @ origin, covariance.diagonal()[1:])
        errors[:, output] = np.sqrt(np.where(variances > 0, variances, np.nan)) * factors[:, 0]
    estimates = np.vstack([origin @ estimates, estimates[1:]]) * factors
    estimates[0] += link.centre
    margins = special.stdtrit(freedom, _LEVEL) * errors
    return Coefficients(estimates, errors, estimates - margins, estimates + margins)


def _equation(units: OwnUnits, coefficients: Coefficients) -> ReadableEquation:
    job = units.job
    blank_row = np.full((1, units.cells.shape[1]), np.nan)
    (filled_in,) = job.encoded.view(blank_row, job.encoded.fold.corpus)
    fills = units.from_features(filled_in, slice(None))
    spreads = job.train.x.std(axis=0, dtype=np.float64) * units.scaling[1]
    return ReadableEquation(units.terms, spreads, fills, _references(units), coefficients)


def _references(units: OwnUnits) -> dict[str, str]:
    references, owners = {}, np.array([term.column for term in units.terms])
    for position, column in enumerate(units.job.encoded.fold.dataset.schema.columns):
        if column.kind == "category" and position in owners:
            unflagged = ~units.job.train.x[:, owners == position].any(axis=1)
            codes, counts = np.unique(units.cells[unflagged, position], return_counts=True)
            if len(codes):
                rest = " and rare values" if len(codes) > 1 else ""
                references[column.name] = column.show(codes[counts.argmax()]) + rest
    return references
