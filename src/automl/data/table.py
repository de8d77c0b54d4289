"""A table as models see it: one float64 per cell."""

from dataclasses import field
from hashlib import blake2b

from automl.core.arrays import Array
from automl.core.plain import plain

UNSEEN = -1.0  # the code of a category that training never saw


def text_code(text: str) -> float:
    """A number that stands for this text in every table, so that tables can be mixed."""
    digest = blake2b(text.encode(errors="replace"), digest_size=6).digest()
    return float(int.from_bytes(digest, "big"))


@plain("table")
class Table:
    """Rows by the schema's columns.

    A number is itself, a date is seconds since 1970 in UTC, a category is the position of its
    level, and a text is its `text_code`. Missing is NaN.
    """

    values: Array
    texts: tuple[str, ...] = field(default=(), repr=False)  # every distinct text in `values`

    def __len__(self) -> int:
        return len(self.values)
