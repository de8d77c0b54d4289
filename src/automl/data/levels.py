"""The levels of a category: which spellings are one level, and which mean missing."""

from collections import Counter
from collections.abc import Collection, Mapping

from automl.data.cells import NOTHING, TRUTHS, fold

_DASHES = frozenset({"-", "--", "–", "—", "."})


def find_levels(counts: Mapping[str, int], *, blank_is_apart: bool = False) -> tuple[str, ...]:
    """The commonest spelling of each level, in order, from the rows that have each spelling.

    NA is a level among other short codes, or where blanks show that missing is written otherwise.

    >>> find_levels({"red": 5, "RED": 1, "NA": 2, "?": 1}), find_levels({"EU": 5, "NA": 2})
    (('red',), ('EU', 'NA'))
    """
    keys = {text: fold(text) for text in sorted(counts, key=lambda text: (counts[text], text))}
    # Whole alphabets in both cases are no accident of typing.
    letters = Counter(key for key in keys.values() if len(key) == 1)
    if sum(count > 1 for count in letters.values()) >= 10:
        keys = {text: text if len(text) == 1 else key for text, key in keys.items()}
    levels = {key: text for text, key in keys.items() if key not in NOTHING}
    if "+" not in levels:
        levels = {key: text for key, text in levels.items() if key not in _DASHES}
    if levels.get("na") in ("NA", "na") and not blank_is_apart:
        others = [text for key, text in levels.items() if key not in ("na", "yes", "no")]
        if sum(map(_is_short_code, others)) <= len(others) / 2:
            del levels["na"]
    if is_yes_or_no(levels) and levels.keys() & {"yes", "no", "true", "false"}:
        by_count = sorted(levels, key=lambda key: (counts[levels[key]], len(key)))
        levels = {key: levels[key] for key in {TRUTHS.get(k, k): k for k in by_count}.values()}
    return tuple(levels[key] for key in sorted(levels))


def is_yes_or_no(keys: Collection[str]) -> bool:
    """Whether these folded levels are spellings of yes and no, with one other word at most."""
    others = [key for key in keys if key not in TRUTHS]
    has_both = {TRUTHS.get(key) for key in keys} >= {True, False}
    return has_both and len(others) <= 1 and all(len(key) > 1 for key in others)


def _is_short_code(text: str) -> bool:
    if not text.isalpha() or text in ("TRUE", "FALSE"):
        return False
    return len(text) == 2 or (2 < len(text) <= 5 and text.isupper())
