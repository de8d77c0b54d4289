"""Each column's kind and spelling, fixed at fit time so that nothing is guessed twice."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from automl.core.arrays import Array
from automl.core.errors import DataError, listing, suggestion
from automl.core.plain import plain
from automl.data.cells import (
    DOUBTFUL,
    NOTHING,
    NUMBER_TYPES,
    PLACEHOLDERS,
    TRUTHS,
    distinct,
    fold,
    spell,
)
from automl.data.dates import read_dates, read_plain_dates, show_date, split_moments
from automl.data.frames import columns_of, labels_of, locate
from automl.data.levels import is_yes_or_no
from automl.data.numbers import (
    frame_mark,
    read_duration,
    read_number,
    read_plain_numbers,
    shown_mark,
)
from automl.data.table import UNSEEN, Table, side_by_side, text_code

Kind = Literal["number", "category", "date", "text"]
Texts = dict[str, float]  # the code of each text met so far

DURATION = "h:m:s"  # the unit of a column of numbers like 26:00:30
_FEW_ROWS = 16  # up to here, plain Python is quicker than setting up arrays
_MANY_ROWS = 5_000  # from here, the cells cost more than the calls that it takes to reach them
_TYPED_NUMBERS = ("floating", "integer", "mixed-integer-float")  # as pandas names them


@plain("column")
class Column:
    name: str
    kind: Kind
    levels: tuple[str, ...] = ()  # of a category, as the user spelled them
    maybe_code: bool = False  # whole numbers, such as postcodes, that are also tried as categories
    missing: tuple[str, ...] = ()  # the user's own values for missing
    decimal: str = "."  # settles cells like 1,234
    unit: str = ""  # typed after the numbers, as in 12 kg
    day_first: bool | None = None  # settles cells like 01/02/2024
    nan_level: int | None = None  # a file's level, such as None, that pandas would read as NaN
    percent: Literal["", "points", "fractions"] = ""  # whether 7% is known to be 7 or 0.07 here
    caseless: bool = False  # texts that repeat, and so also serve as categories
    year_first: bool = False  # settles cells like 23-04-01

    def show(self, value: float) -> str:
        """A table cell as a person would write it; not for text columns."""
        if math.isnan(value):
            return "(missing)"
        if self.kind == "category":
            return "(unseen)" if value == UNSEEN else self.levels[int(value)]
        if self.kind == "date":
            return show_date(value)
        digits = 15 if float(value).is_integer() or abs(value) >= 1e6 else 7
        return f"{value:.{digits}g}"

    def read(self, cells: pd.Series, texts: Texts) -> tuple[Array, Array]:
        """The cells' values and whether each was unreadable. New texts are added to `texts`."""
        if self.kind == "number":
            values, rest = read_plain_numbers(cells, self.decimal)
            if self.missing:
                values = np.where(np.isin(values, list(self._missing_numbers)), np.nan, values)
        elif self.kind == "date" and not self.missing:
            values, rest = read_plain_dates(cells)
        else:
            return self._read_distinct(cells, texts)
        unreadable = np.zeros(len(cells), dtype=bool)
        if rest is None:
            return values, unreadable
        values = values.copy()
        if self.kind == "date" and len(rest) >= _MANY_ROWS:
            is_split, days, clocks = split_moments(cells)
            midnights, unreadable[is_split] = self._read_distinct(days, texts)
            values[is_split] = midnights + self._read_distinct(clocks, texts)[0]
            rest = np.flatnonzero(~is_split)
        others = cells if len(rest) == len(cells) else cells.iloc[rest]
        values[rest], unreadable[rest] = self._read_distinct(others, texts)
        return values, unreadable

    def _read_distinct(self, cells: pd.Series, texts: Texts) -> tuple[Array, Array]:
        codes, different = distinct(cells)
        read = self.read_each(different, texts)
        values = np.array(read, dtype=np.float64).take(codes)
        if None not in read:
            return values, np.zeros(len(cells), dtype=bool)
        return values, np.array([value is None for value in read]).take(codes)

    def read_each(self, cells: Sequence[Any], texts: Texts) -> list[float | None]:
        """Each cell's value: NaN if it is missing, None if it is unreadable."""
        if self.missing:
            cells = [None if self.is_declared_missing(cell) else cell for cell in cells]
        if self.kind == "number":
            return [self._number(cell) for cell in cells]
        if self.kind == "category":
            return [self._level(cell) for cell in cells]
        if self.kind == "text":
            spelled = map(spell, cells)
            return [_text(fold(text) if self.caseless else text, texts) for text in spelled]
        written = list(map(spell, cells))
        return list(map(_or_blank, read_dates(written, self.day_first, self.year_first), written))

    def is_declared_missing(self, cell: object) -> bool:
        return fold(spell(cell)) in self._missing_keys or (
            self.kind == "number" and self._number(cell) in self._missing_numbers
        )

    def _number(self, cell: object) -> float | None:
        if isinstance(cell, NUMBER_TYPES):
            return float(cell)
        if isinstance(cell, str):
            if self.unit == DURATION:
                return _or_blank(read_duration(cell.strip()), cell)
            value = read_number(cell.strip(), self.decimal, self.unit)
            if value and self.percent == "fractions" and "%" in cell:
                return round(value / 100, 15)
            return _or_blank(value, cell)
        if hasattr(cell, "total_seconds"):
            return cell.total_seconds()
        text = spell(cell)
        return _or_blank((read_duration if self.unit == DURATION else read_number)(text), text)

    def _level(self, cell: object) -> float:
        if not (text := spell(cell)):
            return math.nan
        if (code := self._codes.get(text)) is not None:
            return code
        if (code := self._folded_codes.get(key := fold(text))) is not None:
            return code
        if key in PLACEHOLDERS:
            return math.nan
        # Other readers turn the level 02134 into the number 2134, and TRUE into 1.
        is_padded_code = key.isdigit() and key.startswith("0") and key != "0"
        number = None if is_padded_code else read_number(text)
        return UNSEEN if number is None else self._numbered_codes.get(number, UNSEEN)

    @cached_property
    def _codes(self) -> dict[str, float]:
        return {level: float(code) for code, level in enumerate(self.levels)}

    @cached_property
    def _folded_codes(self) -> dict[str, float]:
        codes = {fold(level): code for level, code in self._codes.items()}
        if not is_yes_or_no(codes):
            return codes
        meant = {TRUTHS.get(key): code for key, code in codes.items()}
        return {word: meant[truth] for word, truth in TRUTHS.items()} | codes

    @cached_property
    def _numbered_codes(self) -> dict[float | None, float]:
        return {read_number(level): code for level, code in self._codes.items()}

    @cached_property
    def _missing_keys(self) -> set[str]:
        return {fold(text) for text in self.missing}

    @cached_property
    def _missing_numbers(self) -> set[float]:
        return {number for number in map(read_number, self.missing) if number is not None}


