"""Numbers as people write them: 1.234,56 € or $(1,200) or 7.25%.

Most cells show their own decimal mark. Only those like 1,234 need the column's: "." or ",", or
"" when it is unknown, which leaves 1,234 unread.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from automl.core.arrays import Array
from automl.core.sampling import one_in, thinned
from automl.data.cells import INVISIBLE, arrow_text, count_spellings, without_blanks
from automl.data.levels import are_versions

_CURRENCY = (
    r"(?:[A-Z]{0,2}[$¢£¤¥฿\u20a0-\u20bf]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|SEK|NOK|DKK|PLN"
    r"|CZK|HUF|RUB|TRY|MXN|ZAR|NZD|SGD|HKD|KRW|AED|RMB|kr\.?|Rs\.?|Rp\.?|Fr\.|zł|Kč|円|元)"
)
_SYMBOL = re.compile(rf"{_CURRENCY}|[%\s]")
_PARTS = re.compile(r"(\D*?)([.,]?\d(?:[\d.,' ]*\d)?\.?)([eE][-+]?\d+)?(\D*\d?)", re.ASCII)
_DIGITS = {
    # Groups of two are India's lakhs and crores.
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}(?:[{group}' ]\d{{2,3}})*[{group}' ]\d{{3}}){rest}")
    for mark, group, rest in ((".", ",", r"(?:\.(\d*))?"), (",", ".", r"(?:,(\d+))?"))
}
_LONGEST = 50  # characters: past that, a cell is prose
_SIGNS = {("", ""): 1, ("+", ""): 1, ("-", ""): -1, ("", "-"): -1, ("(", ")"): -1}
_TYPOGRAPHY = str.maketrans("−–‐’", "---'") | INVISIBLE
_BARE = re.compile(r"-?\d+(\.(\d\d?|\d{4,}))?", re.ASCII)  # the same under either decimal mark
_ONLY_POINT = re.compile(r"-?(\d+\.(\d\d?|\d{4,})|(0|\d{4,})\.\d{3})", re.ASCII)
_EITHER_MARK = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)
_NO_CENTS = re.compile(r"(?<=\d[.,])--?(?!\d)")
_NO_MONEY = re.compile(rf"{_CURRENCY}\s*-|-\s*{_CURRENCY}")  # a spreadsheet's accounting zero
_SCALES = {"k": 1e3, "K": 1e3, "M": 1e6, "bn": 1e9}
_MONEY_SCALES = _SCALES | {"m": 1e6, "B": 1e9}
_DURATION = re.compile(r"(\d+):([0-5]\d)(?::([0-5]\d))?([.,]\d+)?")
_UNIT = re.compile(r"[^\W\d]\S*|°\w?")
_WORDS = {"true": 1.0, "false": 0.0} | {
    sign + word: float(f"{sign}inf") for sign in ("", "+", "-") for word in ("inf", "infinity", "∞")
}
_PLAIN = {
    ".": r"^-?\d+(\.\d+)?([eE][-+]?\d{1,2})?$",
    ",": r"^-?\d+(,\d+)?([eE][-+]?\d{1,2})?$",
}


class Written(NamedTuple):
    """A number's value under each decimal mark that suits it, and the unit typed after it."""

    values: dict[str, float]
    unit: str = ""
    scale: float = 1.0  # what the unit is worth if it only shortens the number, as in 12k

    @property
    def is_ambiguous(self) -> bool:
        return len(set(self.values.values())) > 1


