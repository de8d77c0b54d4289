"""The levels of a category: which spellings are one level, and which mean missing."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

from automl.data.cells import NOTHING, PLACEHOLDERS, TRUTHS, fold

_DASHES = frozenset({"-", "--", "–", "—", "."})
_ALLELES = re.compile(r"(?:([a-z])/?\1)+", re.IGNORECASE)
_VERSION = re.compile(r"(\d+)\.(0|[1-9]\d*)")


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
    if are_genotypes(values := [t for t, key in keys.items() if key not in PLACEHOLDERS]):
        keys |= {text: text for text in values}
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


def are_genotypes(spellings: Collection[str]) -> bool:
    """Whether these are pairs of one letter, whose case is all that tells them apart.

    >>> are_genotypes(["AA", "Aa", "aa"]), are_genotypes(["NY", "Ny", "ny"])
    (True, False)
    """
    return all(map(_ALLELES.fullmatch, spellings)) and any(
        not (text.isupper() or text.islower()) for text in spellings
    )


def are_versions(counts: Mapping[str, int]) -> bool:
    """Whether cells like 1.1 and 1.10 both recur, and the parts after the point count up.

    >>> are_versions({"3.1": 4, "3.10": 5}), are_versions({"3.1": 4, "3.10": 5, "3.50": 1})
    (True, False)
    """
    dotted = [text for text in counts if "." in text and fold(text) not in PLACEHOLDERS]
    found = [match for text in dotted if (match := _VERSION.fullmatch(text))]
    parts = {(match[1], int(match[2])) for match in found}
    tens = [(major, minor) for major, minor in parts if minor and not minor % 10]
    if len(found) < len(dotted) or any(n > 10 and (major, n - 1) not in parts for major, n in tens):
        return False
    twins = ((f"{major}.{n}", f"{major}.{n // 10}") for major, n in tens)
    return any(min(counts[long], counts.get(short, 0)) >= 2 for long, short in twins)


def is_yes_or_no(keys: Collection[str]) -> bool:
    """Whether these folded levels are spellings of yes and no, with one other word at most."""
    others = [key for key in keys if key not in TRUTHS]
    has_both = {TRUTHS.get(key) for key in keys} >= {True, False}
    return has_both and len(others) <= 1 and all(len(key) > 1 for key in others)


def _is_short_code(text: str) -> bool:
    if not text.isalpha() or text in ("TRUE", "FALSE"):
        return False
    return len(text) == 2 or (2 < len(text) <= 5 and text.isupper())
