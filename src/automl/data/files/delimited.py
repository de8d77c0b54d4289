"""Delimited text as a table of text. Arrow parses it; the rows that it refuses are mended here."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import BufferedReader
from itertools import chain
from statistics import mode

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from automl.core.errors import DataError
from automl.core.findings import Finding
from automl.core.limits import MAX_CELL_LENGTH
from automl.data.files.blocks import LONGEST_ROW, Block, end_of_line, whole_records
from automl.data.files.decoding import as_utf8
from automl.data.files.dialect import NO_SEPARATOR, find_separator, find_unwrapping, records
from automl.data.files.header import NOTE, Row, filled, find_header, first_rows
from automl.data.files.sheet import Request, check_width, count_rows, tidy

HEAD_BYTES = 2**20  # the first chunk has this much at least, to tell the table's shape by
_PIECE_BYTES = 2**23
_USUAL_ROW_BYTES = 2**11
_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)


def read_delimited(content: BufferedReader, request: Request) -> Iterator[pd.DataFrame]:
    size = min(request.chunk_bytes or _PIECE_BYTES, _PIECE_BYTES)
    pieces = request.stopper.pieces(content, size) if request.stopper else _pieces(content, size)
    frames = _read_text(as_utf8(pieces, request.findings), request)
    first = next(frames)
    names, frames = list(first.columns), chain([first], frames)
    if len(names) == 1 and request.expected:
        top_lines = [*names, *first.iloc[:, 0].dropna().iloc[:20]]
        if unwrap := find_unwrapping(top_lines, request.expected):
            runs = chain([names], (frame[names[0]].dropna().tolist() for frame in frames))
            texts = ("".join(f"{unwrap(line)}\n" for line in run).encode() for run in runs)
            return _read_text(texts, request)
    return frames


def _pieces(content: BufferedReader, size: int) -> Iterator[bytes]:
    # A piece runs on to its line's end, so that the encoding is judged on whole characters.
    return iter(lambda: content.read(size) + content.readline(size), b"")


def _read_text(pieces: Iterator[bytes], request: Request) -> Iterator[pd.DataFrame]:
    with _cells_up_to(MAX_CELL_LENGTH):
        separator, head = find_separator(_head(pieces), request.expected)
        pieces, size = _with_block_size(head, pieces, request)
        blocks = whole_records(pieces, separator, size, request.was_stopped)
        first = next(blocks, Block(b""))
        layout = _find_layout(first, separator, request.expected)
    blocks = chain([first.after_lines(layout.top_lines)], blocks)
    for frame in tidy(layout.top, _bodies(layout, blocks, request), request):
        frame.attrs["separator"] = "" if separator == NO_SEPARATOR else separator
        yield frame


def _head(pieces: Iterator[bytes]) -> bytes:
    head = b""
    for piece in pieces:
        head += piece
        if len(head) > LONGEST_ROW or (len(head) >= HEAD_BYTES and end_of_line(head, 20)):
            break
    return head


def _with_block_size(
    head: bytes, pieces: Iterator[bytes], request: Request
) -> tuple[Iterator[bytes], int | None]:
    """All the pieces, and how many bytes to parse at a time; None is all of them."""
    ahead = deque([head])
    while sum(map(len, ahead)) <= request.whole_bytes and (piece := next(pieces, b"")):
        ahead.append(piece)
    is_whole = sum(map(len, ahead)) <= request.whole_bytes
    pieces = chain((ahead.popleft() for _ in range(len(ahead))), pieces)
    if request.chunk_bytes is None or is_whole:
        return pieces, None
    # Each column of each chunk has a fixed cost, so a wide table's chunks need enough rows.
    row_bytes = (end_of_line(head, 20) or 0) // 20
    return pieces, request.chunk_bytes * min(1 + row_bytes // _USUAL_ROW_BYTES, 8)


@dataclass(frozen=True)
class _Layout:
    separator: str
    top: list[Row]  # any titles, and then the header
    top_lines: int
    width: int  # the header's, or more if the rows end in a separator

    def overflows(self, row: Row) -> bool:
        return bool(filled(row[len(self.top[-1]) :])) and not NOTE.match(row[0])

    def fault(self, block: Block) -> DataError:
        """Describe the first row at fault. Arrow counts rows, and people need the line."""
        for line, row in _numbered(block, self.separator):
            if self.overflows(row):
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


def _numbered(block: Block, separator: str) -> Iterator[tuple[int, Row]]:
    """Each row, with the line that it starts on."""
    reader, line = records(block.text, separator), block.line
    try:
        for row in reader:
            yield line, row
            line = block.line + reader.line_num
    except csv.Error as error:
        raise DataError(
            f"line {line:,} has a cell longer than the limit of {MAX_CELL_LENGTH:,} characters. "
            "Shorten it, or leave its column out."
        ) from error


def _find_layout(block: Block, separator: str, expected: Collection[str]) -> _Layout:
    rows, text = first_rows(row for _, row in _numbered(block, separator)), block.text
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
    return _Layout(separator, top, reader.line_num, max(width, len(top[-1])))


def _bodies(layout: _Layout, blocks: Iterable[Block], request: Request) -> Iterator[pd.DataFrame]:
    # With one column, an empty line is how a spreadsheet writes a missing value.
    keep_empty_lines = request.keep_blank_rows and layout.width == 1
    n_short, example = 0, ""
    for block in blocks:
        with _cells_up_to(MAX_CELL_LENGTH):
            table, short = _read_block(layout, block, keep_empty_lines)
        n_short, example = n_short + len(short), example or next(iter(short), "")
        # As `to_pandas`, which takes four times as long on a wide table.
        columns = (pd.arrays.ArrowStringArray(column, dtype=_TEXT) for column in table.columns)
        yield pd.DataFrame(dict(enumerate(columns)), copy=False)
    if n_short:
        said = (
            f"The last cells are absent from {count_rows(n_short)}, and count as missing. "
            f"The first such row is {example[:60]!r}."
        )
        request.findings.append(Finding("short_rows", said))


def _read_block(
    layout: _Layout, block: Block, keep_empty_lines: bool
) -> tuple[pa.Table, list[str]]:
    """The rows, and the text of those that were short of cells."""
    table, uneven = _parse(layout, block, keep_empty_lines)
    beyond_header = table.columns[len(layout.top[-1]) :]
    if any(_longest(pc.utf8_trim_whitespace(column)) for column in beyond_header) or any(
        column.nbytes > MAX_CELL_LENGTH and _is_too_long(column) for column in table.columns
    ):
        raise layout.fault(block)
    return _put_back(layout, block, table, uneven) if uneven else (table, [])


def _longest(column: pa.ChunkedArray) -> int:
    return pc.max(pc.binary_length(column)).as_py() or 0


def _is_too_long(column: pa.ChunkedArray) -> bool:
    # Counting bytes is free, and a cell has no more characters than bytes.
    return (
        _longest(column) > MAX_CELL_LENGTH
        and pc.max(pc.utf8_length(column)).as_py() > MAX_CELL_LENGTH
    )


def _parse(
    layout: _Layout, block: Block, keep_empty_lines: bool
) -> tuple[pa.Table, dict[int, str]]:
    """The rows of the right width, and the text of the others by their position among all."""
    schema = pa.schema((str(position), pa.large_string()) for position in range(layout.width))
    uneven: dict[int, str] = {}
    if not block.text:
        return schema.empty_table(), uneven

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        uneven[row.number - 1] = row.text
        return "skip"

    def parse(is_even: bool) -> pa.Table:
        return arrow_csv.read_csv(
            pa.BufferReader(block.text),
            arrow_csv.ReadOptions(
                column_names=schema.names,
                use_threads=is_even,  # only one thread knows each row's number
                block_size=max(2**22 if is_even else LONGEST_ROW, 2**11 * layout.width),
            ),
            arrow_csv.ParseOptions(
                delimiter=layout.separator,
                newlines_in_values=b'"' in block.text,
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
    raise layout.fault(block)


def _put_back(
    layout: _Layout, block: Block, table: pa.Table, uneven: dict[int, str]
) -> tuple[pa.Table, list[str]]:
    """Pad or trim the uneven rows, and return them to their places."""
    mended: dict[int, Row] = {}
    short: list[str] = []
    for position, text in uneven.items():
        try:
            row = next(csv.reader([text], delimiter=layout.separator))
        except csv.Error as error:
            raise layout.fault(block) from error
        if layout.overflows(row):
            raise layout.fault(block)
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
    return table, short
