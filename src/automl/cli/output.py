"""Results as text, JSON or a table in a file."""

import json
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from automl.core.errors import FileError
from automl.core.spreadsheet import as_text
from automl.core.writing import check_writable, replacing

if TYPE_CHECKING:
    import pandas as pd


def _finite(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_json(result: Any) -> None:
    click.echo(json.dumps(_finite(result), indent=2, default=str))


def columns_text(rows: list[list[str]]) -> str:
    """Aligned, but for the last column, which may be long."""
    widths = [min(40, max(map(len, cells))) for cells in zip(*rows, strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def check_destination(out: str | Path | None, *inputs: str | Path) -> None:
    if out is None or out == "-":
        return
    if any(
        Path(source).exists() and Path(out).exists() and Path(out).samefile(source)
        for source in inputs
    ):
        raise FileError(
            f"Writing {out} would replace one of this command's inputs. Choose another name."
        )
    if Path(out).suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise FileError(f"Cannot write {out}: results go to .csv, .tsv or .parquet files.")
    if not Path(out).exists() or Path(out).is_file() or Path(out).is_dir():
        check_writable(out)


def write_table(table: "pd.DataFrame", out: str | None, *, as_json: bool = False) -> None:
    """To stdout without `out`. In CSV and TSV, no text can become a spreadsheet's formula."""
    if out in (None, "-"):
        if as_json:
            print_json(table.astype(object).where(table.notna(), None).to_dict("records"))
        else:
            _defused(table).to_csv(sys.stdout.buffer, index=False, encoding="utf-8")
        return
    assert out is not None
    with replacing(out) as draft:
        if draft.suffix == ".parquet":
            table.to_parquet(draft, index=False)
        else:
            _defused(table).to_csv(
                draft, index=False, sep="\t" if ".tsv" in Path(out).suffixes else ","
            )
    if as_json:
        print_json({"out": out, "rows": len(table)})


def _defused(table: "pd.DataFrame") -> "pd.DataFrame":
    texts = table.select_dtypes(["object", "string", "category"]).columns
    safe = table.copy(deep=False)
    for name in texts:
        safe[name] = (
            table[name].astype(object).map(lambda v: as_text(v) if isinstance(v, str) else v)
        )
    return safe.rename(columns=as_text)
