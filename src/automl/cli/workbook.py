"""Results as an Excel workbook in which numbers are numbers, and text is never a formula."""

import math
import re
from collections.abc import Iterable
from datetime import date, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter
from xlsxwriter.exceptions import XlsxFileError

from automl.core.errors import FileError
from automl.data.frames import locate
from automl.data.schema import Schema
from automl.data.table import Table

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_575, 16_384, 32_767
_WHOLE = re.compile(r"0|-?[1-9]\d{0,14}")
_DECIMAL = re.compile(r"-?(0|[1-9]\d{0,14})\.\d+")
_DIGITS = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")
_CODE = re.compile(r"[-+]?(0\d+|\d{16,})")  # as a number it would lose a zero, or be rounded
_DAY = re.compile(r"(19|2\d)\d\d-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?")


def with_types(given: pd.DataFrame, schema: Schema, table: Table) -> pd.DataFrame:
    """A text file's cells as a spreadsheet would hold them, where that loses nothing."""
    if "separator" not in given.attrs:
        return given
    typed = given.astype(object)
    positions = locate([column.name for column in schema.columns], list(given.columns))
    read = dict(zip(positions, zip(schema.columns, table.values.T, strict=True), strict=True))
    for position, (name, cells) in enumerate(given.items()):
        column, values = read.get(position, (None, np.empty(0)))
        if column is not None and column.kind == "number" and not column.percent:
            # The model's own reading settles whether 1.234 is a thousand and more.
            typed[name] = [
                value if value == value and _is_quantity(cell) else cell
                for cell, value in zip(cells.tolist(), values.tolist(), strict=True)
            ]
        else:
            may_be_number = column is None or column.kind == "number"
            has_points = may_be_number and given.attrs["separator"] != ";"
            typed[name] = pd.Series([_typed(c, has_points) for c in cells], given.index, object)
    return typed


def _is_quantity(cell: str) -> bool:
    return bool(_DIGITS.fullmatch(cell)) and not _CODE.fullmatch(cell)


def _typed(cell: Any, has_points: bool) -> Any:
    if not isinstance(cell, str):
        return cell
    if _WHOLE.fullmatch(cell):
        return int(cell)
    if has_points and _DECIMAL.fullmatch(cell):
        return float(cell)
    try:
        return datetime.fromisoformat(cell) if _DAY.fullmatch(cell) else cell
    except ValueError:
        return cell


def write_workbook(pieces: Iterable[pd.DataFrame], path: Path) -> None:
    try:
        with xlsxwriter.Workbook(path, {"constant_memory": True, "remove_timezone": True}) as book:
            page = _Page(book)
            for piece in pieces:
                page.add(piece)
    except XlsxFileError as error:
        raise FileError(f"Cannot write the workbook: {error}.") from error


class _Page:
    def __init__(self, book: Any) -> None:
        self.sheet, self.n_rows = book.add_worksheet("results"), 0
        self.heading = book.add_format({"bold": True, "bottom": 1})
        self.day = book.add_format({"num_format": "yyyy-mm-dd"})
        self.moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})

    def add(self, piece: pd.DataFrame) -> None:
        if self.n_rows + len(piece) > _MOST_ROWS or piece.shape[1] > _MOST_COLUMNS:
            raise _too_large(f"{_MOST_ROWS:,} rows of {_MOST_COLUMNS:,} columns")
        if not self.n_rows:
            self.sheet.freeze_panes(1, 0)
            for at, (name, cells) in enumerate(piece.items()):
                self._write_text(at, name, self.heading)
                lengths = [
                    min(12, len(str(c))) if isinstance(c, float) else len(str(c))
                    for c in cells.head(200)
                ]
                self.sheet.set_column(at, at, min(60, max([len(name) + 2, *lengths]) + 2))
        for row in piece.astype(object).where(piece.notna(), None).to_numpy().tolist():
            self.n_rows += 1
            for at, cell in enumerate(row):
                if cell is not None:
                    self._write(at, cell)
        self.sheet.autofilter(0, 0, self.n_rows, piece.shape[1] - 1)

    def _write(self, at: int, cell: Any) -> None:
        if isinstance(cell, bool):
            self.sheet.write_boolean(self.n_rows, at, cell)
        elif _is_number(cell):
            self.sheet.write_number(self.n_rows, at, cell)
        elif isinstance(cell, date) and cell.year >= 1900:
            has_time = isinstance(cell, datetime) and cell.time() != datetime.min.time()
            self.sheet.write_datetime(self.n_rows, at, cell, self.moment if has_time else self.day)
        elif len(text := str(cell)) > _LONGEST_TEXT:
            raise _too_large(f"{_LONGEST_TEXT:,} characters in a cell")
        elif text:
            self._write_text(at, text)

    def _write_text(self, at: int, text: str, *style: Any) -> None:
        if text.startswith("<r>"):  # whole, XlsxWriter would take it for its own markup
            self.sheet.write_rich_string(self.n_rows, at, *text[:2], text[2:], *style)
        else:
            self.sheet.write_string(self.n_rows, at, text, *style)


def _is_number(cell: Any) -> bool:
    """A spreadsheet would round a long id."""
    return (
        math.isfinite(cell)
        if isinstance(cell, float)
        else isinstance(cell, int) and abs(cell) < 10**15
    )


def _too_large(most: str) -> FileError:
    return FileError(f"A workbook holds at most {most}. Write a .csv or .parquet file instead.")
