"""From bytes in any common encoding to UTF-8, a piece at a time."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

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
_REJOIN = "If it was joined from several files, save each as UTF-8 and join them again."
# UTF-8 that no other text spells by chance. East Asian code pages need a longer run to tell.
_ASIAN_UTF8 = r"([\xe3-\xed][\x80-\xbf]{2})"
_OTHER_UTF8 = r"[\xc2\xc3\xc5][\x80-\xbf]|\xe2[\x80\x82]|([\xce-\xd1][\x80-\xbf]){2}"


def as_utf8(pieces: Iterator[bytes], findings: list[Finding]) -> Iterator[bytes]:
    try:
        texts = _recoded(pieces, findings)
        first = next(texts)
        if _MARKUP.match(first):
            raise FileError(f"it is JSON, XML or a web page. {_REMEDY}")
        yield first
        yield from texts
    except UnicodeDecodeError as error:
        near = error.object[max(0, error.start - 20) : error.end + 20]
        raise FileError(
            f"its text is {error.encoding} at first, but not at "
            f"{near.decode(error.encoding, 'replace')!r}. {_REJOIN}"
        ) from error


def _recoded(pieces: Iterator[bytes], findings: list[Finding]) -> Iterator[bytes]:
    """The first piece that is more than ASCII settles the encoding of the rest."""
    for at, piece in enumerate(pieces):
        is_ascii = piece.isascii() and (at or b"\0" not in piece)  # UTF-16 and binaries have zeros
        if is_ascii or (encoding := _encoding_of(piece)) == "ascii":
            yield piece
            continue
        decoder = codecs.getincrementaldecoder(encoding)()
        texts = (decoder.decode(_unmixed(each, encoding)) for each in chain([piece], pieces))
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


def _unmixed(piece: bytes, encoding: str) -> bytes:
    """A code page decodes lines of UTF-8 without complaint, into nonsense."""
    if encoding.casefold().startswith("utf") or piece.isascii():
        return piece
    sign = f"{_OTHER_UTF8}|{_ASIAN_UTF8}{{2}}" if "125" in encoding else f"{_ASIAN_UTF8}{{4}}"
    lines = pa.array(piece.splitlines(), pa.large_binary())
    for line in lines.filter(pc.match_substring_regex(lines, sign)).to_pylist():
        with suppress(UnicodeDecodeError):
            raise FileError(
                f"it mixes encodings: some lines are {encoding}, but {line.decode()[:80]!r} is "
                f"UTF-8. {_REJOIN}"
            )
    return piece


def _odd_encoding(text: str, encoding: str) -> Iterator[Finding]:
    """A few accents can pass for another script, so show what was made of them."""
    is_usual = re.match("utf|.*1252", encoding, re.IGNORECASE)
    if not is_usual and (word := re.search(r"\w{0,12}[^\0-\x7f]\w{0,12}", text)):
        said = f"Read as {encoding}, which gives {word[0]!r}. If that is garbled, save as UTF-8."
        yield Finding("encoding", said)
