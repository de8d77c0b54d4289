"""A training file of any size: held compactly if it is large, and sampled if memory is short."""

import os
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa

from automl.core.arrays import Array
from automl.core.findings import Finding
from automl.data.files.formats import read_in_chunks
from automl.data.files.sheet import Sheet
from automl.data.files.stores import AsGiven, Numbers, Store, Words
from automl.data.frames import columns_of, locate
from automl.data.numbers import frame_mark
from automl.data.origin import Origin

CHUNK_BYTES = 2**22
_FEW_CHUNKS = 6  # a file of no more is left as `read_table` gives it
_MEMORY_SHARE = 0.4  # for the cells and the table made of them; the rest is for training
_THINNING = 0.8  # by steps, so that a little more or less free memory gives the same sample


def read_for_training(
    source: str | os.PathLike[str], *, expected: Collection[str], memory: float
) -> Sheet:
    """What `prepare` needs of a file, in a share of `memory` bytes.

    In a large file, plain numbers come as floats and other text as Arrow dictionaries. The
    `expected` columns stay as written.
    """
    chunks = read_in_chunks(
        source, expected=expected, chunk_bytes=CHUNK_BYTES, whole_bytes=_FEW_CHUNKS * CHUNK_BYTES
    )
    head = list(islice(chunks, 2))
    if len(head) == 1:
        return head[0]
    first = head[0].frame
    names = list(first.columns)
    as_written = [names[at] for at in locate(list(expected), names) if at is not None]
    gathering = _Gathering(first, as_written, _MEMORY_SHARE * memory)
    del first
    findings: tuple[Finding, ...] = ()
    # Storing a chunk takes about as long as parsing the next, and Arrow lets both run at once.
    with ThreadPoolExecutor(1) as storer:
        storing = storer.submit(lambda: None)
        for sheet in _emptying(head, chunks):
            storing.result()
            storing = storer.submit(gathering.add, sheet.frame)
            findings += sheet.findings
        storing.result()
    return Sheet(gathering.frame(), (*findings, *gathering.findings()), gathering.origin())


def _emptying(head: list[Sheet], rest: Iterable[Sheet]) -> Iterator[Sheet]:
    while head:
        yield head.pop(0)
    yield from rest


class _Gathering:
    """Each row draws a lot, and stays while that is below a rate that falls as memory fills."""

    def __init__(self, first: pd.DataFrame, as_written: Collection[str], room: float) -> None:
        self._attrs, self._as_written, self._room = dict(first.attrs), set(as_written), room
        if "separator" in self._attrs and len(self._as_written) < first.shape[1]:
            self._attrs["decimal"] = frame_mark(first, range(first.shape[1]))
        self._stores: dict[str, Store] = {}
        self._random = np.random.default_rng(0)
        self._lots: list[Array] = []
        self._rows: list[Array] = []  # their positions in the file, once some are left out
        self._rate, self._n_seen, self._n_kept = 1.0, 0, 0

    def add(self, frame: pd.DataFrame) -> None:
        lots = self._random.random(len(frame), dtype=np.float32)
        n_before, self._n_seen = self._n_seen, self._n_seen + len(frame)
        if self._rate < 1:
            drawn = np.flatnonzero(lots < self._rate)
            frame, lots = frame.iloc[drawn], lots[drawn]
            self._rows.append(n_before + drawn)
        self._stores = {c.name: self._store(c.name, c).add(c) for c in columns_of(frame)}
        self._lots.append(lots)
        self._n_kept += len(frame)
        while self._n_kept > 1_000 and self._size() > self._room:
            self._thin()

    def frame(self) -> pd.DataFrame:
        columns = {}
        for name in list(self._stores):
            columns[name] = self._stores.pop(name).cells()
        frame = pd.DataFrame(columns, copy=False)
        frame.attrs = self._attrs
        pa.default_memory_pool().release_unused()
        return frame

    def origin(self) -> Origin | None:
        return Origin(np.concatenate(self._rows), self._n_seen) if self._rows else None

    def findings(self) -> Iterator[Finding]:
        if self._n_kept < self._n_seen:
            text = (
                f"The file's {self._n_seen:,} rows do not fit in memory, so the fit uses a random "
                f"{self._n_kept:,} of them, drawn from top to bottom. To learn from every row, use "
                "more memory or `automl stream`."
            )
            yield Finding("sampled", text, caution=True)

    def _store(self, name: str, cells: pd.Series) -> Store:
        if name in self._stores:
            return self._stores[name]
        if self._n_kept:  # a column with no name, and no value so far
            return Words(pa.nulls(self._n_kept, pa.large_string()))
        if name in self._as_written or not isinstance(cells.dtype, pd.StringDtype):
            return AsGiven()
        return Numbers(self._attrs["decimal"]) if "decimal" in self._attrs else Words()

    def _size(self) -> float:
        return sum(store.nbytes + 8 * self._n_kept for store in self._stores.values())

    def _thin(self) -> None:
        self._rate *= _THINNING
        lots = np.concatenate(self._lots)
        is_kept = lots < self._rate
        for store in self._stores.values():
            store.keep(is_kept)
        self._rows = [np.concatenate(self._rows or [np.arange(self._n_seen)])[is_kept]]
        self._lots, self._n_kept = [lots[is_kept]], int(np.count_nonzero(is_kept))