def decipher(text: str) -> Written | None:
    """Take a cell apart, if it holds a number.

    >>> decipher("1,250 kg")
    Written(values={'.': 1250.0, ',': 1.25}, unit='kg', scale=1.0)
    """
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    if not (parts := _PARTS.fullmatch(_NO_CENTS.sub("00", text) if "-" in text else text)):
        word = 0.0 if _NO_MONEY.fullmatch(text) else _WORDS.get(text.casefold())
        return None if word is None else Written(dict.fromkeys(".,", word))
    before, digits, exponent, after = parts.groups("")
    scales = _MONEY_SCALES if after and re.search(_CURRENCY, text) else _SCALES
    before, after, unit = _SYMBOL.sub("", before), _SYMBOL.sub("", after), ""
    scale = scales.get(after, 1.0)
    if _UNIT.fullmatch(after) and after.replace(".", "").casefold() not in ("am", "pm"):
        after, unit = "", _singular(after.casefold())
    if not (sign := _SIGNS.get((before, after))):
        return None
    values = {}
    for mark, pattern in _DIGITS.items():
        if found := pattern.fullmatch(digits):
            whole = found[1] if found[1].isdigit() else re.sub(r"\D", "", found[1])
            values[mark] = sign * float(f"0{whole}.{found[2] or 0}{exponent}")
    return Written(values, unit, scale) if values else None


def _singular(unit: str) -> str:
    return unit.rstrip(".").removesuffix("s") if len(unit) > 2 else unit


def read_duration(text: str) -> float | None:
    """A length of time, counted in the unit of its last part.

    >>> read_duration("26:00:30"), read_duration("41:05.5")
    (93630.0, 2465.5)
    """
    if not (found := _DURATION.fullmatch(text)):
        return None
    *parts, fraction = found.groups("")
    total = sum(float(part) * 60**at for at, part in enumerate(filter(None, parts[::-1])))
    return total + float(fraction.replace(",", ".") or 0)


def read_number(text: str, decimal: str = ".", unit: str = "") -> float | None:
    """The number in a cell, or None. A unit other than the column's makes it unreadable.

    >>> read_number("(1.234,50 €)"), read_number("1.234", decimal=","), read_number("3 kg")
    (-1234.5, 1234.0, None)
    """
    if _BARE.fullmatch(text):
        return float(text)
    if (written := decipher(text)) is None:
        return None
    is_foreign = bool(written.unit) and written.unit != _singular(unit)
    if is_foreign and (unit or written.scale == 1):
        return None
    if written.is_ambiguous:
        value = written.values.get(decimal or ("." if "." in text else ""))
    else:
        value = next(iter(written.values.values()))
    return round(value * written.scale, 6) if value and is_foreign else value


def shown_mark(cells: Iterable[object]) -> str:
    """The decimal mark that nine in ten telling cells show, or "".

    >>> shown_mark(["1.234", "80,5", "n/a"])
    ','
    """
    short = (cell for cell in cells if isinstance(cell, str) and len(cell) <= _LONGEST)
    marked = {cell for cell in short if "." in cell or "," in cell}
    votes = Counter(filter(None, map(_mark_in, marked)))
    return next((mark for mark, count in votes.items() if count >= 0.9 * votes.total()), "")


def _mark_in(text: str) -> str:
    if _ONLY_POINT.fullmatch(text):
        return "."
    number = None if _EITHER_MARK.fullmatch(text) else decipher(text.strip())
    return next(iter(number.values)) if number and len(number.values) == 1 else ""


