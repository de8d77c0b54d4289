"""The compiled loop of per-coordinate FTRL-Proximal (McMahan et al. 2013).

A row's slots lie all over the table. They are copied out, worked on side by side, which the
compiler turns into vector instructions, and copied back.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit

from automl.core.arrays import Array, Matrix

_compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath=False)


@dataclass(frozen=True)
class Features:
    """Slot 0 is the intercept's. The numbers' follow, and then their flags for a missing value."""

    numbers: Array  # standardised
    slots: Array  # whose value is 1
    sparse: Matrix  # CSR, whose columns are slots

    def __getitem__(self, rows: slice | Array) -> "Features":
        return Features(self.numbers[rows], self.slots[rows], self.sparse[rows])


def empty_table(size: int, n_settings: int) -> Array:
    """By slot and setting: z, and the root of the sum of squared gradients."""
    return np.zeros((size, n_settings, 2), np.float32)


def weights_of(table: Array, settings: Array, setting: int) -> Array:
    z, root = np.ascontiguousarray(table[:, setting].T)
    weights = np.empty_like(z)
    _weigh(len(z), z, root, _as_rates(settings)[setting], z, weights)
    return weights


def follow(
    table: Array,
    settings: Array,
    shifts: Array,
    n_classes: int,
    features: Features,
    priors: Array,
    y: Array,
    weights: Array,
) -> Array:
    """Score each row and then, if it has weight, learn from it.

    A setting is alpha, beta, l1, l2, and how many of a row's last `slots` it ignores.
    Gives what each setting adds to the `priors`: rows by settings by scores.
    """
    sparse, n_scores = features.sparse, len(shifts)
    typed = [
        (features.numbers, np.float32),
        (features.slots, np.uint32),
        (sparse.indptr, np.int64),
        (sparse.indices, np.uint32),
        (sparse.data, np.float32),
        (priors, np.float64),
        (y, np.float64),
        (weights, np.float64),
    ]
    rows = [np.require(array, dtype, ["C", "W"]) for array, dtype in typed]  # one compilation
    longest = features.numbers.shape[1] + features.slots.shape[1] + np.diff(sparse.indptr).max()
    width = 1 + longest
    at, x, errors = np.zeros(width, np.uint32), np.ones(width, np.float32), np.empty(n_scores)
    held = np.zeros((3, n_scores, len(settings), width), np.float32)
    added = np.empty((len(y), len(settings), n_scores))
    rules = _as_rates(settings), settings[:, 4].astype(np.int64), shifts, n_classes
    arguments: list[Any] = [table, *rules, *rows, at, x, *held, errors, added]
    _follow(*arguments)
    return added


def _as_rates(settings: Array) -> Array:
    """With 1 / alpha for alpha, since division is slow."""
    return np.column_stack([1 / settings[:, 0], settings[:, 1:4]]).astype(np.float32)


@_compiled
def _follow(
    table: Array,
    rates: Array,
    ignored: Array,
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
    at: Array,  # from here to `errors` is room for one row
    x: Array,
    z: Array,
    root: Array,
    w: Array,
    errors: Array,
    added: Array,
) -> None:
    mask = np.uint32(len(table) - 1)
    for row in range(len(y)):
        n_features = _gather(row, numbers, slots, starts, sparse_slots, sparse_values, at, x)
        for k in range(len(shifts)):
            for s in range(len(rates)):
                count = n_features - ignored[s]
                for i in range(count):
                    slot = (at[i] + shifts[k]) & mask
                    z[k, s, i], root[k, s, i] = table[slot, s, 0], table[slot, s, 1]
                added[row, s, k] = _weigh(count, z[k, s], root[k, s], rates[s], x, w[k, s])
        if not weights[row]:
            continue
        for s in range(len(rates)):
            count = n_features - ignored[s]
            for k in range(len(shifts)):
                errors[k] = priors[row, k] + added[row, s, k]
            _to_errors(errors, y[row], n_classes)
            for k in range(len(shifts)):
                error = np.float32(weights[row] * errors[k])
                _step(count, z[k, s], root[k, s], rates[s, 0], x, w[k, s], error)
                for i in range(count):
                    slot = (at[i] + shifts[k]) & mask
                    table[slot, s, 0], table[slot, s, 1] = z[k, s, i], root[k, s, i]


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "nnan", "nsz"})
def _weigh(count: int, z: Array, root: Array, rates: Array, x: Array, w: Array) -> float:
    """Fill `w` with what minimises the past losses, made linear, and the penalties. Give w·x."""
    slowness, beta, l1, l2, total = rates[0], rates[1], rates[2], rates[3], np.float32(0)
    for i in range(count):
        # Exactly 0 for as long as z stays within the L1 penalty.
        w[i] = (min(max(z[i], -l1), l1) - z[i]) / ((beta + root[i]) * slowness + l2)
        total += w[i] * x[i]
    return float(total)


@_compiled
def _step(
    count: int, z: Array, root: Array, slowness: float, x: Array, w: Array, error: np.float32
) -> None:
    for i in range(count):
        gradient = error * x[i]
        grown = np.sqrt(root[i] * root[i] + gradient * gradient)
        z[i] += gradient - (grown - root[i]) * slowness * w[i]
        root[i] = grown


@_compiled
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
    for i in range(starts[row], starts[row + 1]):
        at[count], x[count] = sparse_slots[i], sparse_values[i]
        count += 1
    for i in range(slots.shape[1]):
        at[count], x[count] = slots[row, i], 1
        count += 1
    return count


@_compiled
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
