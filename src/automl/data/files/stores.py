"""The columns of a large file, gathered a chunk at a time in far less room than their text."""

from array import array
from typing import Any, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import union_categoricals

from automl.core.arrays import Array
from automl.data.cells import arrow_text, may_mention, without_blanks
from automl.data.numbers import has_leading_zeros, hides_versions, read_plain_numbers


class Store(Protocol):
    @property
    def nbytes(self) -> int: ...

    def add(self, cells: pd.Series) -> "Store":
        """This store with the cells in it, or another if this one cannot hold them."""

    def keep(self, is_kept: Array) -> None: ...

    def cells(self) -> Any: ...


class Numbers:
    """Text that is plain numbers. `mark` is the file's decimal mark, or "" if it shows none."""

    def __init__(self, mark: str) -> None:
        self._mark = mark
        self._values = array("d")  # grows where it lies, unlike NumPy's

    @property
    def nbytes(self) -> int:
        return 8 * len(self._values)

    def add(self, cells: pd.Series) -> Store:
        values = self._read(cells)
        if values is None or (not self._values and np.isnan(values).all()):
            return Words(self._as_text()).add(cells)
        self._values.frombytes(values.tobytes())
        return self

    def keep(self, is_kept: Array) -> None:
        self._values = array("d", self.cells()[is_kept].tobytes())

    def cells(self) -> Array:
        return np.frombuffer(self._values, dtype=np.float64)

    def _read(self, cells: pd.Series) -> Array | None:
        """None unless the numbers say all that the text does."""
        text = arrow_text(cells)
        if self._mark != "." and may_mention(text, r"\."):
            return None
        if self._mark == ",":
            cells = pd.Series(without_blanks(text), dtype="str")
        values, rest = read_plain_numbers(cells, self._mark)
        if rest is not None:
            return None
        is_whole = (np.isnan(values) | (values == np.rint(values))).all()
        if is_whole and ((np.abs(values) >= 2**53).any() or has_leading_zeros(text, values)):
            return None
        return None if not is_whole and hides_versions(cells, values) else values

    def _as_text(self) -> Any:
        values = self.cells()
        text = pa.array(values, from_pandas=True).cast(pa.large_string())
        is_long = (np.abs(values) >= 1e9) & (np.abs(values) < 2**53) & (values % 1 == 0)
        if is_long.any():
            digits = pa.array(np.where(is_long, values, 0).astype(np.int64))  # not as 1.2e+10
            text = pc.if_else(is_long, digits.cast(pa.large_string()), text)
        return pc.replace_substring(text, ".", ",") if self._mark == "," else text


class Words:
    """Text, with each value written once."""

    def __init__(self, earlier: Any = None) -> None:
        self._pieces: list[Any] = [] if earlier is None else [earlier.dictionary_encode()]
        self.nbytes: int = sum(piece.nbytes for piece in self._pieces)

    def add(self, cells: pd.Series) -> Store:
        text = pa.chunked_array(pa.array(cells.astype("str").array)).combine_chunks()
        self._pieces.append(text.dictionary_encode())
        self.nbytes += self._pieces[-1].nbytes
        return self

    def keep(self, is_kept: Array) -> None:
        parts = _split_like(is_kept, self._pieces)
        self._pieces = [
            piece.filter(part).dictionary_decode().dictionary_encode()
            for piece, part in zip(self._pieces, parts, strict=True)
        ]
        self.nbytes = sum(piece.nbytes for piece in self._pieces)

    def cells(self) -> Any:
        return pd.arrays.ArrowExtensionArray(pa.chunked_array(self._pieces).combine_chunks())


class AsGiven:
    def __init__(self) -> None:
        self._pieces: list[pd.Series] = []
        self.nbytes = 0

    def add(self, cells: pd.Series) -> Store:
        self._pieces.append(cells.copy())  # or it would hold on to its neighbours
        self.nbytes += cells.nbytes
        return self

    def keep(self, is_kept: Array) -> None:
        parts = _split_like(is_kept, self._pieces)
        self._pieces = [piece[part] for piece, part in zip(self._pieces, parts, strict=True)]
        self.nbytes = sum(piece.nbytes for piece in self._pieces)

    def cells(self) -> Any:
        if all(isinstance(piece.dtype, pd.CategoricalDtype) for piece in self._pieces):
            return union_categoricals(self._pieces, ignore_order=True)
        return pd.concat(self._pieces, ignore_index=True)


def _split_like(whole: Array, pieces: list[Any]) -> list[Array]:
    return np.split(whole, np.cumsum([len(piece) for piece in pieces[:-1]], dtype=int))
