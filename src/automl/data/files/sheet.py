"""From the cells under a header to a table: names for its columns, and only its real rows."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.core.errors import DataError, listing
from automl.core.findings import Finding
from automl.core.limits import MAX_COLUMNS
from automl.data.files.header import NOTE, Row, filled, is_value
from automl.data.files.stopping import Stopper
from automl.data.files.subtotals import TOTAL, Subtotals
from automl.data.frames import unique_names
from automl.data.origin import Origin

_TOTAL = re.compile(rf"({TOTAL}|average|mean):?", re.IGNORECASE)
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
    origin: Origin | None = None  # if the frame is a sample of the file's rows


@dataclass(frozen=True)
class Request:
    """What a reader is asked for, and what it has found so far."""

    expected: Collection[str]
    keep_blank_rows: bool
    chunk_bytes: int | None  # None asks for the whole table at once
    whole_bytes: int = 0  # up to this size, the table comes at once all the same
    stopper: Stopper | None = None  # which may end delimited text early
    findings: list[Finding] = field(default_factory=list)

    def was_stopped(self) -> bool:
        return self.stopper is not None and self.stopper.has_stopped


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise DataError(
            f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep fewer, or check that each row is on a line of its own."
        )


def named(frames: Iterable[pd.DataFrame], header: Row, request: Request) -> Iterator[pd.DataFrame]:
    """Give each column a name of its own, and leave out those with neither name nor content."""
    names = unique_names(header)
    written = dict(zip(names, header, strict=True))
    padding = [n for n, cell in written.items() if not cell.strip() and n not in request.expected]
    for frame in frames:
        frame = frame.set_axis(names, axis=1)
        frame.index = pd.RangeIndex(len(frame))
        padding = [name for name in padding if _is_blank(frame[name]).all()]
        yield frame.drop(columns=padding) if padding else frame
    renamed = {
        name: cell.strip()
        for name, cell in written.items()
        if cell != name and cell.strip() and [name] != unique_names([cell])
    }
    if renamed:
        text = (
            f"More than one column is named {listing(dict.fromkeys(renamed.values()))}. "
            f"All are kept, and the later ones are called {listing(renamed)}."
        )
        request.findings.append(Finding("duplicate_names", text, tuple(renamed)))


def tidy(
    top: Sequence[Row], bodies: Iterable[pd.DataFrame], request: Request
) -> Iterator[pd.DataFrame]:
    """The table in `bodies`, which lie under the rows `top`: any titles, and then the header."""
    *titles, header = top
    parts = _with_ends(map(_Part.of, bodies))
    first = next(parts)
    header = [*header, *[""] * (first[0].body.shape[1] - len(header))]
    parts = chain([first], parts)
    yield from named(_records(titles, header, parts, request), header, request)


def count_rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"


@dataclass(frozen=True)
class _Part:
    body: pd.DataFrame
    is_lone: Array  # nothing past the first cell
    is_blank: Array

    @staticmethod
    def of(body: pd.DataFrame) -> "_Part":
        lone = _rows_where(body, range(1, body.shape[1]), lambda cells, _: _is_blank(cells))
        is_lone, is_blank = np.zeros((2, len(body)), dtype=bool)
        if len(lone):
            is_lone[lone], is_blank[lone] = True, _is_blank(body.iloc[:, 0].iloc[lone])
        return _Part(body, is_lone, is_blank)

    @staticmethod
    def joined(parts: Sequence["_Part"]) -> "_Part":
        if len(parts) == 1:
            return parts[0]
        return _Part(
            pd.concat([part.body for part in parts], ignore_index=True),
            np.concatenate([part.is_lone for part in parts]),
            np.concatenate([part.is_blank for part in parts]),
        )


def _with_ends(parts: Iterable[_Part]) -> Iterator[tuple[_Part, bool]]:
    """Each part and whether it is the last, joined so that the last holds all of any footer."""
    ready: list[_Part] = []
    behind: list[_Part] = []
    for part in parts:
        behind.append(part)
        if sum(np.count_nonzero(~each.is_blank) for each in behind) >= _GLANCE:
            if ready:
                yield _Part.joined(ready), False
            ready, behind = behind, []
    yield _Part.joined(ready + behind), True


class _LeftOut:
    """The rows that are not records, counted by kind."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()
        self._shown: dict[tuple[str, str], list[str]] = {}

    def add(self, topic: str, reason: str, rows: Sequence[Row]) -> None:
        if rows:
            self._counts[topic, reason] += len(rows)
            shown = self._shown.setdefault((topic, reason), [])
            shown += [", ".join(filled(row))[:60] for row in rows[: 3 - len(shown)]]

    def findings(self) -> Iterator[Finding]:
        for (topic, reason), count in self._counts.items():
            shown = listing(self._shown[topic, reason])
            rest = f" and {count - 3:,} more" if count > 3 else ""
            yield Finding(topic, f"Left out {count_rows(count)} {reason}: {shown}{rest}.")


def _records(
    titles: Sequence[Row], header: Row, parts: Iterable[tuple[_Part, bool]], request: Request
) -> Iterator[pd.DataFrame]:
    left_out, subtotals, n_records, n_empty = _LeftOut(), Subtotals(), 0, 0
    left_out.add("title_rows", "above the header", list(filter(filled, titles)))
    for at, (part, is_last) in enumerate(parts):
        kept = ~part.is_blank
        for topic, reason, positions in _strays(header, part, at == 0, is_last):
            left_out.add(topic, reason, _cells(part.body, positions[kept[positions]]))
            kept[positions] = False
        sums = subtotals.among(part.body, kept, is_first=at == 0)
        left_out.add("subtotals", "of subtotals", _cells(part.body, sums))
        kept[sums] = False
        n_records += int(kept.sum())
        if request.keep_blank_rows:
            end = np.flatnonzero(kept).max(initial=0) if is_last else len(kept)
            kept[:end] |= part.is_blank[:end]
        n_empty += int((part.is_blank & ~kept).sum())
        if kept.any():
            yield part.body if kept.all() else part.body[kept]
    if not n_records:
        raise DataError(f"it has no rows under the column names {listing(filled(header))}.")
    request.findings.extend(left_out.findings())
    if n_empty:
        text = f"Left out {count_rows(n_empty)} with no values."
        request.findings.append(Finding("empty_rows", text))


def _strays(
    header: Row, part: _Part, is_first: bool, is_last: bool
) -> Iterator[tuple[str, str, Array]]:
    """The rows that are not records, by kind."""
    body, used = part.body, np.flatnonzero(~part.is_blank)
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
    if len(lone := used[part.is_lone[used]]):
        is_comment = [bool(NOTE.match(cell)) for cell in _text(body.iloc[:, 0].iloc[lone])]
        yield "notes", "of notes", lone[is_comment]
    if is_first:
        top, *below = _cells(body.iloc[:, :_GLANCE], used[:2])
        if below and _is_units(top, *below):
            yield "units_row", "of units", used[:1]
        if filled(top) and all(map(_RULE.fullmatch, filled(top))):
            yield "rule", "of dashes under the header", used[:1]
    if is_last:
        last, (bottom,) = used[-_GLANCE:], _cells(body.iloc[:, :_GLANCE], used[-1:])
        may_have_footer = part.is_lone[last[-1]] or any(map(_TOTAL.fullmatch, filled(bottom)[:1]))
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
