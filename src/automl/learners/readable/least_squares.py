"""Least squares and ridge with their uncertainty, and checks of the Gauss-Markov assumptions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg
from scipy.special import chdtrc, fdtrc

from automl.core.arrays import Array
from automl.runtime.readable import Collinearity, ResidualChecks

# A feature with less of its variance to itself is redundant. Predictions are made from float32
# features, in which a finer difference would be mostly rounding.
_LEAST_OWN_VARIANCE = 1e-10


@dataclass
class Design:
    """Features, and each row's weight as the inverse of its noise variance."""

    x: Array
    weights: Array

    @cached_property
    def means(self) -> Array:
        return np.average(self.x, axis=0, weights=self.weights)

    @cached_property
    def centred(self) -> Array:
        """Times the root of the weights. It is orthogonal to the intercept, which drops out."""
        return (self.x - self.means) * np.sqrt(self.weights)[:, None] * (np.ptp(self.x, axis=0) > 0)

    def centre(self, y: Array) -> Array:
        return (y - np.average(y, weights=self.weights)) * np.sqrt(self.weights)

    @cached_property
    def gram(self) -> Array:
        return self.centred.T @ self.centred

    @cached_property
    def independent(self) -> Array:
        """The features that add something to those before them, by Cholesky's elimination."""
        factor, kept = np.zeros(self.gram.shape), list[int]()
        for feature, products in enumerate(self.gram):
            own = products - factor[: len(kept), feature] @ factor[: len(kept)]
            if own[feature] > _LEAST_OWN_VARIANCE * products[feature]:
                factor[len(kept)] = own / np.sqrt(own[feature])
                kept.append(feature)
        return np.array(kept[: len(self.x) - 1], int)

    @property
    def freedom(self) -> int:
        return len(self.x) - 1 - len(self.independent)

    @cached_property
    def factors(self) -> tuple[Array, Array]:
        """Q and the inverse of R, for the independent features. XᵀX would lose half the digits."""
        q, r = np.linalg.qr(self.centred[:, self.independent])
        return q, linalg.solve_triangular(r, np.eye(len(r)))

    def unexplained(self, y: Array) -> Array:
        """The weighted residuals of least squares."""
        basis, centred = self.factors[0], self.centre(y)
        return centred - basis @ (basis.T @ centred)

    def collinearity(self) -> Collinearity:
        kept, inflation = self.independent, np.full(len(self.gram), np.nan)
        inflation[kept] = (self.factors[1] ** 2).sum(axis=1) * self.gram.diagonal()[kept]
        redundant = tuple(np.flatnonzero(np.isnan(inflation)).tolist())
        return Collinearity(redundant, inflation, too_few_rows=self.freedom < 1)


@dataclass(frozen=True)
class Solution:
    """Covariances are over the intercept and then the coefficients."""

    design: Design
    y: Array
    coef_: Array
    inverse: Array  # of XᵀX + λI; 0 in the rows and columns of features left out
    penalty: float = 0.0

    @property
    def intercept_(self) -> float:
        return np.average(self.y, weights=self.design.weights) - self.design.means @ self.coef_

    def predict(self, x: Array) -> Array:
        return x @ self.coef_ + self.intercept_

    @cached_property
    def residuals(self) -> Array:
        return self.design.centre(self.y) - self.design.centred @ self.coef_

    @cached_property
    def freedom(self) -> float:
        """The rows, less the effective number of coefficients."""
        if not self.penalty:
            return self.design.freedom
        return max(len(self.y) - 1 - float((self.inverse * self.design.gram).sum()), 1e-9)

    @property
    def noise_variance(self) -> float:
        return self.residuals @ self.residuals / self.freedom

    def covariance(self) -> Array:
        """The sampling covariance of least squares, or the posterior covariance of ridge."""
        about_means = linalg.block_diag(1 / self.design.weights.sum(), self.inverse)
        return self._at_zero(self.noise_variance * about_means)

    def robust_covariance(self) -> Array:
        weights = self.design.weights
        pulls = np.c_[np.sqrt(weights) / weights.sum(), self.design.centred @ self.inverse]
        pulls *= self.residuals[:, None]
        return self._at_zero(pulls.T @ pulls * len(self.y) / self.freedom)

    def _at_zero(self, about_means: Array) -> Array:
        shift = np.eye(len(about_means))
        shift[0, 1:] = -self.design.means
        return shift @ about_means @ shift.T


