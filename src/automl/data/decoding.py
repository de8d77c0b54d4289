"""From bytes in any common encoding to UTF-8, a piece at a time."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from automl.core.errors import FileError
from automl.core.findings import Finding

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
_MARKUP = re.compile(rb'\s*(<\?xml|<!doctype|<html|(\[\s*)?\{\s*"[^"]*"\s*:)', re.IGNORECASE)
_REMEDY = "Give a CSV, TSV, Parquet or Excel file."


def read_utf8(content: BinaryIO, piece_bytes: int, findings: list[Finding]) -> Iterator[bytes]:
    # A piece runs on to its line's end, so that the encoding is judged on whole characters.
    pieces = iter(lambda: content.read(piece_bytes) + content.readline(piece_bytes), b"")
    try:
        texts = _recoded(pieces, findings)
        first = next(texts)
        if _MARKUP.match(first):
            raise FileError(f"it is JSON, XML or a web page. {_REMEDY}")
        yield first
        yield from texts
    except UnicodeError as error:
        raise FileError(f"its text is garbled ({error}). Save it again as UTF-8.") from error


def _recoded(pieces: Iterator[bytes], findings: list[Finding]) -> Iterator[bytes]:
    """The first piece that is more than ASCII settles the encoding of the rest."""
    for at, piece in enumerate(pieces):
        is_ascii = piece.isascii() and (at or b"\0" not in piece)  # UTF-16 and binaries have zeros
        if is_ascii or (encoding := _encoding_of(piece)) == "ascii":
            yield piece
            continue
        decoder = codecs.getincrementaldecoder(encoding)()
        texts = map(decoder.decode, chain([piece], pieces))
        first = next(texts)
        findings += _odd_encoding(first, encoding)
        yield from (text.encode() for text in chain([first], texts))
        decoder.decode(b"", final=True)


def _encoding_of(data: bytes) -> str:
    import chardet  # with its models, a tenth of a second that most files do not need

    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data))["encoding"]
    if encoding is None:
        raise FileError(f"it is binary, and not a table of a known kind. {_REMEDY}")
    return encoding


def _odd_encoding(text: str, encoding: str) -> Iterator[Finding]:
    """A few accents can pass for another script, so show what was made of them."""
    is_usual = re.match("utf|.*1252", encoding, re.IGNORECASE)
    if not is_usual and (word := re.search(r"\w{0,12}[^\0-\x7f]\w{0,12}", text)):
        said = f"Read as {encoding}, which gives {word[0]!r}. If that is garbled, save as UTF-8."
        yield Finding("encoding", said)
