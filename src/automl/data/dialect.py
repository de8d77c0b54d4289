"""How delimited text is written: its encoding, its separator and its quotes."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import chardet
import pyarrow as pa
import pyarrow.compute as pc

from automl.core.errors import DataError, FileError
from automl.data.header import Row, count_named, filled, find_header, first_rows

NO_SEPARATOR = "\x1f"  # a character that text does not have, so that each line is one cell
_SEPARATORS = "\t;|,"  # a tie goes to the one that is least likely to be part of a value
_ENCODINGS = [
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-32",
    "cp1252",
    "cp949",
    "gb18030",
    "cp932",
    "cp1251",
]
_HINT = re.compile(rb'"?sep=([ -~\t])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_MARKUP = re.compile(rb'\s*(<\?xml|<!doctype|<html|(\[\s*)?\{\s*"[^"]*"\s*:)', re.IGNORECASE)
_LINE_END = re.compile(rb"\r\n?|\n")
_REMEDY = "Give a CSV, TSV, Parquet or Excel file."


def to_utf8(data: bytes) -> tuple[bytes, str]:
    """The text, and the encoding that it came in."""
    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data))["encoding"]
    if encoding is None:
        raise FileError(f"it is binary, and not a table of a known kind. {_REMEDY}")
    try:
        text = data if encoding == "ascii" else data.decode(encoding).encode()
    except UnicodeError as error:
        raise FileError(f"its text is garbled ({error}). Save it again as UTF-8.") from error
    if _MARKUP.match(text):
        raise FileError(f"it is JSON, XML or a web page. {_REMEDY}")
    return text, encoding


def records(text: bytes, separator: str, skip_spaces: bool = False) -> Any:
    """A `csv.reader` over the text, which decodes only as far as it is read."""
    lines = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=skip_spaces)


def after_lines(text: bytes, count: int) -> int:
    """Where the text goes on after this many lines."""
    end = next(islice(_LINE_END.finditer(text), count - 1, None), None)
    return end.end() if end else len(text)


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
    present = [separator for separator in _SEPARATORS if separator.encode() in start]
    return max([*present, NO_SEPARATOR], key=merit), text


def split_lines(lines: Sequence[str], expected: Collection[str]) -> bytes | None:
    """The table in what seemed one column: lines that were quoted whole, or aligned by spaces."""
    if count_named(lines[:1], expected):
        return None
    for separator in *_SEPARATORS, None:
        rows = [[cell.strip('" ') for cell in line.split(separator)] for line in lines[:20]]
        if count_named(rows[0], expected) and min(map(len, rows)) >= len(rows[0]) > 1:
            if separator is None:
                lines = ["\t".join(re.findall(r'(?:"[^"]*")+|\S+', line)) for line in lines]
            return "\n".join(lines).encode()
    return None


def mend_quotes(text: bytes, separator: str) -> bytes:
    """The same lines with standard quoting, or an error if a quote is left open.

    Parsers read on past an open quote and swallow the rows below, so this comes before them.

    >>> mend_quotes(b'1, "a, b" ,"Big" Joe', ",")
    b'1,"a, b",\"\"\"Big"" Joe"'
    """
    if b'"' not in text:
        return text
    ends = rf"\x{ord(separator):02x}\r\n"
    spaces = "" if separator == " " else " *"
    cell = rf'("([^"]|"")*"|{spaces}([^" {ends}][^{ends}]*)?)'
    whole = pa.array([text], pa.large_binary())
    if pc.match_substring_regex(whole, rf"\A{cell}([{ends}]{cell})*\z")[0].as_py():
        return text

    def mend(match: re.Match[bytes]) -> bytes:
        if match["quoted"]:
            return match["quoted"]
        if match[0].count(b'"') % 2:
            line = len(_LINE_END.findall(text, 0, match.start())) + 1
            raise DataError(
                f"line {line:,} opens a quote that is not closed at the end of the cell: "
                f"{match[0][:40].decode(errors='ignore')!r}. "
                'Close it, and write any quote inside the cell twice ("").'
            )
        return b'"' + match[0].replace(b'"', b'""') + b'"'

    quoted = rf'(?P<quoted>"[^"]*(?:""[^"]*)*"){spaces}(?![^{ends}])'
    return re.sub(rf'(?<![^{ends}]){spaces}(?:{quoted}|"[^{ends}]*)'.encode(), mend, text)
