"""The table in an Excel or OpenDocument workbook, with each cell in its own type."""

import io
from collections.abc import Collection, Sequence
from datetime import date, datetime, time

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from automl.core.errors import DataError, FileError, listing
from automl.core.findings import Finding
from automl.data.files.header import Row, count_named, find_header, first_rows
from automl.data.files.sheet import Request, check_width, tidy


def read_workbook(data: bytes, request: Request) -> pd.DataFrame:
    """Read the sheet whose header has the most `expected` names, and of those the largest."""
    expected = request.expected
    pages = [(page, _top(page, expected)) for page in _visible_pages(data) if page.height]
    if not pages:
        raise DataError("every sheet of the workbook is empty or hidden.")
    page, top = max(
        pages, key=lambda p: (count_named(p[1][-1], expected), p[0].height * p[0].width)
    )
    check_width(page.width)
    cells = [[_native(cell) for cell in row] for row in page.to_python()[len(top) :]]
    body = pd.DataFrame(cells, columns=range(len(top[-1])), dtype=object)
    if others := [other.name for other, _ in pages if other is not page]:
        text = (
            f"Read the sheet {page.name!r}, and not {listing(others)}. "
            "To use another, save it as a file of its own."
        )
        request.findings.append(Finding("other_sheets", text))
    (frame,) = tidy(top, [body], request)
    return frame.infer_objects()


def _visible_pages(data: bytes) -> list[CalamineSheet]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return [
            book.get_sheet_by_name(page.name, load_merged_cells=False)
            for page in book.sheets_metadata
            if page.typ == SheetTypeEnum.WorkSheet and page.visible == SheetVisibleEnum.Visible
        ]
    except (CalamineError, OSError) as error:
        raise FileError(
            f"it is not a workbook that opens ({error}). Save it again, with no password."
        ) from error


def _top(page: CalamineSheet, expected: Collection[str]) -> Sequence[Row]:
    """Any titles, and then the header."""
    rows = first_rows([_spelled(cell) for cell in row] for row in page.to_python(nrows=500))
    return rows[: find_header(rows, expected) + 1]


def _spelled(cell: object) -> str:
    return str(_native(cell) if isinstance(cell, float) else cell)


def _native(cell: object) -> object:
    """A workbook has no integers, and stores a date as it does a midnight."""
    if type(cell) is float and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    if type(cell) is date:
        return datetime.combine(cell, time())
    return None if cell == "" else cell
