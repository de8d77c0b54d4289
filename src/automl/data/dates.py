"""Dates and times in any common spelling, as seconds since 1970. No zone means UTC."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from automl.core.arrays import Array
from automl.data.cells import arrow_text
from automl.data.numbers import cast_text

DAY = 86_400
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = 25_569  # the serial number of 1970-01-01

_MONTH_NAMES = (
    "january januar januari janvier enero gennaio janeiro",
    "february februar februari février febrero febbraio fevereiro",
    "march märz mrz maart mrt mars marzo março",
    "april avril abril aprile",
    "may mai mei mayo maggio maio",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august augustus août agosto",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, start=1)
    for name in names.split()
    for length in (3, 4, None)
}
_ZONES: dict[str, float] = {"z": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "eet": 2}
_ZONES |= {"eest": 3, "jst": 9}
_ZONES |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_ZONES |= {"hst": -10, "akst": -9, "akdt": -8, "brt": -3, "wet": 0, "west": 1, "mez": 1, "mesz": 2}
_ZONES |= {"sast": 2, "msk": 3, "ist": 5.5, "sgt": 8, "hkt": 8, "awst": 8, "kst": 9, "acst": 9.5}
_ZONES |= {"aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13}
_PLACE = re.compile(r"(.*\d.*?)[ \[]+([A-Z][a-z]+(?:/[A-Z][\w-]+){1,2}|US/\w+)\]?")
_OFFSET = re.compile(r":\d\d(?:[.,]\d+)? ?(?:Z|[-+]\d\d)")
# Other ways to write a time of day, and what `_CLOCK` should see in their place.
_CLOCK_FORMS = (
    (re.compile(r"(?<=[-+]\d{4}) (\(.*\)|[a-z]{3,4})$"), ""),
    (re.compile(r"^([^:]*\d \d\d?)\.(\d\d)\.(\d\d)\b"), r"\1:\2:\3"),
    (re.compile(r"^([^:]*\d \d\d?)[h.](\d\d)(?![\d.])"), r"\1:\2"),
    (re.compile(r"(?<![\d:.,])(\d\d?)(?= ?[ap]\.?m\b)"), r"\1:00"),
    (re.compile(r" uhr$"), ""),
)
_CLOCK = re.compile(
    r"(?<!\d)([01]?\d|2[0-4]):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?(?!\d) ?(?:([ap])\.?m\b\.?)? ?"
    rf"(?:({'|'.join(_ZONES)})\b)? ?(?:([-+])(\d\d?):?(\d\d)?)?"
)
_FILLER = re.compile(
    r"(?:mon|tue|wed|thu|fri|sat|sun)(?:s|rs?|day|sday|nesday|rsday|urday)?"
    r"|(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch|(?:lun|mar|mercre|jeu|vendre|same)di"
    r"|dimanche|lunes|martes|miércoles|jueves|viernes|sábado|domingo|er|à|um"
    r"|st|nd|rd|th|t|at|of|de|[年月日년월일]"
)
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_DAY_THEN_CLOCK = (
    r"^\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4} ([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d)?( ?[AaPp][Mm])?$"
)
_BARE_NUMBER = re.compile(r"\d+(\.\d+)?")
_SHORT_DATE = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d\d?)(?![\d./-])", re.ASCII)
_FIRST_YEAR = 1940  # of the hundred that two digits can mean


def read_date(text: str, day_first: bool | None = None) -> float | None:
    """The moment in a cell, or None. `day_first` settles only what the cell itself does not.

    >>> read_date("2 Jan 1970"), read_date("02/01/1970 1:00 am +01:00", day_first=True)
    (86400.0, 86400.0)
    """
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text)
        if not text.replace(".", "").isdigit():
            return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH).total_seconds()
    if _BARE_NUMBER.fullmatch(text):
        return _read_bare_number(text)
    if ":" in text and len(text) < 80 and (placed := _PLACE.fullmatch(text)):
        moment_there = read_date(placed[1], day_first)
        return moment_there if _OFFSET.search(text) else _in_zone(moment_there, placed[2])
    text = text.casefold()
    for form, standard in _CLOCK_FORMS if " " in text or text.endswith("m") else ():
        text = form.sub(standard, text)
    if not (clock := _CLOCK.search(text)):
        return _read_day(text, day_first)
    rest = f"{text[: clock.start()]} {text[clock.end() :]}".strip()
    midnight = _read_day(rest, day_first) if rest else 0.0
    return None if midnight is None else midnight + _since_midnight(clock)


def _in_zone(local: float | None, zone: str) -> float | None:
    if local is not None:
        with suppress(KeyError, ValueError, OSError, OverflowError):
            return (_EPOCH + timedelta(seconds=local)).replace(tzinfo=ZoneInfo(zone)).timestamp()
    return None


def _since_midnight(clock: re.Match[str]) -> float:
    hour, minute, second, half, zone, sign, zone_hours, zone_minutes = clock.groups("")
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    offset = int(f"{sign}1") * (60 * int(zone_hours or 0) + int(zone_minutes or 0))
    minutes = 60 * (hours - _ZONES.get(zone, 0)) + int(minute) - offset
    return 60 * minutes + float(second.replace(",", ".") or 0)


def _read_bare_number(text: str) -> float | None:
    match len(text.partition(".")[0]):
        case 4:
            return _midnight(int(text[:4]), 1, 1)
        case 5:
            return float(round((float(text) - _SPREADSHEET_EPOCH) * DAY))
        case 8:
            return _midnight(int(text[:4]), int(text[4:6]), int(text[6:8]))
        case 9 | 10:
            return float(text)
        case 12 | 13:
            return float(text) / 1_000
        case 14:
            return read_date(f"{text[:8]}T{text[8:]}")
    return None


@lru_cache(maxsize=4_096)
def _read_day(text: str, day_first: bool | None) -> float | None:
    if len(text) > 40 or re.fullmatch(r"(\d\.\d\d?|\d\d\.\d)\.\d\d", text):  # a version number
        return None
    tokens = re.findall(r"\d+|[^\W\d_]+", text)
    words = [token for token in tokens if not (token.isdecimal() or _FILLER.fullmatch(token))]
    numbers = [token for token in tokens if token.isdecimal()]
    year_first = bool(numbers) and len(numbers[0]) == 4
    if not numbers or len(year := numbers.pop(0 if year_first else -1)) not in (2, 4):
        return None
    is_full = len(year) == 4
    full_year = int(year) if is_full else _full_year(int(year))
    match words, [int(number) for number in numbers]:
        case [], [month, day] if year_first:
            return _midnight(full_year, month, day)
        case [], [first, second]:
            if max(first, second) > 12 or first == second:
                day_first = first > 12
            elif day_first is None and "." in text:
                day_first = True  # no country puts the month first with dots
            elif day_first is None:
                return None
            return _midnight(full_year, *((second, first) if day_first else (first, second)))
        case [], [month] if 1900 <= full_year < 2100 and is_full and re.search("[-/年]", text):
            return _midnight(full_year, month, 1)
        case ["q"], [quarter] if is_full:
            return _midnight(full_year, 3 * quarter - 2, 1)
        case ["m"], [month] if is_full and year_first:
            return _midnight(full_year, month, 1)
        case [name], [day] if name in _MONTHS:
            return _midnight(full_year, _MONTHS[name], day)
        case [name], [] if name in _MONTHS and (is_full or text.startswith(f"{name}-")):
            return _midnight(full_year, _MONTHS[name], 1)
    return None


def _full_year(two_digits: int) -> int:
    return _FIRST_YEAR + (two_digits - _FIRST_YEAR) % 100


def with_full_year(text: str) -> str:
    """A date that begins with two digits of its year.

    >>> with_full_year("23-04-01 10:30")
    '2023-04-01 10:30'
    """
    found = _SHORT_DATE.match(text)
    return f"{_full_year(int(found[1]))}{text[2:]}" if found and len(found[1]) == 2 else text


def year_is_first(cells: Iterable[object]) -> bool | None:
    """Whether dates like 23-04-01 begin with the year. None if they may, but do not prove it.

    >>> year_is_first(["23-04-01", "23-05-30"]), year_is_first(["01-04-23", "30-05-23"])
    (True, False)
    """
    found = (_SHORT_DATE.match(cell.strip()) for cell in cells if isinstance(cell, str))
    matches = [match for match in found if match]
    dates = {match.group(1, 3, 4) for match in matches}
    ahead = [day for y, m, d in dates if (day := _day(y, m, d))]
    behind = [day for a, b, y in dates if (day := _day(y, b, a) or _day(y, a, b))]
    if len(ahead) < 0.9 * len(dates) or not ahead:
        return False
    # In these years the first part could be a day. A slip or two, as in 32/01/23, proves nothing.
    unproven = [day for day in ahead if 2001 <= day.year <= 2031]
    if not unproven or len(unproven) < 0.98 * len(ahead) - 1:
        return True
    american = [day for m, d, y in dates if (day := _day(y, m, d))]
    for days in behind, american:
        if len(days) >= max(2, len(ahead)) and all(map(_is_edge_of_month, days)):
            return False
    # Days range more widely than years do, and from one end of a month to the other.
    firsts, lasts = np.ptp([(day.year, day.day) for day in unproven], axis=0)
    if firsts < 28 and len(ahead) >= 3 and all(map(_is_edge_of_month, ahead)):
        return True
    if lasts < firsts or (lasts == firsts and matches[0][2] != "-"):
        return False
    if lasts >= 28:
        return True
    is_same_day_each_month = firsts == 0 and len(unproven) > 2 * (lasts + 1)
    return False if is_same_day_each_month else None


def read_dates(texts: list[str], day_first: bool | None, year_first: bool) -> list[float | None]:
    """A stray cell does not overturn training's order, but a batch written another way does."""
    is_year_first = year_first or (day_first is None and year_is_first(texts))
    if is_year_first is None:
        texts = ["" if _SHORT_DATE.match(text) else text for text in texts]
    elif is_year_first:
        texts = list(map(with_full_year, texts))
    shown = shown_order(texts, least=1 if day_first is None else 3)
    return [read_date(text, day_first if shown is None else shown) for text in texts]


