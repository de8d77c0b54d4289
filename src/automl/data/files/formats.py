"""Which reader a file needs. Its content decides that, never its name."""

import os
from collections.abc import Collection, Iterator

import pandas as pd

from automl.core.errors import DataError, FileError
from automl.core.limits import MAX_UNPACKED_BYTES
from automl.data.files.delimited import read_delimited
from automl.data.files.sheet import Request, Sheet
from automl.data.files.stopping import Stopper
from automl.data.files.unpacking import ZIP, open_content, seekable

CHUNK_BYTES = 2**22
_PARQUET = b"PAR1\x15"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def read_table(
    source: str | os.PathLike[str], *, expected: Collection[str] = (), keep_blank_rows: bool = False
) -> Sheet:
    """Read delimited text, Parquet or a workbook, compressed or not; "-" is standard input.

    `expected` names columns that should be there, which helps to find the header and the sheet.
    `keep_blank_rows` keeps rows of empty cells above the last record, so that results line up
    with the file. Cells of delimited text come back as text, exactly as written.
    """
    (sheet,) = _sheets(os.fspath(source), Request(expected, keep_blank_rows, chunk_bytes=None))
    return sheet


def read_in_chunks(
    source: str | os.PathLike[str],
    *,
    expected: Collection[str] = (),
    keep_blank_rows: bool = False,
    chunk_bytes: int = CHUNK_BYTES,
    whole_bytes: int = 0,
    stopper: Stopper | None = None,
) -> Iterator[Sheet]:
    """The rows that `read_table` gives, in order and in constant memory, from a file of any size.

    There is at least one chunk, none is empty, and each counts its rows from 0. The findings
    describe the whole file, so they come with the last chunk. A column with no name appears
    with the first chunk that has a value for it, and stays. A table of up to `whole_bytes` is one
    chunk, and `stopper` lets an interrupt end a pipe early.
    """
    request = Request(expected, keep_blank_rows, chunk_bytes, whole_bytes, stopper)
    return _sheets(os.fspath(source), request)


def _sheets(path: str, request: Request) -> Iterator[Sheet]:
    try:
        frames = _frames(path, request)
        frame = next(frames)
        for following in frames:
            yield Sheet(frame, ())
            frame = following
        yield Sheet(frame, tuple(request.findings))
    except (DataError, FileError) as error:
        name = "standard input" if path == "-" else path
        raise type(error)(f"Cannot read {name}: {error}") from error.__cause__


def _frames(path: str, request: Request) -> Iterator[pd.DataFrame]:
    with open_content(path, None if request.chunk_bytes else MAX_UNPACKED_BYTES) as content:
        start = content.peek(len(_PARQUET))
        if not start:
            raise DataError("it is empty.")
        # Most runs need neither of these readers, which are slow to import.
        if start.startswith(_PARQUET):
            from automl.data.files.parquet import read_parquet

            with seekable(content) as file:
                yield from read_parquet(file, request)
        elif start.startswith((ZIP, _OLD_EXCEL)):
            from automl.data.files.workbook import read_workbook

            yield read_workbook(content.read(), request)
        else:
            yield from read_delimited(content, request)