def _or_blank(value: float | None, text: str) -> float | None:
    return math.nan if value is None and fold(text) in PLACEHOLDERS else value


def _text(text: str, texts: Texts) -> float:
    if len(text) < 10 and ((key := fold(text)) in NOTHING or key in DOUBTFUL):
        return math.nan
    text = unicodedata.normalize("NFC", text).replace("\r\n", "\n")
    if text not in texts:
        texts[text] = text_code(text)
    return texts[text]


def _are_fractions(values: Array, cells: pd.Series) -> bool:
    """Whether percentages come as 0.07, which is how a workbook holds what it shows as 7%."""
    known = np.abs(values[~np.isnan(values)])
    is_small = (known <= 1).all() and (known % 1).any()
    return bool(is_small) and not any("%" in spell(cell) for cell in cells.tolist())


def _columns_at(frame: pd.DataFrame, positions: Array) -> list[pd.Series]:
    if 4 * len(positions) < frame.shape[1]:  # taking them one by one costs four times as much
        return [frame.iloc[:, at] for at in positions]
    every = columns_of(frame)
    return [every[at] for at in positions]


def _python_cells(frame: pd.DataFrame) -> Array:
    if len(frame) == 1:
        # Several times quicker, but it may turn a long whole number into a float.
        row = frame.iloc[0]
        if row.dtype.kind != "f" or not (np.abs(row.to_numpy(float)) >= 2**53).any():
            return row.to_numpy(dtype=object)[None]
    return frame.to_numpy(dtype=object)


@lru_cache(maxsize=8)
def _positions(wanted: tuple[str, ...], given: tuple[object, ...]) -> Array:
    """Where each wanted column is, or -1."""
    found = locate(wanted, [str(name) for name in given])
    return np.array([-1 if at is None else at for at in found], dtype=np.intp)


@dataclass(frozen=True)
class Parsed:
    table: Table
    unreadable: Array  # True where a cell held something that could not be read