def _day(year: str, month: str, day: str) -> date | None:
    with suppress(ValueError):
        return date(_full_year(int(year)), int(month), int(day)) if len(year) == 2 else None
    return None


def _is_edge_of_month(day: date) -> bool:
    return 1 in (day.day, (day + timedelta(days=1)).day)


def _midnight(year: int, month: int, day: int) -> float | None:
    try:
        return float(DAY * (date(year, month, day) - _EPOCH.date()).days)
    except (ValueError, OverflowError):
        return None


def shown_order(cells: Iterable[object], least: int = 1) -> bool | None:
    """Whether the day comes first, if `least` cells prove it and hardly any prove the opposite.

    >>> shown_order(["01/02/2024", "25/02/2024"])
    True
    """
    found = (_DAY_AND_MONTH.search(cell) for cell in cells if isinstance(cell, str))
    pairs = [(int(match[1]), int(match[3])) for match in found if match]
    votes = Counter(first > 12 for first, second in pairs if (first > 12) != (second > 12))
    needed = max(least, 0.9 * votes.total())
    return next((order for order, count in votes.items() if count >= needed), None)


def monthly_order(cells: Iterable[object]) -> bool | None:
    """Whether the day comes first, if the dates are the firsts of months over several years."""
    found = (_DAY_AND_MONTH.search(cell) for cell in cells if isinstance(cell, str))
    parts = [(int(match[1]), int(match[3]), match[4]) for match in found if match]
    firsts, seconds, years = ({part[position] for part in parts} for position in range(3))
    return firsts == {1} if len(years) > 1 and {1} in (firsts, seconds) else None