def least_squares(design: Design, y: Array) -> Solution:
    """Redundant features get no coefficient. With too few rows for a residual, this is ridge."""
    if design.freedom < 1:
        return ridge(design, y, _likeliest_penalty(design, y))
    kept, (basis, root) = design.independent, design.factors
    coefficients, inverse = np.zeros(len(design.gram)), np.zeros(design.gram.shape)
    coefficients[kept] = root @ (basis.T @ design.centre(y))
    inverse[np.ix_(kept, kept)] = root @ root.T
    return Solution(design, y, coefficients, inverse)


def ridge(design: Design, y: Array, penalty: float) -> Solution:
    inverse = np.linalg.inv(design.gram + penalty * np.eye(len(design.gram)))
    return Solution(design, y, inverse @ (design.centred.T @ design.centre(y)), inverse, penalty)


def _likeliest_penalty(design: Design, y: Array) -> float:
    """By the marginal likelihood under a Gaussian prior, for a design that can fit any target."""
    strengths, directions = np.linalg.eigh(design.centred @ design.centred.T)
    squares = (directions.T @ design.centre(y))[1:] ** 2  # the first direction is the intercept's
    penalties = np.logspace(-2, 2, 41) * max(strengths.mean(), 1e-9)
    variances = strengths[1:].clip(0) + penalties[:, None]
    misfit = np.log((squares / variances).mean(axis=1) + 1e-300) + np.log(variances).mean(axis=1)
    return float(penalties[misfit.argmin()])


def check_residuals(design: Design, y: Array) -> ResidualChecks:
    """Tests what least squares leaves, since a penalty leaves a pattern of its own."""
    residuals, centred, rank = design.unexplained(y), design.centre(y), len(design.independent)
    error = residuals @ residuals
    if design.freedom < 3 or not rank or error <= 1e-20 * (centred @ centred):
        return ResidualChecks(np.nan, np.nan, np.nan)
    fitted = (centred - residuals) / np.sqrt(design.weights)
    return ResidualChecks(_breusch_pagan(design, residuals), *_reset(design, fitted, residuals))


def _breusch_pagan(design: Design, residuals: Array) -> float:
    """The p-value of the features' power to explain the squared residuals."""
    squares, n_rows = residuals**2, len(residuals)
    if squares.std() <= 1e-9 * squares.mean():
        return 1.0
    equal = design if np.ptp(design.weights) == 0 else Design(design.x, np.ones(n_rows))
    explained = 1 - equal.unexplained(squares).var() / max(equal.centre(squares).var(), 1e-300)
    return float(chdtrc(len(design.independent), n_rows * max(explained, 0)))


def _reset(design: Design, fitted: Array, residuals: Array) -> tuple[float, float]:
    """Ramsey's test: its p-value, and the share of the error that the fit's powers explain."""
    fitted = fitted / (fitted.std() or 1)
    powers = np.column_stack([design.unexplained(fitted**power) for power in (2, 3)])
    directions, sizes, _ = np.linalg.svd(powers, full_matrices=False)
    directions = directions[:, sizes > 1e-6 * np.sqrt(len(fitted))]
    if not (added := directions.shape[1]):  # flags alone leave nothing to bend
        return 1.0, 0.0
    share = float(((directions.T @ residuals) ** 2).sum() / (residuals @ residuals))
    left = design.freedom - added
    return float(fdtrc(added, left, share / max(1 - share, 1e-300) * left / added)), share


def logistic_covariance(design: Design, chances: Array, free: Array, penalty: float) -> Array:
    """Laplace's approximation, over each output's intercept and coefficients in turn.

    `chances` has a column per output. Coefficients that are not `free` are held at zero.
    """
    x = np.c_[np.ones(len(design.x)), design.x] * np.sqrt(design.weights)[:, None]
    hessian = linalg.block_diag(*((x.T * chance) @ x for chance in chances.T))
    for start in range(0, len(x), 2048):
        rows = slice(start, start + 2048)
        crossed = (chances[rows, :, None] * x[rows, None, :]).reshape(-1, len(hessian))
        hessian -= crossed.T @ crossed
    hessian += penalty * np.diag(np.arange(len(hessian)) % x.shape[1] > 0)
    covariance, among = np.zeros(hessian.shape), np.ix_(free, free)
    # Adding the same to every class changes nothing, so the Hessian of softmax is singular.
    covariance[among] = np.linalg.pinv(hessian[among], 1e-12, hermitian=True)
    return covariance
