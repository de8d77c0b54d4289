"""FTRL-Proximal for several settings side by side.

Each row is scored before it is learnt from, by the setting with the least loss so far. Every sum
runs in row order, so nothing depends on how the rows are cut into batches.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

import numpy as np

from automl.core.arrays import Array
from automl.core.errors import OptionError
from automl.core.tasks import to_probabilities
from automl.learners.ftrl.kernel import Features, empty_table, follow, weights_of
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
class Scored:
    """Rows as they were scored before they were learnt from."""

    truth: Array
    values: Array  # the leading setting's probabilities, or numbers
    weights: Array
    losses: Array  # `Ftrl.losses` after each row


def grid_of(alpha: Any, beta: Any, l1: Any, l2: Any) -> Array:
    """Every combination of the values, each a number or several, as settings that ignore nothing.

    >>> grid_of([0.1, 0.5], 1, 0, 2)
    array([[0.1, 1. , 0. , 2. , 0. ],
           [0.5, 1. , 0. , 2. , 0. ]])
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
    return np.array([*product(*choices, [0])])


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
        self.table = empty_table(size, len(settings))
        self.origin = math.nan
        # Each class's weight; or the weight, the first two moments and the negative targets.
        self.sums = np.zeros(n_classes or 4)
        # The weight, then the loss of the leader at the time, of no features, and of each setting.
        self.losses = np.zeros(3 + len(settings))

    @classmethod
    def resume(cls, state: FtrlState) -> "Ftrl":
        ftrl = cls(state.settings, state.size, state.n_classes)
        for slots, content in zip(_in_pieces(state.slots), state.content, strict=True):
            ftrl.table[slots] = content
        ftrl.origin, ftrl.sums, ftrl.losses = state.origin, state.sums, state.losses
        return ftrl

    def state(self) -> FtrlState:
        slots = np.flatnonzero(self.table.reshape(len(self.table), -1).any(axis=1))
        content = tuple(self.table[piece] for piece in _in_pieces(slots))
        table = len(self.table), slots.astype(np.uint32), content
        return FtrlState(self.settings, *table, self.n_classes, self.origin, self.sums, self.losses)

    def __reduce__(self) -> tuple[Any, ...]:
        return Ftrl.resume, (self.state(),)  # most of a table is empty

    @property
    def leader(self) -> int:
        return int(self.losses[3:].argmin())

    @property
    def shifts(self) -> Array:
        return class_shifts(self.n_classes, len(self.table))

    def weights(self) -> Array:
        """The leader's, by slot."""
        return weights_of(self.table, self.settings, self.leader)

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
        shape = self.table, self.settings, self.shifts, self.n_classes
        return follow(*shape, features, priors, y, weights)


def _in_pieces(slots: Array) -> list[Array]:
    return np.split(slots, range(2**16, len(slots), 2**16))


def _running(start: Array, terms: Array) -> Array:
    """The sums before each row, and after the last."""
    return np.cumsum(np.vstack([start, terms]), axis=0)
