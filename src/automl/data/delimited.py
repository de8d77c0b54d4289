"""Delimited text as a table of text. Arrow parses it; the rows that it refuses are mended here."""

import csv
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from statistics import mode

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from automl.core.errors import DataError
from automl.core.findings import Finding
from automl.core.limits import MAX_CELL_LENGTH
from automl.data.dialect import (
    NO_SEPARATOR,
    after_lines,
    find_separator,
    mend_quotes,
    records,
    split_lines,
    to_utf8,
)
from automl.data.header import NOTE, Row, filled, find_header, first_rows
from automl.data.sheet import Sheet, check_width, count_rows, tidy


def read_delimited(data: bytes, expected: Collection[str], keep_blank_rows: bool) -> Sheet:
    text, encoding = to_utf8(data)
    sheet = _read_text(text, expected, keep_blank_rows)
    findings = (*_odd_encoding(text, encoding), *sheet.findings)
    if sheet.frame.shape[1] == 1 and expected:
        lines = [*sheet.frame.columns, *sheet.frame.iloc[:, 0].dropna().tolist()]
        if table := split_lines(lines, expected):
            sheet = _read_text(table, expected, keep_blank_rows)
            findings += sheet.findings
    return Sheet(sheet.frame, findings)


def _odd_encoding(text: bytes, encoding: str) -> Iterator[Finding]:
    """A few accents can pass for another script, so show what was made of them."""
    is_usual = re.match("ascii|utf|.*1252", encoding, re.IGNORECASE)
    if not is_usual and (word := re.search(r"\w{0,12}[^\0-\x7f]\w{0,12}", text.decode())):
        said = f"Read as {encoding}, which gives {word[0]!r}. If that is garbled, save as UTF-8."
        yield Finding("encoding", said)


def _read_text(text: bytes, expected: Collection[str], keep_blank_rows: bool) -> Sheet:
    with _cells_up_to(MAX_CELL_LENGTH):
        separator, text = find_separator(text, expected)
        layout = _find_layout(mend_quotes(text, separator), separator, expected)
        # With one column, an empty line is how a spreadsheet writes a missing value.
        table, findings = _read_body(layout, keep_empty_lines=keep_blank_rows and layout.width == 1)
    sheet = tidy(layout.top, table.to_pandas(), keep_blank_rows)
    sheet.frame.attrs["separator"] = "" if separator == NO_SEPARATOR else separator
    return Sheet(sheet.frame, (*sheet.findings, *findings))


@dataclass(frozen=True)
class _Layout:
    text: bytes
    separator: str
    top: list[Row]  # any titles, and then the header
    top_lines: int
    width: int  # the header's, or more if the rows end in a separator

    def overflows(self, row: Row) -> bool:
        return bool(filled(row[len(self.top[-1]) :])) and not NOTE.match(row[0])

    def fault(self) -> DataError:
        """Describe the first row at fault. Arrow counts rows, and people need the line."""
        for line, row in _numbered(self.text, self.separator):
            if line > self.top_lines and self.overflows(row):
                return DataError(
                    f"line {line:,} has {len(row):,} cells, but the header has "
                    f"{len(self.top[-1]):,}: {self.separator.join(row)[:80]!r}. Put quotes round "
                    f"any value that contains {self.separator!r}, or name the extra column."
                )
        return DataError("its rows cannot be told apart. Check that each is on a line of its own.")


@contextmanager
def _cells_up_to(length: int) -> Iterator[None]:
    before = csv.field_size_limit(length)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _numbered(text: bytes, separator: str) -> Iterator[tuple[int, Row]]:
    """Each row, with the line that it starts on."""
    reader, line = records(text, separator), 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(
            f"line {line:,} has a cell longer than the limit of {MAX_CELL_LENGTH:,} characters. "
            "Shorten it, or leave its column out."
        ) from error


