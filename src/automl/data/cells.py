"""Single cells: how they are spelled, when two mean the same, and which stand for nothing."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from automl.core.arrays import Array
from automl.core.sampling import one_in

# Never a value, in a column of any kind. All three sets hold `fold`ed text.
NOTHING = frozenset(
    {"", "?", "n/a", "nan", "-nan", "nat", "null", "(null)", "<na>", "\\n", "#n/a", "#na"}
    | {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#n/a n/a", "n.a"}
    | {"#nv", "#wert!", "#bezug!", "#zahl!", "#valeur!", "#n/d", "#¡valor!", "#spill!", "#error!"}
)
# What pandas reads as missing, though it may be North America or a level of pain.
DOUBTFUL = frozenset({"na", "none"})
# Never a number or a date.
PLACEHOLDERS = (
    NOTHING
    | DOUBTFUL
    | {"-", "--", "---", "–", "—", ".", "..", "...", "??", "*", "n.d", "n/d", "k.a", "nil"}
    | {"missing", "unknown", "not available", "not applicable", "no data", "tbd", "(blank)"}
    | {"undefined", "0000-00-00", "0000-00-00 00:00:00"}
)
NUMBER_TYPES = (float, int, np.floating, np.integer, np.bool_)
TRUTHS = dict.fromkeys(("true", "yes", "t", "y", "1"), True) | dict.fromkeys(
    ("false", "no", "f", "n", "0"), False
)
# Zero-width spaces, direction marks and soft hyphens, which come with text pasted from the web.
INVISIBLE = dict.fromkeys(map(ord, "\0\xad\u200b\u200e\u200f\u202a\u202c\u202d\u2060\ufeff"))

# How programs write a missing number or date.
_USUAL_BLANKS = ["NA", "N/A", "n/a", "?", "null", "NULL", "NaN", "nan", "\\N", "#N/A"]
_WHOLE_WITH_POINT = re.compile(r"(-?\d+)[.,]0{1,2}")
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+|#")


def spell(cell: object) -> str:
    """A cell as a file would hold it, without padding; blank if it is missing.

    >>> [spell(cell) for cell in (3.0, " a ", None, True)]
    ['3', 'a', '', 'True']
    """
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, float | np.floating):
        return "" if cell != cell else str(cell + 0.0).removesuffix(".0")
    if isinstance(cell, bytes):
        return cell.decode(errors="replace").strip()
    return "" if cell is None or cell is pd.NA or cell is pd.NaT else str(cell)


def fold(text: str) -> str:
    """What the spellings of one value have in common.

    >>> fold("New  YORK."), fold("12.0"), fold("007")
    ('new york', '12', '007')
    """
    if not text.isascii() or "\0" in text:
        text = unicodedata.normalize("NFKC", text).translate(INVISIBLE)
    text = " ".join(text.casefold().split())
    if text[-1:] == "0" and (whole := _WHOLE_WITH_POINT.fullmatch(text)):
        return whole[1]
    return text.rstrip(".") or text


def name_words(name: str) -> list[str]:
    """The words in a column's name, which hint at what it holds; never an empty list.

    >>> name_words("customerID_2")
    ['customer', 'id']
    """
    return [word.casefold() for word in _NAME_WORD.findall(name)] or [""]


def distinct(cells: pd.Series) -> tuple[Array, list[Any]]:
    """Each row's position among the distinct cells, and those cells. The last is always None."""
    if (coded := coded_text(cells)) is not None:
        return coded[0], [*coded[1].to_pylist(), None]
    try:
        codes, values = cells.array.factorize()
    except (TypeError, pa.ArrowException):  # lists and dicts cannot be hashed
        codes, values = cells.map(spell).array.factorize()
    return np.where(codes < 0, len(values), codes), [*values.tolist(), None]


def coded_text(cells: pd.Series) -> tuple[Array, Any] | None:
    """As `distinct`, for text that Arrow holds, and without a Python string for each value."""
    if not isinstance(cells.array, pd.arrays.ArrowExtensionArray):
        return None
    if (text := _arrow_cells(cells)) is None:
        return None
    if pa.types.is_dictionary(text.type):  # which may list values that no row has
        text = _in_one_piece(text)
        coded = text.indices.dictionary_encode()
        values = text.dictionary.take(coded.dictionary)
    else:
        coded = _in_one_piece(text.dictionary_encode())
        values = coded.dictionary
    codes = coded.indices.fill_null(len(values)) if coded.null_count else coded.indices
    return codes.to_numpy(), values


def count_spellings(cells: pd.Series) -> Counter[str]:
    codes, different = distinct(cells)
    counts: Counter[str] = Counter()
    for cell, count in zip(different, np.bincount(codes).tolist(), strict=False):
        counts[spell(cell)] += count
    return counts


def count_distinct(cells: pd.Series) -> int:
    coded = coded_text(cells)
    return len(distinct(cells)[1]) - 1 if coded is None else len(coded[1])


def sample_of(cells: pd.Series, most: int = 200) -> list[Any]:
    """The distinct values among some cells taken from top to bottom, placeholders aside."""
    if isinstance(cells.array, pd.arrays.ArrowStringArray):
        text = _arrow_cells(cells).drop_null()
        values = text.take(_some_rows(len(text), most)).unique().to_pylist()
    else:
        present = np.flatnonzero(~np.asarray(cells.array.isna()))
        _, values = distinct(cells.iloc[present[_some_rows(len(present), most)]])
    return [value for value in values if fold(spell(value)) not in PLACEHOLDERS]


@lru_cache(maxsize=8)  # a table's columns are equally long
def _some_rows(n_rows: int, most: int) -> Array:
    return one_in(1 + n_rows // most, n_rows)


def arrow_text(cells: pd.Series) -> Any:
    """The column as Arrow strings, or None if it holds anything but text."""
    text = _arrow_cells(cells)
    is_coded = text is not None and pa.types.is_dictionary(text.type)
    return text.cast(text.type.value_type) if is_coded else text


def without_blanks(text: Any) -> Any:
    """Arrow strings with null for the usual words for missing, so that they can be read in bulk."""
    return pc.if_else(pc.is_in(text, pa.array(_USUAL_BLANKS, text.type)), None, text)


def may_mention(text: Any, pattern: str) -> bool:
    """False if no Arrow string has the pattern, in any case. Cell by cell takes far longer."""
    contents = [chunk.buffers()[2] for chunk in getattr(text, "chunks", [text])]
    joined = pa.array([memoryview(content) for content in contents if content], pa.large_binary())
    joined = joined.view(pa.large_string())
    return bool(pc.any(pc.match_substring_regex(joined, pattern, ignore_case=True)).as_py())


def _arrow_cells(cells: pd.Series) -> Any:
    """Strings, or a dictionary of them."""
    if cells.dtype.kind not in "OU" or isinstance(cells.dtype, pd.CategoricalDtype):
        return None
    try:
        text = pa.array(cells.array, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError):
        return None
    held = text.type.value_type if pa.types.is_dictionary(text.type) else text.type
    return text if held in (pa.string(), pa.large_string()) else None


def _in_one_piece(array: Any) -> Any:
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
