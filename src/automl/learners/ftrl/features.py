"""From a table's cells to FTRL's features, with no pass over the rows beforehand."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import sparse

from automl.core.arrays import Array
from automl.core.compiling import njit
from automl.core.errors import OptionError
from automl.data.frames import find_column
from automl.data.schema import Column
from automl.data.table import Table
from automl.learners.ftrl.kernel import Features
from automl.runtime.encoders import DAY
from automl.runtime.hashing import HashedCells, HashedWords
from automl.runtime.profile import quantiles
from automl.runtime.stream_state import Layout
from automl.runtime.words import Corpus

LIMIT = 6.0  # on a standardised number
_MOST_PULL = 20.0  # standard deviations: so that one wild cell cannot flatten a column for good
_SETTLED = 30  # rows, after which the spread is trusted to tell what is wild
_MOST_BINS, _ROWS_PER_BIN = 16, 200
_MOST_CROSSES = 2_000
_CYCLES = ((DAY / 24, 24), (DAY, 7), (365.2425 * DAY / 12, 12))  # hour, weekday and month


class Source(NamedTuple):
    column: int
    edges: Array | None = None
    cycle: tuple[float, float] = (0, 0)


def hashed_cells(
    sources: Sequence[Source], groups: Sequence[Sequence[int]], first: int, size: int
) -> HashedCells:
    edges = np.full((len(sources), _MOST_BINS - 1), np.nan)
    for row, source in zip(edges, sources, strict=True):
        if source.edges is not None:
            row[:] = np.pad(source.edges, (0, len(row) - len(source.edges)), constant_values=np.inf)
    members = np.full((len(groups), max(map(len, groups), default=1)), -1)
    for row, group in zip(members, groups, strict=True):
        row[: len(group)] = group
    inputs = np.array([source.column for source in sources], dtype=np.int64)
    cycles = np.array([source.cycle for source in sources], dtype=float).reshape(-1, 2)
    return HashedCells(inputs, edges, cycles, members, first, size)


def reserved_slots(columns: Sequence[Column]) -> int:
    return 1 + 2 * sum(column.kind in ("number", "date") for column in columns)


def lay_out(
    columns: Sequence[Column],
    crosses: Sequence[Sequence[str] | str],
    size: int,
    first_rows: Array | None = None,
) -> Layout:
    """With `first_rows`, a number also falls in a bin between their quantiles, which lets it bend.

    A cross takes a number's bin, or its exact value if it has no bins or may be a code.
    """
    # Source i is column i as crosses take it.
    sources = [Source(at) for at in range(len(columns))]
    groups: list[Sequence[int]] = []
    numbers = [at for at, column in enumerate(columns) if column.kind in ("number", "date")]
    bins = dict(zip(numbers, _edges(first_rows, numbers), strict=True))
    for at, column in enumerate(columns):
        is_level = column.kind == "category" or column.maybe_code or column.caseless
        if not is_level and len(bins.get(at, ())):
            sources[at] = Source(at, bins[at])
        groups += [[at]] * is_level
        for cycle in _CYCLES if column.kind == "date" else ():
            groups.append([len(sources)])
            sources.append(Source(at, cycle=cycle))
    binned = [[at] for at, source in enumerate(sources) if source.edges is not None]
    groups += [*_crossed(columns, crosses), *binned]

    used = sorted({source for group in groups for source in group})
    hashed = sorted({sources[source].column for source in used})
    first, texts = reserved_slots(columns), [i for i, c in enumerate(columns) if c.kind == "text"]
    cells = hashed_cells(
        [sources[i]._replace(column=bisect_left(hashed, sources[i].column)) for i in used],
        [[bisect_left(used, source) for source in group] for group in groups],
        first,
        size,
    )
    # A text that repeats has a slot of its own too, so its words count for less.
    words = tuple(
        HashedWords(at, first, size, 0.5 if columns[at].caseless else 1.0) for at in texts
    )
    return Layout(
        numbers=np.array(numbers, int),
        hashed=np.array(hashed, int),
        cells=cells,
        n_binned=len(binned),
        texts=np.array(texts, int),
        words=words,
    )


def _edges(first_rows: Array | None, numbers: list[int]) -> list[Array]:
    n_bins = 0 if first_rows is None else min(_MOST_BINS, len(first_rows) // _ROWS_PER_BIN)
    if first_rows is None or n_bins < 3:
        return [np.empty(0)] * len(numbers)
    marks = quantiles(first_rows[:, numbers], np.arange(n_bins + 1) / n_bins).T
    # A flag is a straight line already.
    return [np.unique(own[1:-1]) if len(np.unique(own)) > 2 else np.empty(0) for own in marks]


def _crossed(
    columns: Sequence[Column], crosses: Sequence[Sequence[str] | str]
) -> list[tuple[int, ...]]:
    names = [column.name for column in columns]
    groups: list[tuple[int, ...]] = []
    for cross in crosses:
        given = [cross] if np.ndim(cross) == 0 else list(cross)
        if given == ["all"]:
            levelled = [at for at, c in enumerate(columns) if c.kind == "category" or c.maybe_code]
            groups += combinations(levelled[:_MOST_CROSSES], 2)
            continue
        members = {names.index(find_column(name, names, "crossed")) for name in given}
        if len(members) < 2:
            raise OptionError(
                f"A cross is two or more columns, or 'all' for every pair of categories, "
                f"not {cross!r}."
            )
        groups.append(tuple(sorted(members)))
    if len(groups) > _MOST_CROSSES:
        raise OptionError(
            f"That makes over {_MOST_CROSSES:,} crosses, which is the limit. Name the ones to use."
        )
    return list(dict.fromkeys(groups))


@dataclass
class OnlineEncoder:
    """Standardises each number by the rows before it, and hashes the rest."""

    layout: Layout
    moments: Array  # by number: how many cells, their mean, and their sum of squared deviations

    @classmethod
    def fresh(cls, layout: Layout) -> "OnlineEncoder":
        return cls(layout, np.zeros((len(layout.numbers), 3)))

    def scaling(self) -> tuple[Array, Array]:
        """Each number's mean and spread. The spread is infinite until its cells have varied."""
        count, mean, squares = self.moments.T
        return mean.copy(), np.where(squares > 0, np.sqrt(squares / count.clip(1)), np.inf)

    def encode(self, table: Table, *, learn: bool) -> Features:
        layout, values, corpus = self.layout, table.values, Corpus(table.texts)
        moments = np.array(self.moments)
        numbers = _standardise(values.take(layout.numbers, axis=1), moments, learn)
        if learn:
            self.moments = moments
        # Side by side, the columns' slots differ by whole tables, and slots wrap round.
        bags = [
            words(corpus.counts(values[:, [at]]))
            for at, words in zip(layout.texts, layout.words, strict=True)
        ]
        bag = sparse.hstack(bags, format="csr") if bags else sparse.csr_array((len(table), 1))
        return Features(numbers, layout.cells(values.take(layout.hashed, axis=1)), bag)


@njit(cache=True, nogil=True, error_model="numpy")
def _standardise(x: Array, moments: Array, learn: bool) -> Array:
    z = np.empty(x.shape, np.float32)
    for row in range(x.shape[0]):
        for i in range(x.shape[1]):
            count, mean, squares = moments[i, 0], moments[i, 1], moments[i, 2]
            spread = np.sqrt(squares / count) if squares > 0 else np.inf
            gap = x[row, i] - mean
            score = gap / spread
            z[row, i] = np.sign(score) * LIMIT if abs(score) > LIMIT else score
            if learn and abs(gap) < 1e150:  # Welford's update, for what can be squared
                if count >= _SETTLED and abs(score) > _MOST_PULL:
                    gap = np.sign(gap) * _MOST_PULL * spread
                share = 1 / (count + 1)
                moments[i, 0], moments[i, 1] = count + 1, mean + gap * share
                moments[i, 2] = squares + gap * gap * (1 - share)
    return z
