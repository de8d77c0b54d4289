"""Working out what a training column holds and how it is spelled."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from automl.core.errors import DataError, listing
from automl.core.options import Options
from automl.core.sampling import one_in
from automl.data.cells import (
    arrow_text,
    coded_text,
    count_distinct,
    distinct,
    fold,
    name_words,
    sample_of,
    spell,
)
from automl.data.dates import monthly_order, read_date, shown_order, with_full_year, year_is_first
from automl.data.levels import find_levels
from automl.data.numbers import (
    Written,
    cast_numbers,
    decipher,
    frame_mark,
    has_leading_zeros,
    hides_versions,
    read_duration,
    shown_mark,
)
from automl.data.reading import Reading
from automl.data.schema import DURATION, Column, Kind, Texts

# Chinese, Japanese and Thai put no spaces between words.
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]{2}|[\u0e00-\u0e7f]{4}|\b[^\W\d_]{2,}\b")
_EMAIL = re.compile(r"[^\s@]+@[^\s@]+")
_DIGIT = re.compile(r"\d")
# Where a name says so, numbers in these ranges are spreadsheet days, seconds or milliseconds.
_UNIX = ((3e8, 4e9), (3e11, 4e12))
_DATE_RANGES = {
    **dict.fromkeys(("date", "dob", "datum", "fecha"), ((2e4, 6e4), *_UNIX)),
    **dict.fromkeys(("time", "timestamp", "datetime", "epoch", "ts", "at"), _UNIX),
}
_MANY_IDS = 1_000
_DURATION_WORDS = frozenset({"duration", "elapsed", "runtime", "length", "pace", "lap", "wait"})


@dataclass(frozen=True)
class _Glance:
    cells: pd.Series

    @cached_property
    def sample(self) -> list[Any]:
        return sample_of(self.cells)


@dataclass(frozen=True)
class Reader:
    """Reads training columns, with the rest of the table as evidence where a column is unclear."""

    frame: pd.DataFrame
    options: Options
    kinds: Mapping[str, Any] = field(default_factory=dict)
    missing: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    wanted: Collection[str] | None = None  # the columns to keep even if they are ids; None is all

    @cached_property
    def separator(self) -> str:
        return self.frame.attrs.get("separator") or ""

    def read(self, cells: pd.Series, kind: Kind | None = None) -> Reading:
        """Read a column as `kind`, or as the user declared it, or as its cells suggest."""
        if cells.dtype.kind == "c":
            raise DataError(f"Complex data not supported: split {cells.name!r} into two columns.")
        if kind := kind or self.kinds.get(cells.name):
            with suppress(DataError):  # naming the kind that would be guessed changes nothing
                if (guess := self._guess(cells)).column.kind == kind:
                    return guess
            return self._as(kind, cells)
        return self._guess(cells)

    def _as(self, kind: Kind, cells: pd.Series) -> Reading:
        match kind:
            case "number":
                return _insist(self._numbers(cells), "numbers")
            case "date":
                return _insist(self._dates(cells), "dates")
            case "category":
                return self.categories(cells)
            case "text":
                return _read(self._column(cells, "text", caseless=_repeat(cells)), cells)

    def _guess(self, cells: pd.Series) -> Reading:
        if kind := _kind_of_dtype(cells.dtype):
            return self._as(kind, cells)
        glance = _Glance(cells)
        if numbers := self._quantities(cells, glance):
            if numbers.n_different == 1:  # a tick: only its presence tells
                blanked = cells if numbers.strays else cells.mask(np.isnan(numbers.values))
                return self.categories(blanked)
            is_dated = _may_be_dates(numbers) and not (dates := self._dates(cells)).strays
            return dates if is_dated else numbers
        sample = [spell(cell) for cell in glance.sample]
        if _are_dates(sample):
            return self._dates(cells)
        if _is_prose(cells, sample):
            return self._as("text", cells)
        return (self._ids(cells) if len(sample) >= 90 else None) or self.categories(cells)

    def _ids(self, cells: pd.Series) -> Reading | None:
        """A long column that screening will leave out, without the cost of naming its levels."""
        if self.wanted is None or cells.name in self.wanted or len(cells) < _MANY_IDS:
            return None
        coded = coded_text(cells)
        if coded is None or len(coded[1]) < 0.99 * len(cells):
            return None
        return Reading.of(self._column(cells, "category"), coded[0].astype(np.float64))

    def quantities(self, cells: pd.Series) -> Reading | None:
        """The column as numbers, unless it holds words or codes."""
        return None if _kind_of_dtype(cells.dtype) else self._quantities(cells, _Glance(cells))

    def _quantities(self, cells: pd.Series, glance: _Glance) -> Reading | None:
        reading, has_percent = self._plain_numbers(cells), False
        if reading is None:
            sample = glance.sample
            if _are_durations(sample, cells.name):
                return _read(self._column(cells, "number", unit=DURATION), cells)
            if not _are_numbers(sample):
                return None
            reading, has_percent = self._numbers(cells), any("%" in spell(c) for c in sample)
        is_numeric = reading.n_present and _strays_are_few(reading)
        if not is_numeric or _are_codes(reading, cells):
            return None
        if has_percent or not -1 <= reading.low < reading.high <= 1 or reading.is_whole:
            return reading
        return replace(reading, column=replace(reading.column, percent="fractions"))

    def categories(self, cells: pd.Series, *, is_target: bool = False) -> Reading:
        column = self._column(cells, "category")
        codes, different = distinct(cells)
        counts: Counter[str] = Counter()
        for cell, count in zip(different, np.bincount(codes).tolist(), strict=False):
            if not (column.missing and column.is_declared_missing(cell)):
                counts[spell(cell)] += count
        levels = find_levels(counts, blank_is_apart=counts[""] > 0 and not is_target)
        column = replace(column, levels=levels)
        values = np.array(column.read_each(different, {}), dtype=np.float64)[codes]
        lost = [code for code, level in enumerate(levels) if level in ("NA", "None")]
        if len(lost) == 1 and self.separator and not np.isnan(values).any():
            column = replace(column, nan_level=lost[0])
        return Reading.of(column, values)

    def _column(self, cells: pd.Series, kind: Kind, **spelling: Any) -> Column:
        return Column(cells.name, kind, missing=self.missing.get(cells.name, ()), **spelling)

    def _plain_numbers(self, cells: pd.Series) -> Reading | None:
        """The quick way, for typed numbers and for text that is just as programs write it."""
        if cells.dtype.kind in "iufm":
            decimal = self._table_mark if "decimal" in self.frame.attrs else "."
            return _read(self._column(cells, "number", decimal=decimal), cells)
        text = arrow_text(cells)
        if text is None or cells.name in self.missing:
            return None
        if (numbers := cast_numbers(text)) is None or self._table_mark != ".":
            return None
        return Reading.of(self._column(cells, "number"), numbers)

    def _numbers(self, cells: pd.Series) -> Reading:
        sample = [cell.strip() for cell in sample_of(cells) if isinstance(cell, str)]
        numbers = {text: number for text in sample if (number := decipher(text))}
        units = Counter(number.unit for number in numbers.values())
        unit = next((unit for unit, count in units.items() if count >= 0.9 * units.total()), "")
        if len(units) > 1 and all(n.scale > 1 for n in numbers.values() if n.unit):
            unit = ""  # 900, 12k and 1.5M
        decimal = shown_mark(sample) or self._settle_mark(cells.name, numbers)
        spelling = {"decimal": decimal, "unit": unit, "percent": _percent_form(numbers)}
        return _read(self._column(cells, "number", **spelling), cells)

    @cached_property
    def _shown_mark(self) -> str:
        known = self.options.decimal or self.frame.attrs.get("decimal")
        return known or frame_mark(self.frame, range(self.frame.shape[1]))

    @cached_property
    def _table_mark(self) -> str:
        return self._shown_mark or ("" if self.separator == ";" else ".")

    def _settle_mark(self, name: str, numbers: Mapping[str, Written]) -> str:
        """The decimal mark of a column whose own cells do not prove one."""
        unclear = [text for text, number in numbers.items() if number.is_ambiguous]
        if not unclear or self.options.decimal:
            return self._table_mark
        mark, other = (".", ",") if "." in unclear[0] else (",", ".")
        # Beside 987, 1,234 is a thousand and more: a decimal would not always have three places.
        hundreds = sum(100 <= abs(max(numbers[t].values.values())) < 1000 for t in numbers)
        is_grouped = (
            hundreds > 0
            and len(unclear) >= 5
            and not any(len(number.values) == 1 for number in numbers.values())
        )
        if (is_grouped and (mark == "," or self._table_mark != ".")) or (
            mark == "," and unclear[0][0] in "$£¥"
        ):
            return other
        if self._shown_mark:
            return self._shown_mark
        if (mark == ",") == (self.separator == ";"):
            return mark
        if self.separator == "," or any(dtype.kind == "f" for dtype in self.frame.dtypes):
            return "."
        raise DataError(
            f"Column {name!r} has numbers such as {unclear[0]!r}, where {mark!r} could mark "
            "decimals or thousands. Name the decimal mark with decimal='.' or ',' (--decimal)."
        )

    def _dates(self, cells: pd.Series) -> Reading:
        sample = sample_of(cells, most=2_000) if cells.dtype.kind != "M" else []
        if self._is_year_first(cells.name, sample):
            return _read(self._column(cells, "date", year_first=True), cells)
        reading = _read(self._column(cells, "date", day_first=self.options.day_first), cells)
        day_first = shown_order(sample)
        unclear = [text for text in reading.strays if read_date(text, True) is not None]
        if day_first is None:
            day_first = self.options.day_first
        if unclear and day_first is None:
            day_first = self._settle_order(cells.name, sample, unclear[0])
        column = replace(reading.column, day_first=day_first)
        is_read = not unclear and self.options.day_first in (None, day_first)
        return replace(reading, column=column) if is_read else _read(column, cells)

    def _is_year_first(self, name: str, sample: list[Any]) -> bool:
        is_first = year_is_first(sample)
        if is_first is None and self.options.day_first is None and len(sample) > 1:
            raise DataError(
                f"Column {name!r} has dates such as {sample[0]!r}, where the year could come "
                "first or last. If it is first, write it with four digits. If it is last, give "
                "day_first=True or False (--day-first, --no-day-first)."
            )
        return bool(is_first)

    def _settle_order(self, name: str, sample: list[Any], example: str) -> bool:
        """Whether the day comes first in a column whose own cells do not prove it."""
        others = self.frame.drop(columns=name, errors="ignore")
        rows = others.iloc[one_in(1 + len(others) // 200, len(others))]
        for order in shown_order(rows.to_numpy(dtype=object).ravel()), monthly_order(sample):
            if order is not None:
                return order
        raise DataError(
            f"Column {name!r} has dates such as {example!r}, where the day or the month could "
            "come first. Say which with day_first=True or False (--day-first, --no-day-first)."
        )


def _read(column: Column, cells: pd.Series) -> Reading:
    texts: Texts = {}
    values, unreadable = column.read(cells, texts)
    strays = tuple(map(spell, cells[unreadable].tolist())) if unreadable.any() else ()
    return Reading.of(column, values, strays, texts)


def _insist(reading: Reading, wanted: str) -> Reading:
    if len(reading.strays) > reading.n_present:
        raise DataError(
            f"Column {reading.column.name!r} should hold {wanted}, but has values such as "
            f"{listing(list(dict.fromkeys(reading.strays))[:3])}."
        )
    return reading


def _kind_of_dtype(dtype: Any) -> Kind | None:
    if dtype.kind == "b" or isinstance(dtype, pd.CategoricalDtype):
        return "category"
    return "date" if dtype.kind == "M" else None


def _are_numbers(sample: list[Any]) -> bool:
    texts = [spell(cell) for cell in sample]
    if texts and all(text.casefold() in ("true", "false") for text in texts):
        return False
    return sum(decipher(text) is not None for text in texts) >= len(texts) / 2


def _are_durations(sample: list[Any], name: str) -> bool:
    """Whether cells like 12:30 are lengths of time rather than times of day."""
    texts = [cell.strip() for cell in sample if isinstance(cell, str) and ":" in cell]
    leads = [float(text.partition(":")[0]) for text in texts if read_duration(text) is not None]
    if not leads or len(leads) < 0.9 * len(sample):
        return False
    return max(leads) > 24 or bool(_DURATION_WORDS.intersection(name_words(name)))


def _percent_form(numbers: Mapping[str, Written]) -> str:
    """Whether the column counts 7% as 7 or as 0.07, where the two can be told apart."""
    sizes = {text: min(map(abs, number.values.values())) for text, number in numbers.items()}
    signed = [size for text, size in sizes.items() if "%" in text]
    bare = [size for text, size in sizes.items() if "%" not in text and size]
    if not signed or np.median(signed) <= 1:
        return ""
    if bare and max(bare) <= 1 and min(bare) < 1:
        return "fractions"
    return (
        "points" if not bare and sum(0 < size <= 1 for size in signed) <= len(signed) / 20 else ""
    )


def _strays_are_few(reading: Reading) -> bool:
    """Whether the unreadable cells are slips or notes among measurements, rather than levels."""
    n_strays, n_different = len(reading.strays), reading.n_different
    if n_strays <= 1:
        return reading.n_present >= 5 * n_strays
    if n_different <= 10:  # as in 0, 1, 2, 3+
        return n_strays == len(set(reading.strays)) and n_strays <= reading.n_present / 50
    return n_strays <= reading.n_present / 20 or len(set(reading.strays)) <= n_different / 10


def _are_codes(reading: Reading, cells: pd.Series) -> bool:
    """Whether reading digits as numbers would lose something: zeros, or a long id's end."""
    if cells.dtype.kind in "fm":
        return False
    if not reading.is_whole:
        return hides_versions(cells, reading.values)
    if not 2**53 < reading.high < 1e25:
        text = arrow_text(cells)
        if text is None or not has_leading_zeros(text, reading.values):
            return False
    digits = {text for text in map(spell, distinct(cells)[1]) if text.isdecimal()}
    # Hours and months are padded to two digits, yet their order matters.
    is_padded = any(len(text) > 2 and text.startswith("0") for text in digits)
    return is_padded or len({float(text) for text in digits}) < len(digits)


