"""From a path or standard input to a stream of bytes, with any compression undone."""

import bz2
import gzip
import io
import lzma
import os
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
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
_SIGNATURE_BYTES = 16

# By signature, since a pipe has no name and names can be wrong.
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda packed: pa.CompressedInputStream(packed, "zstd"),
}


@contextmanager
def open_content(source: str, limit: int | None) -> Iterator[io.BufferedReader]:
    """The content of a file, a pipe or "-", up to `limit` bytes. A workbook stays a zip."""
    is_packed = False
    try:
        with ExitStack() as stack:
            content = outermost = _open(source, limit, stack)

            def check_unpacked(size: int) -> None:
                check_size(size, limit)
                # Going by what is consumed so far stops a large bomb as early as a small one.
                _check_ratio(size, outermost.tell())

            for _ in range(_MOST_LAYERS):
                start = content.peek(_SIGNATURE_BYTES)
                if start.startswith(ZIP):
                    is_packed, content = True, stack.enter_context(seekable(content))
                    inner = _table_in(content, limit)
                else:
                    matching = (d for sign, d in _DECOMPRESSORS.items() if re.match(sign, start))
                    inner = next((decompress(content) for decompress in matching), None)
                if inner is None:
                    break
                is_packed, content = True, _metered(stack.enter_context(inner), check_unpacked)
            yield content
    except _DAMAGE as error:
        if is_packed:
            raise FileError(
                f"the archive is cut short, damaged or locked ({error}). Copy or pack it again."
            ) from error
        if isinstance(error, OSError):
            raise FileError(f"{error.strerror or error}.") from error
        raise


@contextmanager
def seekable(content: Any) -> Iterator[Any]:
    """The content in a file, for the formats that are read from their end."""
    if content.seekable():
        yield content
        return
    with tempfile.TemporaryFile() as file:
        shutil.copyfileobj(content, file)
        file.seek(0)
        yield file


def check_size(size: int, limit: int | None, remedy: str = "Take a sample of its rows") -> None:
    if limit is not None and size > limit:
        raise FileError(f"it unpacks to more than the limit of {limit // 2**20:,} MiB. {remedy}.")


def _check_ratio(size: int, packed_size: int) -> None:
    check_size(size, max(ALWAYS_UNPACKED_BYTES, MAX_PACKING_RATIO * packed_size), "Unpack it first")


class _Meter(io.RawIOBase):
    """A stream that has `check` approve how much was read. Closing it leaves its source open."""

    def __init__(self, source: Any, check: Callable[[int], None]) -> None:
        self._source, self._check, self._count = source, check, 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._count

    def readinto(self, buffer: Any) -> int:
        # Past its signature, a pipe gives what it has: an interrupt would lose a half-filled read.
        size = min(len(buffer), 2**20 if self._count else _SIGNATURE_BYTES)
        piece = self._source.read1(size) if self._count else self._source.read(size)
        self._count += len(piece)
        self._check(self._count)
        buffer[: len(piece)] = piece
        return len(piece)


def _metered(source: Any, check: Callable[[int], None]) -> io.BufferedReader:
    return io.BufferedReader(_Meter(source, check))


def _open(source: str, limit: int | None, stack: ExitStack) -> io.BufferedReader:
    if source == "-":
        return _metered(sys.stdin.buffer, lambda size: check_size(size, limit))
    path = Path(source)
    path = path.expanduser() if source.startswith(("~/", f"~{os.sep}")) else path
    if path.is_dir():
        raise FileError("it is a folder. Give the path of one file.")
    try:
        file = stack.enter_context(path.open("rb"))
    except FileNotFoundError as error:
        raise FileError(f"there is no such file. {_nearest(path)}") from error
    if not path.is_file():
        return _metered(file, lambda size: check_size(size, limit))
    check_size(path.stat().st_size, limit)
    return file


def _nearest(path: Path) -> str:
    with suppress(OSError):
        if files := sorted(entry.name for entry in path.parent.iterdir() if entry.is_file()):
            return suggestion(path.name, files)
    return f"Check the folder {str(path.parent)!r}."


def _table_in(file: Any, limit: int | None) -> Any:
    """A stream of the table in a zip, or None if the zip is a workbook."""
    archive = zipfile.ZipFile(file)
    is_workbook = bool(_WORKBOOK_PARTS.intersection(archive.namelist()))
    size = sum(member.file_size for member in archive.infolist())
    _check_ratio(size, file.seek(0, io.SEEK_END))
    check_size(size, MAX_UNPACKED_BYTES if is_workbook else limit)
    file.seek(0)
    return None if is_workbook else archive.open(_only_table(archive.namelist()))


def _only_table(members: list[str]) -> str:
    files = [m for m in members if not m.endswith("/") and PurePosixPath(m).name[:1] != "."]
    tables = list(filter(_TABLE_ENDING.search, files)) or files
    if len(tables) != 1:
        raise FileError(
            f"the archive holds {listing(tables) or 'no file'}, where one table is expected. "
            "Unpack it, and give the file that you mean."
        )
    return tables[0]
