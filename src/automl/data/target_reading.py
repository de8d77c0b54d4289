"""Reading the training target: which task it sets, its classes or scale, and which rows have it."""

import re
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.core.errors import DataError, OptionError, listing, suggestion
from automl.core.findings import Finding
from automl.core.limits import MAX_CLASSES
from automl.core.tasks import Task
from automl.data.cells import distinct, fold, name_words, spell
from automl.data.inference import Reader
from automl.data.numbers import read_number
from automl.data.reading import Reading
from automl.data.schema import Column, Schema
from automl.data.target import Target

WantedTask = Task | Literal["classification"] | None

_CLASS_WORDS = frozenset(
    {"class", "label", "category", "type", "kind", "code", "id", "digit", "letter", "cluster"}
    | {"group", "segment", "species", "status"}
)
_QUANTITY_WORDS = frozenset(
    {"count", "cnt", "n", "num", "number", "total", "quantity", "qty", "units", "amount", "price"}
    | {"rating", "score", "quality", "age", "year", "years", "months", "days", "hours", "visits"}
)
_PLAIN_INTEGER = re.compile("0|-?[1-9][0-9]{0,17}")
_YES = frozenset({"true", "yes", "y", "ja", "oui", "sí", "sim", "wahr", "vrai", "positive", "+"})


def read_target(
    cells: pd.Series, reader: Reader, task: WantedTask
) -> tuple[Target, Array, list[Finding]]:
    """The target, each row's code or number (NaN where it has none), and what to say about it."""
    declared = reader.kinds.get(cells.name)
    wanted = task or {"number": "regression", "category": "classification"}.get(declared or "")
    numbers = reader.read(cells, "number") if wanted == "regression" else reader.quantities(cells)
    if numbers and np.isinf(numbers.values).any():
        raise DataError(
            f"The target {cells.name!r} is infinite in {np.isinf(numbers.values).sum():,} of "
            f"{len(cells):,} rows. Correct those, or blank them to leave them out."
        )
    if wanted:
        is_quantity, reason = wanted == "regression", ""
    else:
        is_quantity, reason = _judge(numbers) if numbers else (False, "holds labels")
    if numbers and is_quantity:
        reading, target = numbers, _quantity(numbers)
    else:
        reading, target = _classes(cells, numbers, reader, wanted)
    if reader.options.positive_class is not None and target.task != "binary":
        raise OptionError(
            f"positive_class needs two classes, but {target.name!r} sets a {target.task} task."
        )
    findings = [_announce(target, reason)]
    if target.task == "binary":
        reading, target, finding = _put_positive_last(reading, target, reader)
        findings.append(finding)
    findings += [*_blank_rows(numbers or reading), *_lone_classes(reading)]
    spelling = Schema((reading.column,), (target.name,), reader.separator)
    return replace(target, spelling=spelling), reading.values, findings


def _judge(numbers: Reading) -> tuple[bool, str]:
    """Whether numbers are a quantity rather than codes for classes, and the evidence."""
    n_values, words = numbers.n_different, name_words(numbers.column.name)
    if n_values <= 2:
        return False, "has two values"
    if not numbers.is_whole:
        return True, "holds numbers with fractions"
    has = f"has {n_values:,} different whole numbers"
    rows_each = numbers.n_present / n_values
    if words[-1] in _CLASS_WORDS and n_values <= MAX_CLASSES and rows_each >= 3:
        return False, f"{has} and is named like a class"
    if n_values > 20 or (n_values > 4 and rows_each < 3):
        return True, has
    if n_values > 3 and _QUANTITY_WORDS.intersection(words):
        return True, f"{has} and is named like a quantity"
    different, counts = np.unique(numbers.values[~np.isnan(numbers.values)], return_counts=True)
    has_one_peak = np.abs(np.diff(counts, prepend=0, append=0)).sum() <= 2.2 * counts.max()
    is_a_run = np.median(np.diff(different)) == 1
    has_tail = min(counts[0], counts[-1]) <= counts.max() / 8
    if n_values > 5 and is_a_run and has_tail and (has_one_peak or n_values > 10):
        return True, f"{has} that tail off as counts and ratings do"
    return False, f"has only {n_values} different whole numbers"


def _quantity(numbers: Reading) -> Target:
    _check_varies(numbers, "value")
    # Dividing by a power of two loses nothing, and keeps squares of 1e200 finite.
    unit = np.ldexp(1.0, np.frexp(max(-numbers.low, numbers.high))[1] - 1)
    scaled = numbers.values[~np.isnan(numbers.values)] / unit
    return Target(
        numbers.column.name,
        "regression",
        centre=float(scaled.mean() * unit),
        scale=float(scaled.std() * unit),
        non_negative=bool(numbers.low >= 0),
    )


