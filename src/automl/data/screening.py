"""Before training: which columns to leave out, and which to doubt."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from automl.core.errors import DataError, listing
from automl.core.findings import Finding
from automl.data.identifiers import follows_rows, is_counter, is_named_id, is_serial, may_be_code
from automl.data.leaks import is_near_copy, restatement
from automl.data.reading import Reading
from automl.data.strength import Gauge

Fault = tuple[str, str]  # a topic, and the reason in words

_EMPTY = ("empty", "there is no value in any row")
_CONSTANT = ("constant", "every row has the same value")
_ID = ("row_id", "an id that differs in every row says nothing about new rows")
_ROW_NUMBER = ("row_id", "a row number says nothing about new rows")
_STRONG = 0.97


def screen(
    readings: Sequence[Reading], gauge: Gauge, keep: Collection[str]
) -> tuple[list[Reading], list[Finding]]:
    """The columns that models should see, and what was found."""
    columns = {reading.column.name: reading for reading in readings}
    useless = {name: fault for name, r in columns.items() if (fault := _useless(r, name in keep))}
    usable = {name: reading for name, reading in columns.items() if name not in useless}
    if not usable:
        said = " ".join(finding.text for finding in _explain(useless))
        raise DataError(f"No column is left to learn from. {said}".strip())
    most_rows = max(300, min(2_000, 400_000 // len(usable)))
    strong = {name for name, r in usable.items() if gauge.may_be_strong(r.values, most_rows)}
    suspects = {
        name: fault
        for name, reading in usable.items()
        if name not in keep and (fault := _suspect(reading, gauge, name in strong, len(usable)))
    }
    others = [reading for name, reading in usable.items() if name not in suspects]
    faults = useless | {
        name: fault
        for name, fault in suspects.items()
        if not _is_spared(usable[name], fault, others, gauge)
    }
    kept = [_mark_code(reading, gauge) for name, reading in usable.items() if name not in faults]
    doubtful = [
        name
        for name, reading in usable.items()
        if name in strong and name not in faults
        if gauge.strength(reading.values) >= _STRONG or is_near_copy(reading, gauge)
    ]
    return kept, _explain(faults) + _caution(doubtful)


def _useless(reading: Reading, is_wanted: bool) -> Fault | None:
    if not reading.n_present:
        return _EMPTY
    if reading.n_different == 1 and reading.n_present == len(reading.values):
        return None if is_wanted else _CONSTANT
    return _ID if not is_wanted and is_named_id(reading) else None


def _suspect(reading: Reading, gauge: Gauge, may_be_strong: bool, n_columns: int) -> Fault | None:
    if is_counter(reading) and (follows_rows(reading) or not gauge.is_informative(reading.values)):
        return _ROW_NUMBER
    if may_be_strong and gauge.has_classes and is_serial(reading):
        return _ROW_NUMBER
    if may_be_strong and (how := restatement(reading, gauge, n_columns)):
        return "target_copy", f"{how}, so it gives the answer away"
    return None


def _is_spared(reading: Reading, fault: Fault, others: Sequence[Reading], gauge: Gauge) -> bool:
    """Whether a suspect is more likely the very input of an experiment or a made-up table."""
    if not others:
        return True
    is_unnamed = re.fullmatch(r"x\d*", reading.column.name) is not None
    if not (is_unnamed or (fault == _ROW_NUMBER and not gauge.has_classes)):
        return False
    if not gauge.is_informative(reading.values):
        return False
    is_series = is_unnamed and fault == _ROW_NUMBER and not gauge.has_classes
    return is_series or not any(gauge.is_informative(other.values) for other in others)


def _mark_code(reading: Reading, gauge: Gauge) -> Reading:
    if may_be_code(reading, gauge):
        return replace(reading, column=replace(reading.column, maybe_code=True))
    return reading


def _explain(faults: dict[str, Fault]) -> list[Finding]:
    sharing: dict[Fault, list[str]] = defaultdict(list)
    for name, fault in faults.items():
        sharing[fault].append(name)
    findings = []
    for (topic, reason), names in sharing.items():
        text = f"Left out {listing(names, most=10)}: {reason}."
        if topic not in ("empty", "constant"):
            text += " Overrule that with keep= (--keep)."
        findings.append(Finding(topic, text, tuple(names)))
    return findings


def _caution(names: list[str]) -> list[Finding]:
    subject = f"{listing(names)} {'each predict' if len(names) > 1 else 'predicts'}"
    text = (
        f"{subject} the target almost perfectly alone. If that is known only after the outcome, "
        "the score will not hold on new rows: leave it out with drop= (--drop)."
    )
    return [Finding("strong_column", text, tuple(names), caution=True)] if names else []
