"""From a path or standard input to bytes, with any compression undone."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa

from automl.core.errors import FileError, listing, suggestion
from automl.core.limits import ALWAYS_UNPACKED_BYTES, MAX_PACKING_RATIO, MAX_UNPACKED_BYTES

ZIP = b"PK\x03\x04"
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
_TABLE_ENDING = re.compile(r"\.(csv|tsv|parquet|xls[xmb]?|ods)\b", re.IGNORECASE)
_DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_MOST_LAYERS = 3  # an archive can contain itself

# By signature, since a pipe has no name and names can be wrong.
_DECOMPRESSORS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda packed: pa.CompressedInputStream(packed, "zstd"),
}


def read_bytes(source: str) -> bytes:
    """The content of a file, a pipe or "-". A workbook, though a zip, is left as it is."""
    data = _read(source)
    limit = _allowance(len(data))
    try:
        for _ in range(_MOST_LAYERS):
            packed = io.BytesIO(data)
            if (stream := _open_packed(packed, limit)) is None:
                break
            with stream:
                data = _drain(stream, limit, packed)
    except _DAMAGE as error:
        raise FileError(
            f"the archive is cut short, damaged or locked ({error}). Copy or pack it again."
        ) from error
    return data


def check_size(size: int, limit: int = MAX_UNPACKED_BYTES) -> None:
    if size > limit:
        remedy = "Take a sample of its rows" if limit >= MAX_UNPACKED_BYTES else "Unpack it first"
        raise FileError(f"it unpacks to more than the limit of {limit // 2**20:,} MiB. {remedy}.")


def _allowance(packed_size: int) -> int:
    return min(MAX_UNPACKED_BYTES, max(ALWAYS_UNPACKED_BYTES, MAX_PACKING_RATIO * packed_size))


def _read(source: str) -> bytes:
    if source == "-":
        return _drain(sys.stdin.buffer, MAX_UNPACKED_BYTES)
    path = Path(source)
    try:
        path = path.expanduser() if source.startswith("~/") else path
        if path.is_dir():
            raise FileError("it is a folder. Give the path of one file.")
        if path.is_file():
            check_size(path.stat().st_size)
            return path.read_bytes()
        with path.open("rb") as pipe:
            return _drain(pipe, MAX_UNPACKED_BYTES)
    except FileNotFoundError as error:
        raise FileError(f"there is no such file. {_nearest(path)}") from error
    except OSError as error:
        raise FileError(f"{error.strerror or error}.") from error


def _nearest(path: Path) -> str:
    with suppress(OSError):
        if files := sorted(entry.name for entry in path.parent.iterdir() if entry.is_file()):
            return suggestion(path.name, files)
    return f"Check the folder {str(path.parent)!r}."


def _drain(stream: Any, limit: int, packed: io.BytesIO | None = None) -> bytes:
    content = io.BytesIO()
    while piece := stream.read(2**20):
        content.write(piece)
        # Going by what is consumed so far stops a large bomb as early as a small one.
        check_size(content.tell(), min(limit, _allowance(packed.tell())) if packed else limit)
    return content.getvalue()


def _open_packed(packed: io.BytesIO, limit: int) -> Any:
    """A stream of the content, or None if there is nothing to unpack."""
    data = packed.getvalue()
    for signature, decompress in _DECOMPRESSORS.items():
        if re.match(signature, data):
            return decompress(packed)
    if not data.startswith(ZIP):
        return None
    archive = zipfile.ZipFile(packed)
    check_size(sum(member.file_size for member in archive.infolist()), limit)
    if _WORKBOOK_PARTS.intersection(archive.namelist()):
        return None
    return archive.open(_only_table(archive.namelist()))


def _only_table(members: list[str]) -> str:
    files = [m for m in members if not m.endswith("/") and PurePosixPath(m).name[:1] != "."]
    tables = list(filter(_TABLE_ENDING.search, files)) or files
    if len(tables) != 1:
        raise FileError(
            f"the archive holds {listing(tables) or 'no file'}, where one table is expected. "
            "Unpack it, and give the file that you mean."
        )
    return tables[0]
