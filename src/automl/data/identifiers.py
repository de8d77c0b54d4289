"""Columns that name things rather than measure them: row numbers, ids and codes."""

import numpy as np

from automl.data.cells import name_words
from automl.data.reading import Reading
from automl.data.strength import Gauge

_ID_WORDS = frozenset(
    {"id", "uid", "uuid", "guid", "key", "pk", "idx", "no", "nr", "number", "#", "ref", "serial"}
    | {"code", "row", "rowid", "rownum", "rownames", "record", "unnamed"}
)
_CODE_WORDS = frozenset(
    {"id", "code", "zip", "zipcode", "postcode", "postal", "plz", "fips", "sku"}
)
# Steps in time and the like count up one by one too, but mean something.
_SCALE_WORDS = frozenset(
    {"year", "yr", "month", "week", "day", "hour", "minute", "second", "time", "t", "period"}
    | {"age", "rank", "step", "years", "months", "weeks", "days", "hours", "minutes", "seconds"}
)


def is_named_id(reading: Reading) -> bool:
    """One value per row, of a kind or under a name that rules out a measurement."""
    if not _is_one_per_row(reading):
        return False
    if reading.column.kind == "category":
        return reading.n_present >= 10
    words = name_words(reading.column.name)
    is_named = words[-1] in _ID_WORDS or words[0] == "id" or words == ["index"]
    return is_named and reading.is_whole


def is_counter(reading: Reading) -> bool:
    """Whole numbers that never repeat, packed more tightly than measurements ever fall."""
    if not (_is_one_per_row(reading) and reading.is_whole and reading.n_present >= 10):
        return False
    span = reading.high - reading.low
    is_dense = span < reading.n_present * (2 if reading.n_present >= 50 else 1)
    return is_dense and not _SCALE_WORDS.intersection(name_words(reading.column.name))


def is_serial(reading: Reading) -> bool:
    """Whole numbers that rise row by row with gaps, yet never tie as measurements would."""
    n_rows, steps = len(reading.values), np.diff(reading.values)
    if not (reading.is_whole and (steps > 0).all() and steps.sum() < n_rows**2 / 14):
        return False
    is_scale = _SCALE_WORDS.intersection(name_words(reading.column.name))
    return bool(steps.min() < steps.max()) and not is_scale


def follows_rows(reading: Reading) -> bool:
    steps = np.diff(reading.values)
    return bool(max((steps > 0).mean(), (steps < 0).mean()) >= 0.95)


def may_be_code(reading: Reading, gauge: Gauge) -> bool:
    """Whole numbers that repeat, and are named like codes or act on the target like codes."""
    if not (4 <= reading.n_different <= 0.8 * reading.n_present and reading.is_whole):
        return False
    if _CODE_WORDS.intersection(name_words(reading.column.name)):
        return True
    # With fewer values, trees single out each one unaided.
    return reading.n_different >= 20 and gauge.is_erratic(reading.values)


def _is_one_per_row(reading: Reading) -> bool:
    is_filled = reading.n_present >= len(reading.values) / 2
    return is_filled and reading.n_different >= 0.98 * reading.n_present
