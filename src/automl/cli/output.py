"""Results as text, JSON or a table in a file."""

import json
import math
from pathlib import Path
from typing import Any

import click

from automl.core.errors import FileError
from automl.core.writing import check_writable


def finite(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {key: finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_json(result: Any) -> None:
    click.echo(json.dumps(finite(result), indent=2, default=str))


def columns_text(rows: list[list[str]]) -> str:
    """Aligned, but for the last column, which may be long."""
    widths = [min(40, max(map(len, cells))) for cells in zip(*rows, strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def check_destination(out: str | Path | None, *inputs: str | Path, is_table: bool = False) -> None:
    if out is None or out == "-":
        return
    if out == Path("-"):
        raise FileError("This cannot go to standard output. Give a file name, or use --json.")
    if any(
        Path(source).exists() and Path(out).exists() and Path(out).samefile(source)
        for source in inputs
    ):
        raise FileError(
            f"Writing {out} would replace one of this command's inputs. Choose another name."
        )
    if Path(out).suffix.lower() in (".xls", ".ods", *[".xlsx"] * (not is_table)):
        remedy = (
            "results go to .csv, .tsv, .parquet or .xlsx files"
            if is_table
            else "it would not be a spreadsheet"
        )
        raise FileError(f"Cannot write {out}: {remedy}.")
    if not Path(out).exists() or Path(out).is_file() or Path(out).is_dir():
        check_writable(out)
