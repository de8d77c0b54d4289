"""Prediction intervals and sets of plausible classes, calibrated on out-of-fold errors."""

import math
from numbers import Real

import numpy as np

from automl.core.arrays import Array
from automl.core.errors import OptionError
from automl.core.plain import plain
from automl.runtime.decisions import Coverage
from automl.runtime.predictor import Link
from automl.runtime.steps import Step

USUAL_COVERAGE = 0.9


def check_coverage(coverage: object) -> None:
    if not (isinstance(coverage, Real) and 0 < float(coverage) < 1):
        raise OptionError(
            f"coverage must be a share between 0 and 1, such as 0.9, not {coverage!r}."
        )


def _conformal_rank(n_rows: int, coverage: float) -> int:
    """A new error is within the error of this rank, counted from 1, with that chance.

    >>> _conformal_rank(99, 0.9)
    90
    """
    return max(1, math.ceil((n_rows + 1) * coverage - 1e-9))


@plain("spread_inputs")
class SpreadInputs:
    """The prediction, then numbers as ranks and categories by how common they are."""

    numbers: Array  # positions of columns
    marks: Array  # a row of quantiles for each of those
    categories: Array
    counts: tuple[Array, ...]  # by level; the last is for levels that training never saw

    def __call__(self, cells: Array, centres: Array) -> Array:
        inputs = [centres]
        for column, marks in zip(self.numbers, self.marks, strict=True):
            inputs.append(np.searchsorted(np.append(marks, np.inf), cells[:, column]))
        for column, counts in zip(self.categories, self.counts, strict=True):
            inputs.append(counts[np.nan_to_num(cells[:, column], nan=-2).astype(int)])
        return np.column_stack(inputs).astype(np.float32)


@plain("spread_model")
class SpreadModel:
    """How large each row's error is likely to be, against the average row's."""

    inputs: SpreadInputs
    folds: tuple[Step, ...]  # each gives the logarithm
    power: float  # undoes the shrinkage of a model that stopped early

    def __call__(self, cells: Array, centres: Array) -> Array:
        inputs = self.inputs(cells, centres)
        return np.exp(self.power * np.mean([fold(inputs)[:, 0] for fold in self.folds], axis=0))


@plain("reach")
class Reach:
    """How many spreads an interval reaches down and up. All is on the scale of the scores."""

    knots: Array  # predictions, between which the next two are interpolated
    below: Array
    above: Array
    errors: Array  # in order, each divided by its row's spread and by `below` or `above`

    def supports(self, coverage: float) -> bool:
        return _conformal_rank(len(self.errors), coverage) <= len(self.errors)

    def __call__(self, centres: Array, spreads: Array, coverage: float) -> tuple[Array, Array]:
        if not self.supports(coverage):
            raise OptionError(
                f"The model was validated on {len(self.errors):,} rows, too few to measure a "
                f"coverage of {coverage:g}. Ask for less, or fit on more rows."
            )
        size = spreads * self.errors[_conformal_rank(len(self.errors), coverage) - 1]
        return (
            centres - size * np.interp(centres, self.knots, self.below),
            centres + size * np.interp(centres, self.knots, self.above),
        )


@plain("intervals")
class Intervals:
    """`Model.uncertainty`, for a numeric target."""

    reach: Reach
    spread: SpreadModel | None  # None if the columns say nothing about the size of the error
    limits: tuple[float, float]  # ends at which the target piles up, as a rating does at 5

    def __call__(self, link: Link, cells: Array, values: Array, coverage: float) -> Array:
        """A low and a high end for each of the predictions, `values`."""
        spreads = np.ones(len(values))
        if self.spread is not None and len(values):
            spreads = self.spread(cells, link.standardise(values))
        return self.around(link, values, spreads, coverage)

    def around(self, link: Link, values: Array, spreads: Array, coverage: float) -> Array:
        ends = self.reach(link.standardise(values), spreads, coverage)
        low, high = (link.predictions(end[:, None]).clip(*self.limits) for end in ends)
        return np.column_stack([np.minimum(low, values), np.maximum(high, values)])


@plain("class_sets")
class ClassSets:
    """`Model.uncertainty`, for classes."""

    chances: Array  # that the true classes were given out of fold, highest first

    def __call__(self, probabilities: Array, coverage: float) -> Array:
        """True for each plausible class. The likeliest always is, so no set is empty."""
        n_rows = len(self.chances)
        # The claim is "at least", so it gets a standard error's room for the luck of these rows.
        rank = _conformal_rank(n_rows, coverage + math.sqrt(coverage * (1 - coverage) / n_rows))
        least = self.chances[rank - 1] if rank <= n_rows else 0
        return probabilities >= np.minimum(least, probabilities.max(axis=1, keepdims=True))


def interval_coverage(claimed: float, truth: Array, values: Array, ends: Array) -> Coverage:
    is_held = (ends[:, 0] <= truth) & (truth <= ends[:, 1])
    return _coverage(claimed, is_held, ends[:, 1] - ends[:, 0], values)


def set_coverage(claimed: float, truth: Array, probabilities: Array, sets: Array) -> Coverage:
    is_held = sets[np.arange(len(truth)), truth]
    return _coverage(claimed, is_held, sets.sum(axis=1), probabilities.max(axis=1))


def _coverage(claimed: float, is_held: Array, sizes: Array, levels: Array) -> Coverage:
    thirds = np.searchsorted(np.quantile(levels, [1 / 3, 2 / 3]), levels)
    with np.errstate(invalid="ignore"):
        by_third = np.bincount(thirds, is_held, 3) / np.bincount(thirds, minlength=3)
    held, size = float(is_held.mean()), float(sizes.mean())
    return Coverage(claimed, held, tuple(by_third.tolist()), size, len(is_held))
