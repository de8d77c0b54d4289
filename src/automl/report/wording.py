"""Numbers and names as a person would write them."""

import math
from collections.abc import Sequence

from automl.core.metrics import METRICS

_RATES = {"false_alarm_rate": "false alarms", "miss_rate": "misses"}


def number(value: float, digits: int = 3) -> str:
    """At least `digits` significant digits, and every digit of the whole part.

    >>> number(0.83), number(-12.345), number(123456.7), number(2e-7), number(float("nan"))
    ('0.830', '−12.3', '123,457', '2.00e−07', '–')
    """
    if math.isnan(value):
        return "–"
    if value == 0:
        return "0"
    if 1e-4 <= abs(value) < 1e12:
        exponent = int(f"{value:.{digits - 1}e}".partition("e")[2])  # after rounding
        text = f"{value:,.{max(0, digits - 1 - exponent)}f}"
    else:
        text = f"{value:.{digits - 1}e}"
    return text.replace("-", "−").replace("inf", "∞")


def signed(value: float, digits: int = 3) -> str:
    """
    >>> signed(0.5), signed(-2, digits=2)
    ('+0.500', '−2.0')
    """
    return "+" * int(value > 0) + number(value, digits)


def percent(share: float) -> str:
    """Never rounded to all or nothing unless it is.

    >>> percent(0.256), percent(0.996), percent(0.0001), percent(1.0)
    ('26%', '99.6%', '<0.1%', '100%')
    """
    if math.isnan(share):
        return "–"
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.02 or 0.98 < share < 1 else f"{share:.0%}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """
    >>> counted(1, "row"), counted(1200, "row"), counted(3, "class", "classes")
    ('1 row', '1,200 rows', '3 classes')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def first_few(items: Sequence[str], most: int) -> str:
    """
    >>> first_few("ab", most=2), first_few("abcd", most=2)
    ('a, b', 'a, b and 2 more')
    """
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def shorten(text: object, most: int = 40) -> str:
    """One line, cut in the middle: long names often differ only at the end.

    >>> shorten("temperature at sensor 12", most=15)
    'temperatu…or 12'
    """
    line = " ".join(str(text).split())
    tail = most // 3
    return line if len(line) <= most else f"{line[: most - tail - 1]}…{line[-tail:]}"


def quoted(text: object, most: int = 40) -> str:
    r"""With control characters spelled out, but not the joiners that Persian and Hindi need.

    >>> quoted("a\x1b"), len(quoted("a\u200cb"))
    ("'a\\x1b'", 5)
    """
    return repr(shorten(text, most)).replace(r"\u200c", "\u200c").replace(r"\u200d", "\u200d")


def digits_to_tell(*figures: float) -> int:
    """Enough to tell a score from the ends of its interval.

    >>> digits_to_tell(0.84, 0.8, 0.9), digits_to_tell(0.9996, 0.9991, 0.9999)
    (3, 4)
    """
    return next((n for n in (3, 4, 5) if len({number(x, n) for x in figures}) == len(figures)), 3)


def metric_title(name: str) -> str:
    """A user's own scorer goes by its name."""
    return METRICS[name].title if name in METRICS else _RATES.get(name, name)


def score(value: float, metric: str) -> str:
    """
    >>> score(0.14, "mape"), score(0.14, "rmse")
    ('14%', '0.140')
    """
    return percent(value) if metric == "mape" or metric in _RATES else number(value)
