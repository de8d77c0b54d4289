"""A category whose levels are not all known beforehand, as in a stream."""

import string
from collections.abc import Sequence
from dataclasses import fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from automl.core.arrays import Array
from automl.core.compiling import njit
from automl.core.plain import plain
from automl.data.cells import DOUBTFUL, NOTHING, TRUTHS, arrow_text, distinct, fold, spell
from automl.data.schema import Column, Texts
from automl.data.table import UNSEEN

_VACANT = -1
_SPACE, _TILDE, _POINT, _COMMA, _ZERO = b" ~.,0"
_LOWER = np.array(list(bytes(range(256)).lower()), np.uint64)
_IS_SIGN = np.array([not _SPACE < n <= _TILDE or n in b".," for n in range(256)], np.uint8)


@plain("hashed_column")
class HashedColumn(Column):
    """A listed level is its position, as in any category. Any other is its hash, below `UNSEEN`."""

    @staticmethod
    def like(column: Column, **changes: Any) -> "HashedColumn":
        same = {field.name: getattr(column, field.name) for field in fields(column)}
        return HashedColumn(**same | changes)

    def show(self, value: float) -> str:
        return "(a rare or late level)" if value < UNSEEN else super().show(value)

    def read(self, cells: pd.Series, texts: Texts) -> tuple[Array, Array]:
        values, is_plain = np.empty(len(cells)), np.zeros(len(cells), dtype=bool)
        if (text := arrow_text(cells)) is not None:
            done = 0
            for piece in getattr(text, "chunks", [text]):
                own = slice(done, done := done + len(piece))
                hashes, is_plain[own] = _hashes(piece)
                _look_up(hashes, *self._known, values[own])
        if not is_plain.all():
            codes, different = distinct(cells[~is_plain])
            values[~is_plain] = np.array(self.read_each(different, texts))[codes]
        return values, np.zeros(len(cells), dtype=bool)

    def read_each(self, cells: Sequence[Any], texts: Texts) -> list[float | None]:
        values = np.empty(len(cells))
        _look_up(_folded_hashes(cells), *self._known, values)
        return [*values.tolist()]

    @cached_property
    def _known(self) -> tuple[Array, Array]:
        """A hash table of the spellings that mean a listed level or nothing, and their codes."""
        unpadded = [level.lstrip("0") for level in self.levels if level.isdecimal()]
        others = [*self.missing, *NOTHING, *DOUBTFUL, *TRUTHS, *string.ascii_letters, *unpadded]
        spellings = [*others, *self.levels]  # on a clash, the later one counts
        pairs = zip(_folded_hashes(spellings), Column.read_each(self, spellings, {}), strict=True)
        codes = {key: code for key, code in pairs if code != UNSEEN}
        size = 2 ** (16 * len(codes)).bit_length()
        keys, values = np.full(size, _VACANT), np.empty(size)
        for key, code in codes.items():
            at = key % size
            while keys[at] != _VACANT:
                at = (at + 1) % size
            keys[at], values[at] = key, code
        return keys, values


def _folded_hashes(cells: Sequence[Any]) -> Array:
    keys = [text if len(text) == 1 else fold(text) for text in map(spell, cells)]
    return _hashes(pa.array([key.encode(errors="replace") for key in keys], pa.large_binary()))[0]


def _hashes(text: Any) -> tuple[Array, Array]:
    text = text.fill_null("") if text.null_count else text
    text = text.cast(pa.large_string()) if text.type == pa.string() else text
    _, offsets, content = text.buffers()
    ends = np.frombuffer(offsets, np.int64)[text.offset : text.offset + len(text) + 1]
    letters = np.frombuffer(content or b"", np.uint8)
    ends.flags.writeable = letters.flags.writeable = False  # one type, so one compilation
    return _hash_cells(letters, ends)


@njit(cache=True, nogil=True)
def _look_up(hashes: Array, keys: Array, codes: Array, values: Array) -> None:
    mask = len(keys) - 1
    for row in range(len(hashes)):
        at = hashes[row] & mask
        while (keys[at] != hashes[row]) & (keys[at] != _VACANT):
            at = (at + 1) & mask
        code, late = codes[at], UNSEEN - 1 - hashes[row]
        values[row] = late if keys[at] == _VACANT else code


@njit(cache=True, nogil=True)
def _hash_cells(letters: Array, ends: Array) -> tuple[Array, Array]:
    """Each cell's hash, in few enough bits for a float, and whether it needed no more folding.

    The hash is FNV-1a of the cell in lower case. A lone letter stands for itself, case and all.
    """
    hashes, is_plain = np.empty(len(ends) - 1, np.int64), np.empty(len(ends) - 1, np.bool_)
    for row in range(len(hashes)):
        start, stop = ends[row], ends[row + 1]
        key, signs = np.uint64(0xCBF29CE484222325), 0
        for at in range(start, stop):
            letter = letters[np.uint64(at)]
            key = (key ^ _LOWER[letter]) * np.uint64(0x100000001B3)
            signs |= _IS_SIGN[letter]
        is_plain[row] = not signs or _is_folded(letters, start, stop)
        key = np.uint64(letters[start]) if stop - start == 1 else key
        hashes[row] = key & np.uint64(2**52 - 1)
    return hashes, is_plain


@njit(cache=True, nogil=True)
def _is_folded(letters: Array, start: int, stop: int) -> bool:
    """Whether `fold` would surely change nothing in this cell but its case."""
    last = _SPACE
    for at in range(start, stop):
        letter = letters[at]
        if letter < _SPACE or letter > _TILDE or letter == last == _SPACE:
            return False
        if stop - at <= 3 and letter in (_POINT, _COMMA) and letters[stop - 1] == _ZERO:
            return False  # as in 12.0 and 12,00
        last = letter
    return last not in (_SPACE, _POINT)
