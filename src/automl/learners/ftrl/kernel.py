"""The compiled loop of per-coordinate FTRL-Proximal (McMahan et al. 2013).

A row's slots lie all over the table. They are copied out, worked on side by side, which the
compiler turns into vector instructions, and copied back.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from automl.core.arrays import Array, Matrix
from automl.core.compiling import njit

_CACHE_LINE = 64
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
    n_bytes = 8 * size * n_settings
    room = np.zeros(n_bytes + _CACHE_LINE, np.uint8)
    start = -room.ctypes.data % _CACHE_LINE  # or half the slots would straddle two lines
    return room[start : start + n_bytes].view(np.float32).reshape(size, n_settings, 2)


def weights_of(table: Array, settings: Array, setting: int) -> Array:
    pairs = np.ascontiguousarray(table[:, setting]).reshape(1, -1)
    w = np.empty((1, len(table)), np.float32)
    _weigh(len(table), 0, pairs, pairs[0], w, tuple(_as_rates(settings)[setting]))
    return w[0]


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
    # Room for one row. A pair of z and its root is copied as one word.
    width = 1 + longest
    at, x = np.zeros(width, np.uint32), np.ones(width, np.float32)
    held, w = np.zeros((n_scores, width), np.uint64), np.empty((n_scores, width), np.float32)
    room = at, x, held, held.view(np.float32), w, np.empty(n_scores)
    rules = _as_rates(settings), settings[:, 4].astype(np.int64), shifts, n_classes
    added = np.empty((len(y), len(settings), n_scores))
    arguments: list[Any] = [table.view(np.uint64)[..., 0], *rules, *rows, *room, added]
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
    at: Array,
    x: Array,
    held: Array,
    pairs: Array,
    w: Array,
    errors: Array,
    added: Array,
) -> None:
    mask, n_scores = np.uint32(len(table) - 1), len(shifts)
    for row in range(len(y)):
        n_features = _gather(row, numbers, slots, starts, sparse_slots, sparse_values, at, x)
        for setting in range(len(ignored)):
            count = n_features - ignored[setting]
            slowness, beta = rates[setting, 0], rates[setting, 1]
            l1, l2 = rates[setting, 2], rates[setting, 3]
            for k in range(n_scores):
                shift = shifts[k]
                for i in range(count):
                    held[k, i] = table[(at[i] + shift) & mask, setting]
                added[row, setting, k] = _weigh(count, k, pairs, x, w, (slowness, beta, l1, l2))
                errors[k] = priors[row, k] + added[row, setting, k]
            if not weights[row]:
                continue
            _to_errors(errors, y[row], n_classes)
            for k in range(n_scores):
                shift = shifts[k]
                _step(count, k, pairs, x, w, slowness, np.float32(weights[row] * errors[k]))
                for i in range(count):
                    table[(at[i] + shift) & mask, setting] = held[k, i]


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "nnan", "nsz"})
def _weigh(count: int, k: int, pairs: Array, x: Array, w: Array, rule: Any) -> float:
    """Fill `w` with what minimises the past losses, made linear, and the penalties. Give w·x."""
    slowness, beta, l1, l2 = rule
    total = np.float32(0)
    for i in range(count):
        z, root = pairs[k, 2 * i], pairs[k, 2 * i + 1]
        # Exactly 0 for as long as z stays within the L1 penalty.
        weight = (min(max(z, -l1), l1) - z) / ((beta + root) * slowness + l2)
        w[k, i] = weight
        total += weight * x[i]
    return float(total)


@_compiled
def _step(
    count: int, k: int, pairs: Array, x: Array, w: Array, slowness: float, error: np.float32
) -> None:
    for i in range(count):
        z, root, gradient = pairs[k, 2 * i], pairs[k, 2 * i + 1], error * x[i]
        grown = np.sqrt(root * root + gradient * gradient)
        pairs[k, 2 * i] = z + gradient - (grown - root) * slowness * w[k, i]
        pairs[k, 2 * i + 1] = grown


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