def _may_be_dates(numbers: Reading) -> bool:
    if (low := numbers.low) < 2e4:
        return False
    ranges = [
        span for word in name_words(numbers.column.name) for span in _DATE_RANGES.get(word, ())
    ]
    if numbers.is_whole:
        ranges += [(1900_01_01, 2100_01_01), (1900_01_01_000000, 2100_01_01_000000)]
    return any(start <= low and numbers.high <= end for start, end in ranges)


def _are_dates(sample: list[str]) -> bool:
    written = [t for t in sample if _DIGIT.search(t) and not t.replace(".", "", 1).isdigit()]
    written = list(map(with_full_year, written)) if year_is_first(written) else written
    n_dates = sum(read_date(text, True) is not None for text in written)
    return n_dates >= 0.8 * len(sample) > 0


def _repeat(texts: pd.Series) -> bool:
    first = texts.dropna().iloc[:5_000]
    different, most = distinct(first)[1][:-1], 0.8 * len(first)
    return len(different) <= most or len({fold(spell(cell)) for cell in different}) <= most


def _is_prose(cells: pd.Series, sample: list[str]) -> bool:
    """Whether the column has many distinct values of several words."""
    if len(sample) < 10 or all(_EMAIL.fullmatch(text) for text in sample):
        return False
    words = sum(len(_WORD.findall(text[:100])) for text in sample) / len(sample)
    is_numbered = len({re.sub(r"\d+", "", text[:100]) for text in sample}) == 1  # Order no. 17
    if words < (2.5 if is_numbered else 1.5):
        return False
    n_different = count_distinct(cells)
    return n_different > 60 or (words >= 2.5 and n_different > cells.count() / 2)
