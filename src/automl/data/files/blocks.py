"""Delimited text as blocks of whole records, with standard quoting."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from automl.core.errors import DataError

LONGEST_ROW = 2**26  # bytes
_LINE_END = re.compile(rb"\r\n?|\n")
_STILL_OPEN = re.compile(rb' *"[^"]*(?:""[^"]*)*\Z')


class Block(NamedTuple):
    text: bytes
    line: int = 1  # of the file, where the block starts

    def after_lines(self, count: int) -> "Block":
        return Block(
            self.text[end_of_line(self.text, count) or len(self.text) :], self.line + count
        )


def end_of_line(text: bytes, number: int) -> int | None:
    end = next(islice(_LINE_END.finditer(text), number - 1, None), None)
    return end.end() if end else None


def _count_lines(text: bytes) -> int:
    lone_returns = text.count(b"\r") - text.count(b"\r\n") if b"\r" in text else 0
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n"))) + lone_returns


def whole_records(
    pieces: Iterable[bytes],
    separator: str,
    size: int | None,
    was_stopped: Callable[[], bool] = lambda: False,
) -> Iterator[Block]:
    r"""Blocks of about `size` bytes, or one block of it all. None ends inside a quoted cell.

    >>> list(whole_records([b'a\n"b\n', b'c"\nd'], ",", size=1))
    [Block(text=b'a\n', line=1), Block(text=b'"b\nc"\n', line=2), Block(text=b'd', line=4)]
    """
    held: list[bytes] = []
    line = 1
    for piece in pieces:
        held.append(piece)
        if size is None or sum(map(len, held)) < size:
            continue
        block, rest = _cut(Block(b"".join(held), line), separator)
        held = [rest] if rest else []
        if block.text:
            yield block
            line += _count_lines(block.text)
        elif len(rest) > LONGEST_ROW:
            mend_quotes(Block(rest, line), separator)  # an open quote is the likelier cause
            raise DataError(
                f"the row on line {line:,} is longer than the limit of {LONGEST_ROW >> 20} MiB. "
                "Check that each row is on a line of its own."
            )
    last, held = Block(b"".join(held), line), []
    if was_stopped():  # perhaps within a record
        last, _ = _cut(last, separator)
    if last.text:
        yield mend_quotes(last, separator)


def _cut(block: Block, separator: str) -> tuple[Block, bytes]:
    """The whole records, mended, and the text after them."""
    text = block.text
    end = _last_line_end(text, 0, len(text) - text.endswith(b"\r"))  # a \n may follow
    if _is_standard(lines := text[:end], separator):
        return Block(lines, block.line), text[end:]
    end = _end_of_records(lines, separator)
    return mend_quotes(Block(text[:end], block.line), separator), text[end:]


def _last_line_end(text: bytes, start: int, stop: int) -> int:
    return 1 + max(text.rfind(b"\n", start, stop), text.rfind(b"\r", start, stop))


def _end_of_records(lines: bytes, separator: str) -> int:
    """Where the row starts whose quote is open when the lines run out, or else their end."""
    end = outside = 0
    for cell in _cells_with_quotes(separator).finditer(lines):
        end = _last_line_end(lines, outside, cell.start()) or end
        if not cell["quoted"] and _STILL_OPEN.match(lines, cell.start()):
            return end
        outside = cell.end()
    return len(lines)


def _ends_and_padding(separator: str) -> tuple[str, str]:
    return rf"\x{ord(separator):02x}\r\n", "" if separator == " " else " *"


def _cells_with_quotes(separator: str) -> re.Pattern[bytes]:
    ends, spaces = _ends_and_padding(separator)
    quoted = rf'(?P<quoted>"[^"]*(?:""[^"]*)*"){spaces}(?![^{ends}])'
    return re.compile(rf'(?<![^{ends}]){spaces}(?:{quoted}|"[^{ends}]*)'.encode())


def _is_standard(text: bytes, separator: str) -> bool:
    if b'"' not in text:
        return True
    ends, spaces = _ends_and_padding(separator)
    cell = rf'("([^"]|"")*"|{spaces}([^" {ends}][^{ends}]*)?)'
    whole = pa.array([text], pa.large_binary())
    return bool(pc.match_substring_regex(whole, rf"\A{cell}([{ends}]{cell})*\z")[0].as_py())


def mend_quotes(block: Block, separator: str) -> Block:
    """The same lines with standard quoting, or an error if a quote is left open.

    Parsers read on past an open quote and swallow the rows below, so this comes before them.

    >>> mend_quotes(Block(b'1, "a, b" ,"Big" Joe'), ",").text
    b'1,"a, b",\"\"\"Big"" Joe"'
    """
    if _is_standard(block.text, separator):
        return block

    def mend(match: re.Match[bytes]) -> bytes:
        if match["quoted"]:
            return match["quoted"]
        if match[0].count(b'"') % 2:
            line = block.line + _count_lines(block.text[: match.start()])
            raise DataError(
                f"line {line:,} opens a quote that is not closed at the end of the cell: "
                f"{match[0][:40].decode(errors='ignore')!r}. "
                'Close it, and write any quote inside the cell twice ("").'
            )
        return b'"' + match[0].replace(b'"', b'""') + b'"'

    return Block(_cells_with_quotes(separator).sub(mend, block.text), block.line)