def frame_mark(frame: pd.DataFrame, positions: Iterable[int]) -> str:
    """The decimal mark that the text in these columns shows, going by a sample."""
    dtypes = frame.dtypes.tolist()
    textual = thinned(np.array([at for at in positions if dtypes[at].kind in "OU"]), 100)
    if not len(textual):
        return ""
    rows = one_in(1 + len(frame) * len(textual) // 2_000, len(frame))
    return shown_mark(frame.iloc[:, textual].iloc[rows].to_numpy(dtype=object).ravel())


def cast_text(text: Any, to: Any) -> Any:
    """Arrow's own reading of a whole column, or None if any cell defeats it."""
    # A cast does not stop at its first failure, and failures are slow, so a few cells go first.
    first = text[:50]
    first = text.drop_null()[:50] if first.null_count == len(first) else first
    if _is_word(first[0].as_py() if len(first) else None):
        return None
    if _cast(first, to) is None:
        return None if _cast(without_blanks(first), to) is None else _cast(without_blanks(text), to)
    return _cast(without_blanks(text), to) if (whole := _cast(text, to)) is None else whole


def _is_word(cell: str | None) -> bool:
    return cell is not None and cell[:1].isalpha() and cell[0] not in "NnIi"  # as in NA and inf


def _cast(text: Any, to: Any) -> Any:
    try:
        return text.cast(to)
    except pa.ArrowInvalid:
        return None


def cast_numbers(text: Any) -> Array | None:
    """Arrow strings as numbers, if each is written as programs write them."""
    # The widest tables are mostly flags and ratings, which need no parsing.
    if (characters := _lone_characters(text)) is not None:
        digits = characters - ord("0")
        if digits.max() <= 9:
            return digits.astype(np.float64)
    numbers = cast_text(text, pa.float64())
    return None if numbers is None else numbers.to_numpy(zero_copy_only=False)


def _lone_characters(text: Any) -> Array | None:
    """Each cell's one byte, if no cell has more or fewer."""
    if text.null_count or text.type != pa.large_string() or not len(text):
        return None
    runs = []
    for chunk in filter(len, getattr(text, "chunks", [text])):
        _, offsets, content = chunk.buffers()
        ends = np.frombuffer(offsets, np.int64, len(chunk) + 1, 8 * chunk.offset)
        if ends[-1] - ends[0] != len(chunk) or (ends[1:] == ends[:-1]).any():
            return None
        runs.append(np.frombuffer(content, np.uint8, len(chunk), ends[0]))
    return np.concatenate(runs)


def has_leading_zeros(text: Any, whole_numbers: Array) -> bool:
    """Whether any of these cells, which were read as `whole_numbers`, is written like 007."""
    if _lone_characters(text) is not None:
        return False
    n_zeros = np.count_nonzero(whole_numbers == 0)
    return bool((pc.sum(pc.starts_with(text, "0")).as_py() or 0) > n_zeros)


def hides_versions(cells: pd.Series, numbers: Array) -> bool:
    """Whether reading these cells as `numbers` has made one of the versions 1.1 and 1.10."""
    glance = numbers[:200]
    if cells.dtype.kind not in "OU" or (glance < 0).any() or _has_leading_decimal_zero(glance):
        return False
    text = arrow_text(cells)
    if text is None or not pc.any(pc.ends_with(text, ".10")).as_py():
        return False
    return are_versions(count_spellings(cells))


def _has_leading_decimal_zero(numbers: Array) -> bool:
    with np.errstate(invalid="ignore"):
        return bool((np.abs(numbers % 1 - 0.05) < 0.0499).any())


def read_plain_numbers(cells: pd.Series, decimal: str) -> tuple[Array, Array | None]:
    """Read in bulk what needs no thought. Also gives the rows that do, if there are any."""
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf":
        return cells.to_numpy(dtype=np.float64), None
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(dtype=np.float64, na_value=np.nan), None
    if cells.dtype.kind == "m":
        return read_plain_numbers(cells.dt.total_seconds(), decimal)
    if (text := arrow_text(cells)) is None:
        return np.full(len(cells), np.nan), np.arange(len(cells))
    if decimal != "," and (numbers := cast_numbers(text)) is not None:
        return numbers, None
    is_plain = pc.match_substring_regex(text, _PLAIN[decimal or "."])
    plain = pc.if_else(is_plain, text, None)
    plain = pc.replace_substring(plain, ",", ".") if decimal == "," else plain
    rest = np.flatnonzero(~is_plain.fill_null(True).to_numpy(zero_copy_only=False))
    return plain.cast(pa.float64()).to_numpy(zero_copy_only=False), rest if len(rest) else None
