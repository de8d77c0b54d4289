"""Results as text, JSON or a table in a file."""

import json
from pathlib import Path
from typing import Any

import click

from automl.core.errors import FileError, OptionError
from automl.core.jsonable import as_json
from automl.core.writing import check_writable


def json_text(result: Any, indent: int | None = None) -> str:
    return json.dumps(as_json(result), indent=indent)


def print_json(result: Any) -> None:
    click.echo(json_text(result, indent=2))


def columns_text(rows: list[list[str]]) -> str:
    """Aligned, but for the last column, which may be long."""
    widths = [min(40, max(map(len, cells))) for cells in zip(*rows, strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def beside(model: str | Path, ending: str) -> Path:
    """Any other ending is part of the name, or model.v1 and model.v2 would share their files."""
    return Path(str(model).removesuffix(".automl") + ending)


def model_destination(out: str) -> Path:
    path = Path(out)
    if not path.name or path.suffix == ".html" or out == "-":
        raise OptionError(f"out names the model file, such as model.automl, not {out!r}.")
    return path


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
