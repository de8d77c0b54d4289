"""Writing a table a piece at a time. A file appears whole or not at all."""

import io
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import pandas as pd
from pandas.io.common import get_handle, infer_compression

from automl.cli.output import json_text, print_json
from automl.core.errors import FileError
from automl.core.spreadsheet import as_text
from automl.core.writing import replacing


def is_workbook(out: str | None) -> bool:
    return out is not None and Path(out).suffix.lower() == ".xlsx"


def write_table(pieces: Iterable[pd.DataFrame], out: str | None, *, as_json: bool = False) -> None:
    """To stdout without `out`. No text can become a spreadsheet's formula."""
    n_rows = 0

    def counted() -> Iterator[pd.DataFrame]:
        nonlocal n_rows
        for piece in pieces:
            n_rows += len(piece)
            yield piece

    if out is None or out == "-":
        stdout = getattr(sys.stdout, "buffer", sys.stdout)  # a notebook's takes only text
        return _write_json(pieces) if as_json else _write_text(pieces, stdout, ",")
    with replacing(out) as draft:
        if is_workbook(out):
            from automl.cli.workbook import write_workbook

            write_workbook(counted(), draft)
        elif Path(out).suffix.lower() == ".parquet":
            _write_parquet(counted(), draft)
        else:
            with get_handle(draft, "wb", compression=_compression(out), is_text=False) as file:
                is_tabbed = ".tsv" in Path(out.lower()).suffixes
                _write_text(counted(), file.handle, "\t" if is_tabbed else ",")
    if as_json:
        print_json({"out": out, "rows": n_rows})
    return None


def _compression(out: str) -> dict[str, Any]:
    method = infer_compression(out, "infer")
    if method == "zstd":
        raise FileError(f"Cannot write {out}: end the name in .gz, .bz2, .xz or .zip to compress.")
    if method in ("zip", "tar"):  # the file inside would get the draft's name, which hides it
        return {"method": method, "archive_name": Path(out).stem.removesuffix(".tar")}
    return {"method": method}


def _write_text(pieces: Iterable[pd.DataFrame], file: IO[Any], separator: str) -> None:
    for number, piece in enumerate(pieces):
        text = _defused(piece).to_csv(index=False, header=not number, sep=separator)
        file.write(text if isinstance(file, io.TextIOBase) else text.encode(errors="replace"))
    file.flush()


def _defused(table: pd.DataFrame) -> pd.DataFrame:
    safe = table.copy(deep=False)
    for name in table.select_dtypes(["object", "string", "category"]).columns:
        cells = table[name].astype(object)
        risky = {c: as_text(c) for c in set(filter(_is_text, cells)) if as_text(c) != c}
        if risky:
            safe[name] = [risky.get(cell, cell) if _is_text(cell) else cell for cell in cells]
    return safe.rename(columns=as_text)


def _is_text(cell: object) -> bool:
    return isinstance(cell, str)


def _write_json(pieces: Iterable[pd.DataFrame]) -> None:
    opening = "["
    for piece in pieces:
        for row in piece.astype(object).where(piece.notna(), None).to_dict("records"):
            sys.stdout.write(f"{opening}\n  {json_text(row)}")
            opening = ","
    sys.stdout.write("[]\n" if opening == "[" else "\n]\n")


def _write_parquet(pieces: Iterable[pd.DataFrame], path: Path) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    tables = (pa.Table.from_pandas(piece, preserve_index=False) for piece in pieces)
    try:
        first = next(tables)
        with parquet.ParquetWriter(path, first.schema) as writer:
            writer.write_table(first)
            for table in tables:
                writer.write_table(table.cast(first.schema))
    except pa.ArrowException as error:
        raise FileError(
            f"A column of the results mixes types, which Parquet cannot hold ({error}). Write a "
            ".csv file instead."
        ) from error