def _classes(
    cells: pd.Series, numbers: Reading | None, reader: Reader, wanted: str | None
) -> tuple[Reading, Target]:
    name = cells.name
    if numbers:
        n_values = numbers.n_different
        if not numbers.is_whole and n_values > max(2, min(20, numbers.n_present / 5)):
            raise DataError(
                f"Unknown label type: continuous. The target {name!r} holds measurements, not "
                "classes: fit it as regression, with AutoMLRegressor or --task regression."
            )
        if numbers.n_present < len(cells):
            cells = cells.astype(object).mask(np.isnan(numbers.values))
    reading = reader.categories(cells, is_target=True)
    _check_varies(reading, "class")
    n_classes = len(reading.column.levels)
    if n_classes > MAX_CLASSES or n_classes > max(30, 0.9 * reading.n_present):
        raise DataError(
            f"The target {name!r} has too many classes: {n_classes:,} in {reading.n_present:,} "
            f"rows, such as {listing(reading.column.levels[:3])}. There can be {MAX_CLASSES:,} at "
            "most, and they must repeat. Merge rare classes, or choose another column."
        )
    if wanted == "binary" and n_classes > 2:
        raise DataError(
            f"A binary task needs two classes, but {name!r} has {n_classes}: "
            f"{listing(reading.column.levels)}."
        )
    originals = {spell(cell): cell for cell in distinct(cells)[1]}
    labels = [_label(originals[level], reader) for level in reading.column.levels]
    if reader.separator and all(_PLAIN_INTEGER.fullmatch(label) for label in labels):
        labels = list(map(int, labels))  # spelled the same, and equal to what pandas reads
    sizes = [read_number(level, ".") for level in reading.column.levels]
    keys: list[Any] = [str(label) for label in labels] if None in sizes else sizes
    order = sorted(range(n_classes), key=keys.__getitem__)
    task: Task = "binary" if n_classes == 2 else "multiclass"
    return _reorder(reading, Target(name, task, tuple(labels)), order)


def _label(cell: Any, reader: Reader) -> Any:
    """A label as plain data. Padding in a file is the file's; in Python it is the caller's."""
    label = cell.item() if isinstance(cell, np.number | np.bool_ | np.str_) else cell
    return label if isinstance(label, int | float | str) and not reader.separator else spell(label)


def _reorder(reading: Reading, target: Target, order: list[int]) -> tuple[Reading, Target]:
    old, places = reading.column, np.argsort(order)
    column = replace(
        old,
        levels=tuple(old.levels[code] for code in order),
        nan_level=None if old.nan_level is None else int(places[old.nan_level]),
    )
    codes = np.append(places, np.nan)[np.nan_to_num(reading.values, nan=-1).astype(int)]
    return Reading.of(column, codes), replace(target, labels=tuple(target.labels[c] for c in order))


def _put_positive_last(
    reading: Reading, target: Target, reader: Reader
) -> tuple[Reading, Target, Finding]:
    positive, reason = _positive_class(reading, reader.options.positive_class)
    reading, target = _reorder(reading, target, [1 - positive, positive])
    text = f"The positive class is {target.labels[1]!r}{reason}."
    if reader.options.positive_class is None:
        text += " Choose the other with positive_class= (--positive-class)."
    return reading, target, Finding("positive_class", text, (target.name,))


def _positive_class(reading: Reading, chosen: object) -> tuple[int, str]:
    column: Column = reading.column
    if chosen is not None:
        (code,) = column.read_each([chosen], {})
        if code not in (0, 1):
            raise OptionError(
                f"positive_class {chosen!r} is not a class of {column.name!r}. "
                + suggestion(spell(chosen), column.levels)
            )
        return int(code), ", as asked"
    keys = [fold(level) for level in column.levels]
    for code, (key, other) in enumerate((keys, keys[::-1])):
        is_one = read_number(key) == 1 and read_number(other) in (0, -1)
        if is_one or (key in _YES and other not in _YES and (key, other) != ("y", "x")):
            return code, ""
        if (key, other) == ("t", "f"):
            return code, ""
    share = np.nanmean(reading.values)
    return int(share <= 0.5), "" if share == 0.5 else ", the rarer one"


def _check_varies(reading: Reading, noun: str) -> None:
    name = reading.column.name
    if not reading.n_present:
        raise DataError(f"The target {name!r} is blank in every row, so there is nothing to learn.")
    if reading.n_different == 1:
        rows = "its 1 sample" if reading.n_present == 1 else f"all {reading.n_present:,} rows"
        raise DataError(
            f"The target {name!r} is constant: it has only one {noun}, "
            f"{reading.column.show(reading.low)!r}, in {rows}. "
            "A model needs rows with different outcomes."
        )


def _announce(target: Target, reason: str) -> Finding:
    task = "regression"
    if target.labels:
        task = f"{target.task} classification ({listing(target.labels)})"
    why = f", since {target.name!r} {reason}. Overrule that with task= (--task)" if reason else ""
    return Finding("task", f"The task is {task}{why}.", (target.name,))


def _blank_rows(reading: Reading) -> list[Finding]:
    name, n_rows = reading.column.name, len(reading.values)
    if reading.n_present == n_rows:
        return []
    strays = f" or unreadable ({listing(dict.fromkeys(reading.strays))})" if reading.strays else ""
    text = (
        f"The target {name!r} is blank{strays} in {n_rows - reading.n_present:,} of {n_rows:,} "
        "rows, which are left out."
    )
    return [Finding("blank_target", text, (name,))]


def _lone_classes(reading: Reading) -> list[Finding]:
    name = reading.column.name
    levels = reading.column.levels
    codes = reading.values[reading.values >= 0].astype(int) if levels else np.zeros(0, int)
    lone = [levels[code] for code in np.flatnonzero(np.bincount(codes) == 1)]
    text = (
        f"These classes of {name!r} have a single row, too few to learn from or to test on: "
        f"{listing(lone, most=10)}."
    )
    return [Finding("lone_class", text, (name,))] if lone else []
