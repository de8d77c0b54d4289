"""Folds that respect classes, groups and time. Every inner step draws its splits from here too."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from automl.core.arrays import Array
from automl.core.errors import DataError, OptionError
from automl.data.dataset import Dataset

Split: TypeAlias = tuple[Array, Array]  # training rows, validation rows

_OWN_KINDS = (str, float, int, np.integer)  # of `cv`; anything else brings its own splits


@dataclass(frozen=True)
class Splitter:
    """Deals rows into parts. It holds one entry per row of whatever it is to split."""

    strata: Array  # classes, or the rank of a numeric target
    groups: Array | None = None
    times: Array | None = None

    @staticmethod
    def of(dataset: Dataset) -> "Splitter":
        strata = dataset.y
        if dataset.target.task == "regression":
            # Coarse bands balance the folds without making them mirror one another.
            strata = np.searchsorted(np.quantile(dataset.y, [0.2, 0.4, 0.6, 0.8, 0.95]), dataset.y)
        return Splitter(strata, dataset.groups, dataset.times)

    def within(self, rows: Array) -> "Splitter":
        groups, times = (None if a is None else a[rows] for a in (self.groups, self.times))
        return Splitter(self.strata[rows], groups, times)

    def parts(self, count: int, seed: int) -> Array:
        """A part for each row: whole groups together, and each stratum spread evenly."""
        random = np.random.default_rng(seed)
        units = np.arange(len(self.strata)) if self.groups is None else self.groups
        _, unit_of_row, sizes = np.unique(units, return_inverse=True, return_counts=True)
        # A group counts as its rarest stratum, since that is the one that folds could lack.
        rarity = np.argsort(np.argsort(np.bincount(self.strata), kind="stable"))[self.strata]
        stratum = np.full(len(sizes), rarity.max())
        np.minimum.at(stratum, unit_of_row, rarity)
        order = np.lexsort((random.random(len(sizes)), -np.log2(sizes).astype(int), stratum))
        part_of_unit = np.empty(len(sizes), int)
        part_of_unit[order] = np.arange(len(sizes)) % count
        return part_of_unit[unit_of_row]

    def shuffled(self, count: int, seed: int, most: int | None = None) -> list[Split]:
        parts = self.parts(count, seed)
        return _usable([(parts != part, parts == part) for part in range(count)[:most]])

    def forward(self, count: int, first_share: float, every_group: bool = False) -> list[Split]:
        """Train on the past and validate on what follows, latest first. Ties are never parted."""
        assert self.times is not None
        levels = np.linspace(first_share, 1, count + 1)[:-1]
        moments = np.unique(self.times)
        cuts = np.quantile(self.times, levels, method="higher").clip(moments[:2][-1])
        edges = [*np.unique(cuts), np.inf]
        masks = []
        for turn, (start, stop) in enumerate(zip(edges[-2::-1], edges[:0:-1], strict=True)):
            past, window = self.times < start, (self.times >= start) & (self.times < stop)
            windows = [window]
            if 2 * self._apart(past, window).sum() < past.sum():
                # The groups span the cut, so they take turns at being held out.
                thirds = self.parts(3, seed=0)
                windows = [window & (thirds == i) for i in range(3) if every_group or i == turn % 3]
            masks += [(self._apart(past, valid), valid) for valid in windows]
        return _usable(masks)

    def _apart(self, train: Array, valid: Array) -> Array:
        return train if self.groups is None else train & ~np.isin(self.groups, self.groups[valid])

    def inner(self, count: int, seed: int) -> list[Split]:
        """Splits for steps that learn from the target. In time order, the first rows get none."""
        if self.times is None:
            return self.shuffled(count, seed)
        return self.forward(2 * count, first_share=1 / (2 * count + 1), every_group=True)


def _usable(masks: list[tuple[Array, Array]]) -> list[Split]:
    return [(np.flatnonzero(a), np.flatnonzero(b)) for a, b in masks if a.any() and b.any()]


@dataclass(frozen=True)
class Validation:
    splits: tuple[Split, ...]
    description: str


def validation_for(dataset: Dataset, cv: Any, n_affordable: int, seed: int) -> Validation:
    """The folds that every recipe shares. `n_affordable` is how many fits a recipe may have."""
    splitter, n_rows = Splitter.of(dataset), len(dataset.y)
    share = cv if isinstance(cv, float) and cv < 1 else None
    if not isinstance(cv, _OWN_KINDS):
        splits, description = _users_splits(dataset, cv), "the splits that you gave"
    elif dataset.times is not None:
        count = 1 if share else min(4, n_affordable) if isinstance(cv, str) else int(cv)
        splits = splitter.forward(count, 1 - share if share else max(0.5, 0.9 - count / 10))
        description = f"{len(splits)} forward split(s), each trained on the past alone"
    elif share:
        held_out = splitter.parts(100, seed) * 37 % 100 < 100 * share  # 37 scatters adjacent parts
        splits = _usable([(~held_out, held_out)])
        description = f"one split with {share:.0%} of the rows held out"
    else:
        count, n_used = (
            _fold_counts(n_rows, n_affordable) if isinstance(cv, str) else (int(cv),) * 2
        )
        n_units = n_rows if dataset.groups is None else len(np.unique(dataset.groups))
        if n_units < count:
            count, n_used = n_units, min(n_used, n_units)
        repeats = range(-(-n_used // count))
        dealt = [s for again in repeats for s in splitter.shuffled(count, seed + again, n_used)]
        splits = dealt[:n_used]
        description = f"{count}-fold cross-validation"
        if n_used != count:
            description += (
                f", {len(repeats)} times" if n_used > count else f", using {n_used} of the folds"
            )
    if not splits:
        raise DataError(
            "No rows can be held out for validation. That takes at least two rows, two groups "
            "and two points in time."
        )
    groups, is_ours = dataset.groups, isinstance(cv, _OWN_KINDS)
    if groups is not None and (is_ours or not any(_share(groups, split) for split in splits)):
        description += ", with each group of rows kept together"
    return Validation(tuple(splits), description)


def _fold_counts(n_rows: int, n_affordable: int) -> tuple[int, int]:
    """How many parts to cut, and how many fits to make: more than the parts means repeats."""
    if n_rows < 1500 and n_affordable >= 10:
        return 5, 10
    if n_affordable >= 6:
        return 6, 6
    count = max(6, min(20, n_affordable * n_rows // 20_000), min(8, n_rows // 2000))
    return max(count, n_rows // 50_000), n_affordable


def _users_splits(dataset: Dataset, cv: Any) -> list[Split]:
    """A splitter deals the usable rows. Splits made beforehand count all that were given."""
    places = np.arange(len(dataset.y))
    is_ready_made = not hasattr(cv, "split") or hasattr(cv, "test_fold")  # as `PredefinedSplit`
    if is_ready_made and dataset.origin is not None:
        places = np.full(dataset.origin.n_given, -1)
        places[dataset.origin.rows] = np.arange(len(dataset.y))
    try:
        if hasattr(cv, "split"):
            cv = cv.split(dataset.table.values, dataset.y, dataset.groups)
        pairs = [(places[train], places[valid]) for train, valid in cv]
    except (ValueError, IndexError, TypeError) as error:
        raise OptionError(f"cv could not split the {len(places):,} rows: {error}") from error
    usable = [(train[train >= 0], valid[valid >= 0]) for train, valid in pairs]
    for number, split in enumerate(usable, start=1):
        if _share(np.arange(len(dataset.y)), split):
            raise OptionError(
                f"Split {number} of cv validates on rows that it trains on, which would flatter "
                "the score. Give each split two sets of rows that do not overlap."
            )
    return [(train, valid) for train, valid in usable if len(train) and len(valid)]


def _share(units: Array, split: Split) -> bool:
    """Whether any of these rows or groups is on both sides."""
    return bool(np.isin(units[split[1]], units[split[0]]).any())
