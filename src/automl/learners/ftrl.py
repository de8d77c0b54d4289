"""Per-coordinate FTRL-Proximal (McMahan et al. 2013), for several settings side by side.

Each row is scored before it is learnt from, by the setting with the least loss so far. Every sum
runs in row order, so nothing depends on how the rows are cut into batches.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

import numpy as np
from numba import njit

from automl.core.arrays import Array, Matrix
from automl.core.errors import OptionError
from automl.core.tasks import to_probabilities
from automl.runtime.hashing import class_shifts
from automl.runtime.stream_state import FtrlState

SETTINGS = ("alpha", "beta", "l1", "l2")
MOST_SETTINGS = 32
MOST_WEIGHT = 1e12  # of a row: the table's sums of squares must stay within float32
BITS = range(8, 29)
_MOST_BYTES = 2**33
_SCORES_AT_ONCE = 2**17
_UNSEEN_WEIGHT = 0.5  # of each class, before its first row


@dataclass(frozen=True)
class Features:
    """Slot 0 is the intercept's. The numbers' follow, and then their flags for a missing value."""

    numbers: Array  # standardised
    slots: Array  # whose value is 1
    sparse: Matrix  # CSR, whose columns are slots

    def __getitem__(self, rows: slice | Array) -> "Features":
        return Features(self.numbers[rows], self.slots[rows], self.sparse[rows])

    @property
    def longest(self) -> int:
        """The most features that a row has."""
        return self.numbers.shape[1] + self.slots.shape[1] + np.diff(self.sparse.indptr).max()


@dataclass(frozen=True)
class Scored:
    """Rows as they were scored before they were learnt from."""

    truth: Array
    values: Array  # the leading setting's probabilities, or numbers
    weights: Array
    losses: Array  # `Ftrl.losses` after each row


def grid_of(alpha: Any, beta: Any, l1: Any, l2: Any) -> Array:
    """Every combination of the values, each of which is a number or several.

    >>> grid_of([0.1, 0.5], 1, 0, 2)
    array([[0.1, 1. , 0. , 2. ],
           [0.5, 1. , 0. , 2. ]])
    """
    choices = []
    for name, given in zip(SETTINGS, (alpha, beta, l1, l2), strict=True):
        values, least = np.ravel(given), 1e-9 if name in ("alpha", "beta") else 0
        if values.dtype.kind not in "iuf" or not (len(values) and all(values >= least)):
            bound = "above 0" if least else "from 0 up"
            raise OptionError(f"{name} must be one or more numbers {bound}, not {given!r}.")
        choices.append(values.astype(float).clip(max=1e9))
    if (count := math.prod(map(len, choices))) > MOST_SETTINGS:
        raise OptionError(
            f"Those values make {count:,} settings, and {MOST_SETTINGS} can run side by side."
        )
    return np.array([*product(*choices)])


def table_size(bits: Any, n_settings: int, n_reserved: int, n_classes: int) -> int:
    """2**bits slots, or more if the features that are not hashed would share some."""
    if not isinstance(bits, int | np.integer) or bits not in BITS:
        raise OptionError(f"bits must be from {BITS[0]} to {BITS[-1]}, not {bits!r}.")
    # The classes' shifts are never closer than a third of an even spacing.
    needed = n_reserved * (3 * n_classes if n_classes > 2 else 1) + 2 ** BITS[0] // 2
    size = 2 ** max(int(bits), (needed - 1).bit_length())
    if (n_bytes := 8 * size * n_settings) > _MOST_BYTES:
        raise OptionError(
            f"{size:,} slots for each of {n_settings} settings would take {n_bytes / 2**30:.0f} "
            "GiB. Use fewer bits, columns or settings."
        )
    return size


class Ftrl:
    """A score is what the targets so far suggest by themselves, plus a linear correction.

    That is the log of each class's count, or the running mean, with the correction in running
    standard deviations. So a class that comes late starts out rare, and the units do not matter.
    """

    def __init__(self, settings: Array, size: int, n_classes: int) -> None:
        self.settings, self.n_classes = settings, n_classes
        # By slot and setting: z, and the root of the sum of squared gradients.
        self.table = np.zeros((size, len(settings), 2), np.float32)
        self.origin = math.nan
        # Each class's weight; or the weight, the first two moments and the negative targets.
        self.sums = np.zeros(n_classes or 4)
        # The weight, then the loss of the leader at the time, of no features, and of each setting.
        self.losses = np.zeros(3 + len(settings))

    @classmethod
    def resume(cls, state: FtrlState) -> "Ftrl":
        ftrl = cls(state.settings, state.size, state.n_classes)
        ftrl.table[state.slots] = state.content
        ftrl.origin, ftrl.sums, ftrl.losses = state.origin, state.sums, state.losses
        return ftrl

    def state(self) -> FtrlState:
        slots = np.flatnonzero(self.table.reshape(len(self.table), -1).any(axis=1))
        table = len(self.table), slots.astype(np.uint32), self.table[slots]
        return FtrlState(self.settings, *table, self.n_classes, self.origin, self.sums, self.losses)

    @property
    def leader(self) -> int:
        return int(self.losses[3:].argmin())

    @property
    def shifts(self) -> Array:
        return class_shifts(self.n_classes, len(self.table))

    def weights(self) -> Array:
        """The leader's, by slot."""
        table, weights = np.require(self.table, None, "W"), np.empty(len(self.table), np.float32)
        _fill_weights(table, self.leader, _as_rates(self.settings)[self.leader], weights)
        return weights

    def prior(self) -> tuple[Array, float]:
        """The scores of a row without features, and the unit of the correction to them."""
        centre, unit = self._priors(self.sums[None])
        return centre[0], float(unit[0, 0])

    @property
    def is_non_negative(self) -> bool:
        return not self.n_classes and not self.sums[3]

    def scores(self, features: Features) -> Array:
        """The leader's log-odds, log-probabilities or numbers, with nothing learnt."""
        (centre, unit), n_rows = self.prior(), len(features.slots)
        nothing = np.zeros(n_rows)
        corrections = self._follow(features, np.zeros((n_rows, len(centre))), nothing, nothing)
        return centre + unit * corrections[:, self.leader]

    def learn(self, features: Features, y: Array, weights: Array) -> list[Scored]:
        """`y` holds numbers, or classes numbered as they first appear. Weights are positive."""
        return [self._learn(features[rows], y[rows], weights[rows]) for rows in self._batches(y)]

    def _batches(self, y: Array) -> Iterator[slice]:
        """A new class begins a batch, since it changes the shape of the scores."""
        n_classes = np.maximum.accumulate(np.append(self.n_classes, y + 1 if self.n_classes else 0))
        step = max(1, _SCORES_AT_ONCE // (len(self.settings) * max(1, int(n_classes[-1]) - 1)))
        starts = np.union1d(np.arange(0, len(y), step), np.flatnonzero(np.diff(n_classes)))
        return (slice(*ends) for ends in pairwise([*starts, len(y)]))

    def _learn(self, features: Features, y: Array, weights: Array) -> Scored:
        score = self._learn_classes if self.n_classes else self._learn_numbers
        values, losses = score(features, y, weights)  # of no features, then of each setting
        totals = _running(self.losses[2:], losses * weights[:, None])
        served = np.arange(len(y)), 1 + totals[:-1, 1:].argmin(axis=1)
        own = _running(self.losses[:2], np.column_stack([weights, weights * losses[served]]))
        running = np.hstack([own, totals])[1:]
        self.losses, values = running[-1].copy(), values[served]
        return Scored(y, to_probabilities(values) if self.n_classes else values, weights, running)

    def _learn_classes(self, features: Features, y: Array, weights: Array) -> tuple[Array, Array]:
        self.n_classes, rows = max(self.n_classes, int(y[0]) + 1), np.arange(len(y))
        counts = np.pad(self.sums, (0, self.n_classes - len(self.sums)))
        counts = _running(counts, (y[:, None] == np.arange(self.n_classes)) * weights[:, None])
        self.sums, (priors, _) = counts[-1].copy(), self._priors(counts[:-1])
        corrections = self._follow(features, priors, y, weights)
        scores = np.concatenate([priors[:, None], priors[:, None] + corrections], axis=1)
        if self.n_classes == 2:
            against = scores[..., 0] * (1 - 2 * y[:, None])
            return scores, against.clip(0) + np.log1p(np.exp(-np.abs(against)))
        scores -= scores.max(axis=2, keepdims=True)
        return scores, np.log(np.exp(scores).sum(axis=2)) - scores[rows, :, y]

    def _learn_numbers(self, features: Features, y: Array, weights: Array) -> tuple[Array, Array]:
        self.origin = float(y[0]) if math.isnan(self.origin) else self.origin
        gaps = y - self.origin  # the moments of numbers far from zero would lose their digits
        terms = np.column_stack([np.ones(len(y)), gaps, gaps**2, y < 0]) * weights[:, None]
        sums = _running(self.sums, terms)
        self.sums, (means, spreads) = sums[-1].copy(), self._priors(sums)
        # The spread with the row in it is zero only if there is nothing to learn.
        targets = (y - means[:-1, 0]) / np.where(spreads[1:, 0], spreads[1:, 0], np.inf)
        corrections = self._follow(features, np.zeros((len(y), 1)), targets, weights)[..., 0]
        values = np.hstack([means[:-1], means[:-1] + spreads[:-1] * corrections])
        values = np.maximum(values, np.where(sums[:-1, 3:], -np.inf, 0))
        return values, (values - y[:, None]) ** 2

    def _priors(self, sums: Array) -> tuple[Array, Array]:
        if self.n_classes:
            logs = np.log(sums + _UNSEEN_WEIGHT)
            return np.diff(logs) if self.n_classes == 2 else logs, np.ones((len(sums), 1))
        # Before any row, the first target is the guess: a guess of 0 could outweigh all later loss.
        mean, square = (sums[:, 1:3] / np.where(sums[:, :1], sums[:, :1], 1)).T[..., None]
        return self.origin + mean, np.sqrt((square - mean**2).clip(0))

    def _follow(self, features: Features, priors: Array, y: Array, weights: Array) -> Array:
        typed: Sequence[tuple[Array, type]] = [
            (self.table, np.float32),
            (features.numbers, np.float32),
            (features.slots, np.uint32),
            (features.sparse.indptr, np.int64),
            (features.sparse.indices, np.uint32),
            (features.sparse.data, np.float32),
            (priors, np.float64),
            (y, np.float64),
            (weights, np.float64),
        ]
        # One layout, so one compilation. Only a table that was loaded read-only is copied.
        self.table, *rows = (np.require(array, dtype, ["C", "W"]) for array, dtype in typed)
        shifts, longest = self.shifts, 1 + features.longest
        at, x = np.zeros(longest, np.uint32), np.ones(longest, np.float32)
        room = at, x, np.empty((len(shifts), longest), np.float32), np.empty(len(shifts))
        corrections = np.empty((len(y), len(self.settings), len(shifts)))
        rates = _as_rates(self.settings)
        _follow(self.table, rates, shifts, self.n_classes, *rows, *room, corrections)
        return corrections


def _running(start: Array, terms: Array) -> Array:
    """The sums before each row, and after the last."""
    return np.cumsum(np.vstack([start, terms]), axis=0)


def _as_rates(settings: Array) -> Array:
    """With 1 / alpha for alpha, since division is slow."""
    return np.column_stack([1 / settings[:, 0], settings[:, 1:]]).astype(np.float32)


@njit(error_model="numpy")
def _weight(z: float, root: float, slowness: float, beta: float, l1: float, l2: float) -> float:
    """What minimises the past losses, made linear, plus the penalties. Exactly 0 if |z| <= l1."""
    return (min(max(z, -l1), l1) - z) / ((beta + root) * slowness + l2)


@njit(cache=True, nogil=True, error_model="numpy")
def _fill_weights(table: Array, setting: int, rates: Array, weights: Array) -> None:
    for slot in range(len(table)):
        z, root = table[slot, setting, 0], table[slot, setting, 1]
        weights[slot] = _weight(z, root, rates[0], rates[1], rates[2], rates[3])


@njit(cache=True, nogil=True, error_model="numpy")
def _follow(
    table: Array,
    rates: Array,
    shifts: Array,
    n_classes: int,
    numbers: Array,
    slots: Array,
    starts: Array,
    sparse_slots: Array,
    sparse_values: Array,
    priors: Array,
    y: Array,
    weights: Array,
    at: Array,
    x: Array,
    w: Array,
    errors: Array,
    corrections: Array,
) -> None:
    """Score each row and then learn from it. `at`, `x`, `w` and `errors` are room for one row."""
    mask = np.uint32(len(table) - 1)
    for row in range(len(y)):
        count = _gather(row, numbers, slots, starts, sparse_slots, sparse_values, at, x)
        for setting in range(len(rates)):
            slowness, beta = rates[setting, 0], rates[setting, 1]
            l1, l2 = rates[setting, 2], rates[setting, 3]
            for score in range(len(shifts)):
                total, shift = np.float32(0), shifts[score]
                for i in range(count):
                    slot = (at[i] + shift) & mask
                    z, root = table[slot, setting, 0], table[slot, setting, 1]
                    w[score, i] = _weight(z, root, slowness, beta, l1, l2)
                    total += w[score, i] * x[i]
                corrections[row, setting, score] = total
                errors[score] = priors[row, score] + total
            if not weights[row]:
                continue
            _to_errors(errors, y[row], n_classes)
            for score in range(len(shifts)):
                error, shift = np.float32(weights[row] * errors[score]), shifts[score]
                for i in range(count):
                    slot, gradient = (at[i] + shift) & mask, error * x[i]
                    root = table[slot, setting, 1]
                    grown = np.sqrt(root * root + gradient * gradient)
                    table[slot, setting, 0] += gradient - (grown - root) * slowness * w[score, i]
                    table[slot, setting, 1] = grown


@njit(nogil=True)
def _gather(
    row: int,
    numbers: Array,
    slots: Array,
    starts: Array,
    sparse_slots: Array,
    sparse_values: Array,
    at: Array,
    x: Array,
) -> int:
    """Put a row's slots and values into `at` and `x`, after the intercept's, and count them."""
    count, n_numbers = 1, numbers.shape[1]
    for i in range(n_numbers):
        is_missing = np.isnan(numbers[row, i])
        at[count], x[count] = count + n_numbers * is_missing, 1 if is_missing else numbers[row, i]
        count += 1
    for i in range(slots.shape[1]):
        at[count], x[count] = slots[row, i], 1
        count += 1
    for i in range(starts[row], starts[row + 1]):
        at[count], x[count] = sparse_slots[i], sparse_values[i]
        count += 1
    return count


@njit(error_model="numpy")
def _to_errors(scores: Array, target: float, n_classes: int) -> None:
    """Replace the scores by the loss's slope in each: the prediction less the truth."""
    if n_classes == 0:
        scores[0] -= target
    elif n_classes == 2:
        scores[0] = 1 / (1 + np.exp(-scores[0])) - target
    else:
        highest, total = -np.inf, 0.0
        for i in range(n_classes):
            highest = max(highest, scores[i])
        for i in range(n_classes):
            scores[i] = np.exp(scores[i] - highest)
            total += scores[i]
        for i in range(n_classes):
            scores[i] = scores[i] / total - (i == target)
