"""The input in chunks, each of which knows how far the input has been read."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Any

import pandas as pd

from automl.core.errors import DataError
from automl.core.findings import Finding
from automl.data.cells import spell
from automl.data.files import Sheet, read_in_chunks
from automl.data.files.stopping import Stopper
from automl.data.frames import as_frame
from automl.runtime.stream_state import Place

CHUNK_BYTES = 2**23  # enough for Arrow to parse on two cores
_PIPE_BYTES = 2**20  # a pipe may be slow to fill a chunk


@dataclass(frozen=True)
class Chunk:
    frame: pd.DataFrame
    place: Place  # after its last row
    findings: tuple[Finding, ...] = ()


def chunks_of(
    data: Any, expected: Collection[str], start: Place, stopper: Stopper
) -> Iterator[Chunk]:
    """The rows after `start`, which must be a place in this very input."""
    n_read, first_row = 0, ""
    for sheet in _sheets(data, expected, stopper):
        frame, n_skipped = sheet.frame, start.n_rows - n_read
        n_read, first_row = n_read + len(frame), first_row or _digest(frame, 0)
        if 0 < n_skipped <= len(frame) and first_row + _digest(frame, n_skipped - 1) != start.ends:
            raise _not_the_same(start)
        if n_skipped < len(frame):
            place = Place(n_read, first_row + _digest(frame, -1))
            yield Chunk(frame.iloc[max(0, n_skipped) :], place, sheet.findings)
    if n_read < start.n_rows and not stopper.has_stopped:
        raise _not_the_same(start)


def _is_pipe(path: str | os.PathLike[str]) -> bool:
    with suppress(OSError):  # which the reader puts into words
        return path == "-" or Path(path).is_fifo()
    return False


def _sheets(data: Any, expected: Collection[str], stopper: Stopper) -> Iterator[Sheet]:
    if isinstance(data, str | os.PathLike):
        if _is_pipe(data):
            return read_in_chunks(data, expected=expected, chunk_bytes=_PIPE_BYTES, stopper=stopper)
        return read_in_chunks(data, expected=expected, chunk_bytes=CHUNK_BYTES)
    frame = as_frame(data)
    if frame.empty:
        raise DataError("The table has no rows to learn from.")
    step = 1 + CHUNK_BYTES // (8 * frame.shape[1])
    return (Sheet(frame.iloc[at : at + step], ()) for at in range(0, len(frame), step))


def _digest(frame: pd.DataFrame, row: int) -> str:
    cells = "\0".join(filter(None, map(spell, frame.iloc[row].tolist())))
    return blake2b(cells.encode(errors="replace"), digest_size=8).hexdigest()


def _not_the_same(start: Place) -> DataError:
    return DataError(
        f"This input does not begin with the {start.n_rows:,} rows that the model last read, so "
        "there is nothing to resume. To learn from all its rows, use --update without --resume."
    )
