"""A table as models see it: one float64 per cell."""

from collections.abc import Iterator, Sequence
from dataclasses import field
from hashlib import blake2b

import numpy as np

from automl.core.arrays import Array
from automl.core.plain import plain

UNSEEN = -1.0  # the code of a category that training never saw


def text_code(text: str) -> float:
    """A number that stands for this text in every table, so that tables can be mixed."""
    digest = blake2b(text.encode(errors="replace"), digest_size=6).digest()
    return float(int.from_bytes(digest, "big"))


def row_blocks(n_rows: int, n_columns: int) -> Iterator[slice]:
    """Runs of rows that fit in the processor's cache."""
    step = max(512, 2**16 // max(1, n_columns))
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def side_by_side(columns: Sequence[Array], n_rows: int) -> Array:
    """`np.column_stack`, several times quicker on long columns."""
    values = np.empty((n_rows, len(columns)))
    for rows in row_blocks(*values.shape):
        values[rows] = np.array([column[rows] for column in columns]).T
    return values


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