def _find_layout(text: bytes, separator: str, expected: Collection[str]) -> _Layout:
    rows = first_rows(row for _, row in _numbered(text, separator))
    if not any(map(filled, rows)):
        raise DataError("it has no column names and no values.")
    at = find_header(rows, expected)
    width = max(len(rows[at]), mode(len(row) for row in rows[at:] if row))
    check_width(width)
    reader = records(text, separator)
    top = [next(reader) for _ in range(at + 1)]
    # R quotes every name and row name, and leaves the row names without a heading.
    is_one_short = {len(row) for row in rows[1:] if row} == {len(rows[0]) + 1}
    if is_one_short and re.match(rb'"[^\r\n]*"\r?\n"', text) and any(r[-1] for r in rows[1:] if r):
        top[0].insert(0, "")
    return _Layout(text, separator, top, reader.line_num, max(width, len(top[-1])))


def _read_body(layout: _Layout, keep_empty_lines: bool) -> tuple[pa.Table, list[Finding]]:
    table, uneven = _parse(layout, keep_empty_lines)
    beyond_header = table.columns[len(layout.top[-1]) :]
    if any(_longest(pc.utf8_trim_whitespace(column)) for column in beyond_header) or any(
        column.nbytes > MAX_CELL_LENGTH and _is_too_long(column) for column in table.columns
    ):
        raise layout.fault()
    return _put_back(layout, table, uneven) if uneven else (table, [])


def _longest(column: pa.ChunkedArray) -> int:
    return pc.max(pc.binary_length(column)).as_py() or 0


def _is_too_long(column: pa.ChunkedArray) -> bool:
    # Counting bytes is free, and a cell has no more characters than bytes.
    return (
        _longest(column) > MAX_CELL_LENGTH
        and pc.max(pc.utf8_length(column)).as_py() > MAX_CELL_LENGTH
    )


def _parse(layout: _Layout, keep_empty_lines: bool) -> tuple[pa.Table, dict[int, str]]:
    """The rows of the right width, and the text of the others by their position among all."""
    schema = pa.schema((str(position), pa.large_string()) for position in range(layout.width))
    body = pa.py_buffer(layout.text)[after_lines(layout.text, layout.top_lines) :]
    uneven: dict[int, str] = {}
    if not body.size:
        return schema.empty_table(), uneven

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        uneven[row.number - 1] = row.text
        return "skip"

    def parse(is_even: bool) -> pa.Table:
        return arrow_csv.read_csv(
            pa.BufferReader(body),
            arrow_csv.ReadOptions(
                column_names=schema.names,
                use_threads=is_even,  # only one thread knows each row's number
                block_size=max(2**22 if is_even else 2**25, 2**11 * layout.width),
            ),
            arrow_csv.ParseOptions(
                delimiter=layout.separator,
                newlines_in_values=b'"' in layout.text,
                ignore_empty_lines=not keep_empty_lines,
                invalid_row_handler=None if is_even else set_aside,
            ),
            arrow_csv.ConvertOptions(
                column_types=schema, null_values=[""], strings_can_be_null=True, check_utf8=False
            ),
        )

    for is_even in (True, False):
        with suppress(pa.ArrowInvalid):
            return parse(is_even), uneven
    raise layout.fault()


def _put_back(
    layout: _Layout, table: pa.Table, uneven: dict[int, str]
) -> tuple[pa.Table, list[Finding]]:
    """Pad or trim the uneven rows, and return them to their places."""
    mended: dict[int, Row] = {}
    short: list[str] = []
    for position, text in uneven.items():
        try:
            row = next(csv.reader([text], delimiter=layout.separator))
        except csv.Error as error:
            raise layout.fault() from error
        if layout.overflows(row):
            raise layout.fault()
        if NOTE.match(text):
            row = [text]  # its separators are punctuation
        elif 1 < len(row) < len(filled(layout.top[-1])) and filled(row):
            short.append(text)
        if text.strip(" "):
            mended[position] = [*row, *[""] * (layout.width - len(row))][: layout.width]

    even = np.delete(np.arange(len(table) + len(uneven)), list(uneven))
    if mended:
        columns = [[cell or None for cell in cells] for cells in zip(*mended.values(), strict=True)]
        order = np.argsort(np.concatenate([even, list(mended)]), kind="stable")
        table = pa.concat_tables([table, pa.table(columns, schema=table.schema)])
        table = table if min(mended) > even.max(initial=-1) else table.take(order)
    if not short:
        return table, []
    said = (
        f"The last cells are absent from {count_rows(len(short))}, and count as missing. "
        f"The first such row is {short[0][:60]!r}."
    )
    return table, [Finding("short_rows", said)]
