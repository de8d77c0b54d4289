"""A category whose levels are not all known beforehand, as in a stream."""

import string
from collections.abc import Sequence
from dataclasses import fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numba import njit

from automl.core.arrays import Array
from automl.core.plain import plain
from automl.data.cells import DOUBTFUL, NOTHING, TRUTHS, arrow_text, distinct, fold, spell
from automl.data.schema import Column, Texts
from automl.data.table import UNSEEN

_SPACE, _TILDE, _POINT, _COMMA, _ZERO, _UPPER_A, _UPPER_Z = b" ~.,0AZ"


@plain("hashed_column")
class HashedColumn(Column):
    """A listed level is its position, as in any category. Any other is its hash, below `UNSEEN`."""

    @staticmethod
    def like(column: Column, **changes: Any) -> "HashedColumn":
        same = {field.name: getattr(column, field.name) for field in fields(column)}
        return HashedColumn(**same | {"kind": "category", "maybe_code": False} | changes)

    def show(self, value: float) -> str:
        return "(a rare or late level)" if value < UNSEEN else super().show(value)

    def read(self, cells: pd.Series, texts: Texts) -> tuple[Array, Array]:
        values, is_plain = np.empty(len(cells)), np.zeros(len(cells), dtype=bool)
        if (text := arrow_text(cells)) is not None:
            text = text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
            hashes, is_plain = _hashes(text.fill_null(""))
            values = self._values(hashes)
        if len(rest := np.flatnonzero(~is_plain)):
            codes, different = distinct(cells.iloc[rest])
            values[rest] = self._values(_folded_hashes(different))[codes]
        return values, np.zeros(len(cells), dtype=bool)

    def read_each(self, cells: Sequence[Any], texts: Texts) -> list[float | None]:
        return self._values(_folded_hashes(cells)).tolist()

    def _values(self, hashes: Array) -> Array:
        known, codes = self._known
        positions = known.get_indexer(hashes)
        return np.where(positions < 0, UNSEEN - 1 - hashes, codes[positions])

    @cached_property
    def _known(self) -> tuple[pd.Index, Array]:
        """The hashes of the spellings that mean a listed level or nothing, and their codes."""
        unpadded = [level.lstrip("0") for level in self.levels if level.isdecimal()]
        others = [*self.missing, *NOTHING, *DOUBTFUL, *TRUTHS, *string.ascii_letters, *unpadded]
        spellings = [*others, *self.levels]  # on a clash, the later one counts
        pairs = zip(_folded_hashes(spellings), Column.read_each(self, spellings, {}), strict=True)
        codes = {key: code for key, code in pairs if code != UNSEEN}
        return pd.Index(list(codes)), np.array(list(codes.values()), dtype=float)


def _folded_hashes(cells: Sequence[Any]) -> Array:
    keys = [text if len(text) == 1 else fold(text) for text in map(spell, cells)]
    return _hashes(pa.array([key.encode(errors="replace") for key in keys], pa.large_binary()))[0]


def _hashes(text: Any) -> tuple[Array, Array]:
    text = text.cast(pa.large_binary())
    _, offsets, content = text.buffers()
    ends = np.frombuffer(offsets, np.int64)[text.offset : text.offset + len(text) + 1]
    letters = np.frombuffer(content or b"", np.uint8)
    ends.flags.writeable = letters.flags.writeable = False  # one type, so one compilation
    return _hash_cells(letters, ends)


@njit(cache=True, nogil=True)
def _hash_cells(letters: Array, ends: Array) -> tuple[Array, Array]:
    """Each cell's hash, in few enough bits for a float, and whether it needed no more folding.

    The hash is FNV-1a of the cell in lower case. A lone letter keeps its case.
    """
    hashes, is_plain = np.empty(len(ends) - 1, np.int64), np.empty(len(ends) - 1, np.bool_)
    for row in range(len(hashes)):
        start, stop = ends[row], ends[row + 1]
        key, is_odd, last = np.uint64(0xCBF29CE484222325), False, _SPACE
        for at in range(start, stop):
            letter = letters[np.uint64(at)]
            is_odd |= (letter < _SPACE) | (letter > _TILDE) | (letter == last == _SPACE)
            is_upper = (letter >= _UPPER_A) & (letter <= _UPPER_Z) & (stop - start > 1)
            key = (key ^ np.uint64(letter + 32 * is_upper)) * np.uint64(0x100000001B3)
            last = letter
        if stop > start:
            is_odd |= (last == _SPACE) | (last == _POINT)
        for at in range(max(start, stop - 3), stop - 1):  # as in 12.0 and 12,00
            is_odd |= (last == _ZERO) & ((letters[at] == _POINT) | (letters[at] == _COMMA))
        hashes[row], is_plain[row] = key & np.uint64(2**52 - 1), not is_odd
    return hashes, is_plain
