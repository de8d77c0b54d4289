"""Which of the first rows holds the column names, below any titles and comments."""

import re
from collections.abc import Collection, Iterable, Sequence
from statistics import median_high

from automl.data.frames import loose_name

Row = Sequence[str]

# "#7" and "#ff0000" are values, and so is a column called "Notes".
NOTE = re.compile(r"\s*(#\s|##|// |```|(sources?|notes?):\s|\(?\d+ rows?\b)", re.IGNORECASE)
_VALUE = re.compile(r"(?!(19|20)\d\d$)[\W_]*\d[\W\d]*([eE][-+]?\d+)?")  # years make good names


def first_rows(rows: Iterable[Row]) -> list[Row]:
    """Enough rows to tell the table's shape by: fewer, where they are wide."""
    sample: list[Row] = []
    cells = 0
    for row in rows:
        sample.append(row)
        cells += len(row)
        if len(sample) >= 500 or (len(sample) >= 20 and cells > 5_000):
            break
    return sample


def find_header(rows: Sequence[Row], expected: Collection[str]) -> int:
    """The header's position: by the rows' shapes, unless another row has more `expected` names.

    >>> find_header([["Kiln log", ""], [], ["heat", "hours"], ["44.6", "27"]], expected=())
    2
    """
    shaped = _first_full_row(rows)
    if not expected:
        return shaped
    wanted = _keys(expected)
    if 2 * len(wanted & _keys(rows[shaped])) > len(wanted):
        return shaped
    found = [wanted & _keys(row) for row in rows]
    named = max(range(len(rows)), key=lambda position: len(found[position]))
    if len(found[named]) == len(found[shaped]):
        return shaped
    # Someone who gives a value in place of a column's name must not lose the rows above it.
    recurs = any(
        found[named] <= names and row != rows[named] for row, names in zip(rows, found, strict=True)
    )
    is_data = named > shaped and (recurs or _has_values(rows[named]))
    return shaped if is_data else named


def count_named(row: Row, expected: Collection[str]) -> int:
    """How many of the `expected` names the row has, whatever their case and spacing."""
    return len(_keys(expected) & _keys(row))


def is_value(cell: str) -> bool:
    """Whether a cell looks like an amount or a date rather than a name."""
    return bool(_VALUE.fullmatch(cell.strip()))


def filled(row: Row) -> list[str]:
    return [cell for cell in map(str.strip, row) if cell]


def _has_values(row: Row) -> bool:
    return any(map(is_value, row))


def _keys(names: Iterable[str]) -> set[str]:
    return set(map(loose_name, names))


def _first_full_row(rows: Sequence[Row]) -> int:
    # The first cell counts even if blank, as it is above an index.
    breadths = {at: 1 + len(filled(row[1:])) for at, row in enumerate(rows) if filled(row)}
    plain = {at: breadth for at, breadth in breadths.items() if not NOTE.match(rows[at][0])}
    if not plain:
        return min(breadths, default=0)
    typical = median_high(plain.values())
    full = next(at for at, breadth in plain.items() if breadth >= typical)
    if not _has_values(rows[full]):
        return full
    # That row may be data, under a header that lacks some names or begins like a comment.
    return next(at for at, n in breadths.items() if n * (2 if at in plain else 1) >= typical)