@plain("schema")
class Schema:
    columns: tuple[Column, ...]  # those that models see
    input_names: tuple[str, ...]  # every column of X at fit time, in order
    separator: str = ""  # of the training file, if there was one

    def parse(self, frame: pd.DataFrame) -> Parsed:
        """Read new rows as the training rows were read. Columns are matched by name."""
        positions = self._locate(labels_of(frame))
        separator = frame.attrs.get("separator") or ""
        texts: Texts = {}
        read = self._read_few if len(frame) <= _FEW_ROWS else self._read_many
        values, unreadable = read(frame, positions, separator, texts)
        for at in self._in_points:
            if _are_fractions(values[:, at], frame.iloc[:, positions[at]]):
                values[:, at] = (100 * values[:, at]).round(12)
        if self.separator and not separator:
            for at, level in self._nan_levels.items():
                values[np.isnan(values[:, at]), at] = level
        return Parsed(Table(values, tuple(texts)), unreadable)

    def _read_few(
        self, frame: pd.DataFrame, positions: Array, separator: str, texts: Texts
    ) -> tuple[Array, Array]:
        cells = _python_cells(frame)[:, positions]
        values, unreadable = np.empty(cells.shape), np.zeros(cells.shape, dtype=bool)
        is_left, numbers = ~self._is_bare_number, cells[:, self._is_bare_number]
        if infer_dtype(numbers.ravel(), skipna=False) in _TYPED_NUMBERS:
            values[:, self._is_bare_number] = numbers
        else:
            is_left[:] = True
        shown = shown_mark(cells[:, is_left & self._is_number].ravel().tolist())
        columns, left = self._respelled(shown, separator), np.flatnonzero(is_left)
        if len(left):
            each = zip(left.tolist(), cells.T[left].tolist(), strict=True)
            read = np.array([columns[at].read_each(own, texts) for at, own in each], dtype=object)
            values[:, left], unreadable[:, left] = read.T, np.equal(read.T, np.array(None))
        return values, unreadable

    def _read_many(
        self, frame: pd.DataFrame, positions: Array, separator: str, texts: Texts
    ) -> tuple[Array, Array]:
        unreadable = np.zeros((len(frame), len(positions)), dtype=bool)
        values: dict[int, Array] = {}
        is_typed = np.array([dtype.kind in "iuf" for dtype in frame.dtypes.tolist()])
        is_bulk = is_typed[positions] & self._is_bare_number
        if len(frame) < _MANY_ROWS and is_bulk.any():
            typed = frame if is_typed.all() else frame.iloc[:, is_typed]
            bulk = typed.to_numpy(dtype=np.float64, na_value=np.nan).T
            places = (np.cumsum(is_typed) - 1)[positions].tolist()
            values = {at: bulk[places[at]] for at in np.flatnonzero(is_bulk).tolist()}
        shown = frame_mark(frame, positions[self._is_number & ~is_typed[positions]].tolist())
        columns = self._respelled(shown, separator)
        left = [at for at in range(len(columns)) if at not in values]
        for at, cells in zip(left, _columns_at(frame, positions[left]), strict=True):
            values[at], is_unreadable = columns[at].read(cells, texts)
            if is_unreadable.any():
                unreadable[:, at] = is_unreadable
        return side_by_side([values[at] for at in range(len(positions))], len(frame)), unreadable

    def _locate(self, given: tuple[object, ...]) -> Array:
        positions = _positions(self._names, given)
        if (positions < 0).any():
            lacking = [self._names[at] for at in np.flatnonzero(positions < 0)]
            others = [name for name in map(str, given) if name not in self.input_names]
            hint = suggestion(lacking[0], others)
            raise DataError(
                f"The model needs the column{'s' * (len(lacking) > 1)} {listing(lacking, 20)}, "
                "which the new data lacks. "
                + (hint if hint.startswith("Did") else "Columns are matched by name.")
            )
        return positions

    def _respelled(self, shown: str, separator: str) -> Sequence[Column]:
        """The columns, for a file whose decimal mark is not training's, or may not be."""
        is_foreign = bool(separator) and (separator == ";") != (self.separator == ";")
        if not (shown or is_foreign) or self._marks == {shown} or self._marks >= {".", ","}:
            return self.columns
        return [replace(c, decimal=shown) if c.kind == "number" else c for c in self.columns]

    @cached_property
    def _names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def _is_number(self) -> Array:
        return np.array([column.kind == "number" for column in self.columns], dtype=bool)

    @cached_property
    def _is_bare_number(self) -> Array:
        """The columns in which a typed number is its own value."""
        return self._is_number & np.array([not c.missing for c in self.columns], dtype=bool)

    @cached_property
    def _marks(self) -> set[str]:
        return {column.decimal for column in self.columns if column.kind == "number"}

    @cached_property
    def _in_points(self) -> list[int]:
        return [at for at, column in enumerate(self.columns) if column.percent == "points"]

    @cached_property
    def _nan_levels(self) -> dict[int, int]:
        return {at: c.nan_level for at, c in enumerate(self.columns) if c.nan_level is not None}
