"""What separates the cells of delimited text."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any

from automl.data.files.header import Row, count_named, filled, find_header, first_rows

NO_SEPARATOR = "\x1f"  # a character that text does not have, so that each line is one cell
_SEPARATORS = "\t;|,"  # a tie goes to the one that is least likely to be part of a value
_HINT = re.compile(rb'"?sep=([ -~\t])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)


def records(text: bytes, separator: str, skip_spaces: bool = False) -> Any:
    """A `csv.reader` over the text, which decodes only as far as it is read."""
    lines = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=skip_spaces)


def find_separator(text: bytes, expected: Collection[str]) -> tuple[str, bytes]:
    """The separator, and the text less any `sep=;` that declares it."""
    if hint := _HINT.match(text):
        return hint[1].decode(), text[hint.end() :]

    def rows_split_by(separator: str) -> Iterator[Row]:
        with suppress(csv.Error):  # with the wrong separator a quote may never seem to close
            yield from records(text, separator, skip_spaces=True)

    def merit(separator: str) -> tuple[int, int]:
        rows = first_rows(rows_split_by(separator)) or [[]]
        table = rows[find_header(rows, expected) :]
        width = len(table[0])
        if width < 2 and separator != NO_SEPARATOR:
            return -1, 0
        fitting = sum(len(row) > 1 and not filled(row[width:]) for row in table)
        return count_named(table[0], expected), fitting

    start = text[: 2**20]
    merits = {mark: merit(mark) for mark in _SEPARATORS if mark.encode() in start}
    # Whole lines can match one name at best, so they are tried only if nothing else matches any.
    if max(merits.values(), default=(-1, 0))[0] < bool(expected):
        merits[NO_SEPARATOR] = merit(NO_SEPARATOR)
    return max(merits, key=merits.__getitem__), text


def find_unwrapping(lines: Sequence[str], expected: Collection[str]) -> Callable[[str], str] | None:
    """How to make delimited text of lines that were quoted whole, or aligned by spaces."""
    if count_named(lines[:1], expected):
        return None
    for separator in *_SEPARATORS, None:
        rows = [[cell.strip('" ') for cell in line.split(separator)] for line in lines[:20]]
        if count_named(rows[0], expected) and min(map(len, rows)) >= len(rows[0]) > 1:
            return str if separator else _with_tabs
    return None


def _with_tabs(line: str) -> str:
    return "\t".join(re.findall(r'(?:"[^"]*")+|\S+', line))
