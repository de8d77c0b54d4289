"""The table in a Parquet file, with each column in its own type."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from automl.core.errors import DataError, FileError
from automl.core.limits import MAX_UNPACKED_BYTES
from automl.data.files.sheet import Request, check_width, named
from automl.data.files.unpacking import check_size


def read_parquet(content: BinaryIO, request: Request) -> Iterator[pd.DataFrame]:
    try:
        file = parquet.ParquetFile(content, buffer_size=2**18, pre_buffer=False)
        check_width(file.metadata.num_columns)
        if not file.metadata.num_rows:
            raise DataError("it has no rows.")
        frames = _frames(file, request)
        first = next(frames)
        yield from named(chain([first], frames), [str(name) for name in first.columns], request)
    except (pa.ArrowException, OSError) as error:
        raise FileError(
            f"the Parquet file is cut short or damaged ({error}). Copy or write it again."
        ) from error


def _frames(file: Any, request: Request) -> Iterator[pd.DataFrame]:
    about, chunk_bytes = file.metadata, request.chunk_bytes
    stored = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
    # A constant column is stored in a few bytes, however long it is.
    size = max(stored, 4 * about.num_rows * about.num_columns, 1)
    if chunk_bytes is None or size <= request.whole_bytes:
        check_size(size, MAX_UNPACKED_BYTES)
        tables = [file.read()]
    else:
        tables = file.iter_batches(batch_size=1 + about.num_rows * chunk_bytes // size)
    run, done = _named_run(file), 0
    for table in tables:
        frame = table.to_pandas(date_as_object=False)
        if run is not None:
            frame.index = run[done : done + len(frame)]
        if levels := [at for at, name in enumerate(frame.index.names) if name is not None]:
            frame = frame.reset_index(levels, allow_duplicates=True)
        done += len(frame)
        yield frame


def _named_run(file: Any) -> pd.RangeIndex | None:
    """An index that counts up is stored as its ends, which Arrow applies only to a whole table."""
    match (file.schema_arrow.pandas_metadata or {}).get("index_columns"):
        case [{"name": str(name), "start": start, "stop": stop, "step": step}]:
            run = pd.RangeIndex(start, stop, step, name=name)
            return run if len(run) == file.metadata.num_rows else None
    return None
