"""Mistakes that the user can mend. The command prints these as one message and exits with 2."""

from collections.abc import Iterable
from difflib import get_close_matches


class AutoMLError(ValueError):
    """Its message names the thing at fault, the finding and the remedy."""


class DataError(AutoMLError):
    """The table cannot be used as it is."""


class OptionError(AutoMLError):
    """An option is unknown, out of range or at odds with another."""


class FileError(AutoMLError):
    """A file cannot be read or written."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """Offer the nearest known name, or list the known ones.

    >>> suggestion("Prize", ["price", "area"])
    "Did you mean 'price'?"
    """
    spelled = {choice.casefold(): choice for choice in known}
    if close := get_close_matches(name.casefold(), spelled, n=1):
        return f"Did you mean {spelled[close[0]]!r}?"
    return f"Choose from {listing(spelled.values(), most=12)}."


def listing(names: Iterable[object], most: int = 5) -> str:
    """Quote a few names for a message.

    >>> listing("abcd", most=2)
    "'a', 'b' and 2 more"
    """
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