def read_plain_dates(cells: pd.Series) -> tuple[Array, Array | None]:
    """Read typed or ISO dates in bulk. Also gives the rows that need more, if there are any."""
    moments = None
    if cells.dtype.kind == "M":
        moments = pa.array(cells.array).cast(pa.timestamp("us"), safe=False)
    elif (text := arrow_text(cells)) is not None:
        casts = (cast_text(text, pa.timestamp("us", zone)) for zone in (None, "UTC"))
        moments = next((cast for cast in casts if cast is not None), None)
    if moments is None:
        return np.full(len(cells), np.nan), np.arange(len(cells))
    return moments.cast(pa.int64()).to_numpy(zero_copy_only=False) / 1e6, None


def split_moments(cells: pd.Series) -> tuple[Array, pd.Series, pd.Series]:
    """Which cells are a day and then a time, and those two parts, which repeat far more often."""
    text = arrow_text(cells)
    text = pa.nulls(len(cells), pa.string()) if text is None else text
    is_split = pc.match_substring_regex(text, _DAY_THEN_CLOCK).fill_null(False)
    parts = pc.split_pattern(text.filter(is_split), " ", max_splits=1)
    days, clocks = (pd.Series(pc.list_element(parts, at), dtype="str") for at in (0, 1))
    return is_split.to_numpy(zero_copy_only=False), days, clocks


def show_date(seconds: float) -> str:
    """As short as it can be. A time that came without a day is shown without one.

    >>> show_date(86_400), show_date(90_000), show_date(3_600)
    ('1970-01-02', '1970-01-02 01:00:00', '01:00:00')
    """
    moment = (_EPOCH + timedelta(seconds=round(seconds))).isoformat(" ")[:19]
    return moment[11:] if 0 < seconds < DAY else moment.removesuffix(" 00:00:00")
