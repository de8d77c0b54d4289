"""From the cells under a header to a table: names for its columns, and only its real rows."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.core.errors import DataError, listing
from automl.core.findings import Finding
from automl.core.limits import MAX_COLUMNS
from automl.data.frames import unique_names
from automl.data.header import NOTE, Row, filled, is_value

_TOTAL = re.compile(
    r"((grand )?total[se]?|sum(me)?|gesamt(summe)?|totaal|итого|合计|合計|average|mean):?",
    re.IGNORECASE,
)
_RULE = re.compile(r"[:+]?[-=]{3,}[-=+]*:?")
_UNIT = re.compile(
    r"[(\[][^\d()\[\]][^()\[\]]*[)\]]|[-%$€£¥]|°[CF]?|usd|eur|gbp|(year|day|hour)s|min|lbs?|ft|in|h"
    r"|[kcmµ]?(m[23²³]?|g|l|s|wh?|pa|hz|v)(/\w+)?",
    re.IGNORECASE,
)
_GLANCE = 30  # rows or columns: enough to judge by, and quick in a table of any size


@dataclass(frozen=True)
class Sheet:
    """A table as a file holds it, and what was done to get it out."""

    frame: pd.DataFrame  # unique text names, and rows counted from 0
    findings: tuple[Finding, ...]


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise DataError(
            f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep fewer, or check that each row is on a line of its own."
        )


def named(frame: pd.DataFrame, header: Row) -> Sheet:
    """Give each column a name of its own, and leave out those with neither name nor content."""
    names = unique_names(header)
    renamed = {
        name: cell.strip()
        for name, cell in zip(names, header, strict=True)
        if cell.strip() and [name] != unique_names([cell])
    }
    frame = frame.set_axis(names, axis=1)
    frame.index = pd.RangeIndex(len(frame))
    nameless = [name for name, cell in zip(names, header, strict=True) if not cell.strip()]
    if padding := [name for name in nameless if _is_blank(frame[name]).all()]:
        frame = frame.drop(columns=padding)
    if not renamed:
        return Sheet(frame, ())
    text = (
        f"More than one column is named {listing(dict.fromkeys(renamed.values()))}. "
        f"All are kept, and the later ones are called {listing(renamed)}."
    )
    return Sheet(frame, (Finding("duplicate_names", text, tuple(renamed)),))


def tidy(top: Sequence[Row], body: pd.DataFrame, keep_blank_rows: bool) -> Sheet:
    """The table in `body`, which lies under the rows `top`: any titles, and then the header."""
    *titles, header = top
    header = [*header, *[""] * (body.shape[1] - len(header))]
    findings = list(left_out("title_rows", "above the header", list(filter(filled, titles))))

    lone = _rows_where(body, range(1, len(header)), lambda cells, _: _is_blank(cells))
    blank = lone[_is_blank(body.iloc[:, 0].iloc[lone])]
    kept = np.ones(len(body), dtype=bool)
    kept[blank] = False
    for topic, reason, positions in _strays(header, body, lone, np.flatnonzero(kept)):
        findings += left_out(topic, reason, _cells(body, positions[kept[positions]]))
        kept[positions] = False
    if not kept.any():
        raise DataError(f"it has no rows under the column names {listing(filled(header))}.")
    if keep_blank_rows:
        kept[blank[blank < np.flatnonzero(kept)[-1]]] = True
    if empty := int((~kept[blank]).sum()):
        findings.append(Finding("empty_rows", f"Left out {count_rows(empty)} with no values."))

    sheet = named(body if kept.all() else body[kept], header)
    return Sheet(sheet.frame, (*findings, *sheet.findings))


def left_out(topic: str, reason: str, rows: Sequence[Row]) -> Iterator[Finding]:
    if rows:
        shown = [", ".join(filled(row))[:60] for row in rows]
        yield Finding(topic, f"Left out {count_rows(len(rows))} {reason}: {listing(shown, 3)}.")


def count_rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"


def _strays(
    header: Row, body: pd.DataFrame, lone: Array, used: Array
) -> Iterator[tuple[str, str, Array]]:
    """The rows that are not records, by kind. `lone` rows have nothing past their first cell."""
    if len(filled(header)) < 2 or not len(used):
        return  # with no other column to go by, any line may be a value
    if not all(map(is_value, filled(header))):
        # Files joined end to end bring their byte-order marks along.
        copies = _rows_where(
            body,
            range(len(header)),
            lambda cells, at: _text(cells).str.strip(' \ufeff"') == header[at].strip(' "'),
        )
        yield "repeated_header", "repeating the header", copies
    first = body.iloc[:, 0]
    is_comment = np.array([bool(NOTE.match(cell)) for cell in _text(first.iloc[lone])], bool)
    yield "notes", "of notes", lone[is_comment]
    if len(used) > 1 and _is_units(*_cells(body.iloc[:, :_GLANCE], used[:2])):
        yield "units_row", "of units", used[:1]
    top, bottom = (filled(_cells(body.iloc[:, :_GLANCE], used[[at]])[0]) for at in (0, -1))
    if top and all(map(_RULE.fullmatch, top)):
        yield "rule", "of dashes under the header", used[:1]
    last = used[-_GLANCE:]
    may_have_footer = last[-1] in lone or any(map(_TOTAL.fullmatch, bottom[:1]))
    if may_have_footer and (footer := _footer_length(_cells(body, last), body)):
        yield "footer", "of totals or notes under the table", last[-footer:]


def _is_units(row: Row, below: Row) -> bool:
    """Whether the row holds only units, each above a number. Dashes alone are missing values."""
    return bool(set(filled(row)) - {"-"}) and all(
        _UNIT.fullmatch(cell.strip()) and is_value(under)
        for cell, under in zip(row, below, strict=True)
        if cell.strip() not in ("", "-")
    )


def _footer_length(last: Sequence[Row], body: pd.DataFrame) -> int:
    def is_footer(row: Row, above: Sequence[Row]) -> bool:
        label, *rest = filled(row)
        if _TOTAL.fullmatch(label):
            column = body.iloc[:, [cell.strip() for cell in row].index(label)]
            is_once = (_text(column).str.strip() == label).sum() == 1
            return bool(is_once and rest and all(map(is_value, rest)))
        # A remark stands alone, and is far wordier than the values above it.
        words = [len(other[0].split()) for other in above if filled(other[1:])]
        is_remark = len(row[0].split()) > 2 * max([1, *words]) and not is_value(label)
        return not rest and bool(NOTE.match(label) or (words and is_remark))

    end = len(last)
    while end > 1 and is_footer(last[end - 1], last[: end - 1]):
        end -= 1
    # Without a total beside it, "Average" is as likely a grade.
    is_grade = all(filled(row)[0].casefold() in ("average", "mean") for row in last[end:])
    return 0 if is_grade else len(last) - end


def _rows_where(
    body: pd.DataFrame, columns: range, test: Callable[[pd.Series, int], "pd.Series | Array"]
) -> Array:
    """The rows that pass in all these columns. As a rule, none is left after the first."""
    rows = np.arange(len(body))
    for at in columns:
        cells = body.iloc[:, at]
        rows = rows[np.asarray(test(cells if len(rows) == len(body) else cells.iloc[rows], at))]
        if not len(rows):
            break
    return rows


def _text(cells: pd.Series) -> pd.Series:
    return cells.astype("str").fillna("")


def _is_blank(cells: pd.Series) -> Array:
    return (cells.isna() | cells.astype("str").str.isspace()).to_numpy()


def _cells(body: pd.DataFrame, rows: Array) -> list[Row]:
    if not len(rows):
        return []
    span = body.iloc[rows[0] : rows[-1] + 1]  # Arrow copies a whole column to take from it
    cells = span.iloc[rows - rows[0]].to_numpy(dtype=object, na_value="")
    return [[str(cell) for cell in row] for row in cells]
