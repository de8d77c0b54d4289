"""Keeping users' text as text in the files that spreadsheets open."""

import re

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_HARMLESS = re.compile(r"[+-]?[\d.,]*([eE][+-]?\d+)?%?")


def as_text(cell: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula; numbers need none.

    >>> [as_text(cell) for cell in ("=1+1", "-1", "oak")]
    ["'=1+1", '-1', 'oak']
    """
    return f"'{cell}" if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell
