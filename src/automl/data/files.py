"""From a file to a frame. The content decides how a file is read, never its name."""

import os
from collections.abc import Collection

import pyarrow as pa

from automl.core.errors import DataError, FileError
from automl.data.delimited import read_delimited
from automl.data.sheet import Sheet, check_width, named
from automl.data.unpacking import ZIP, check_size, read_bytes
from automl.data.workbook import read_workbook

__all__ = ["Sheet", "read_table"]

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
    path = os.fspath(source)
    try:
        data = read_bytes(path)
        if not data:
            raise DataError("it is empty.")
        if data.startswith(_PARQUET):
            return _read_parquet(data)
        read = read_workbook if data.startswith((ZIP, _OLD_EXCEL)) else read_delimited
        return read(data, expected, keep_blank_rows)
    except (DataError, FileError) as error:
        name = "standard input" if path == "-" else path
        raise type(error)(f"Cannot read {name}: {error}") from error.__cause__


def _read_parquet(data: bytes) -> Sheet:
    from pyarrow import parquet  # a slow import, which most runs do not need

    try:
        file = parquet.ParquetFile(pa.BufferReader(data))
        about = file.metadata
        check_width(about.num_columns)
        stored = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        # A constant column is stored in a few bytes, however long it is.
        check_size(max(stored, 4 * about.num_rows * about.num_columns))
        frame = file.read().to_pandas(date_as_object=False)
    except (pa.ArrowException, OSError) as error:
        raise FileError(
            f"the Parquet file is cut short or damaged ({error}). Copy or write it again."
        ) from error
    if not len(frame):
        raise DataError("it has no rows.")
    if levels := [at for at, name in enumerate(frame.index.names) if name is not None]:
        frame = frame.reset_index(levels, allow_duplicates=True)
    return named(frame, [str(name) for name in frame.columns])
