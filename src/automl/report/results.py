"""Predictions as a table to act on: with intervals or sets, reasons and warnings."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.core.errors import OptionError, listing
from automl.data.schema import Parsed
from automl.data.table import Table, text_code
from automl.data.target import Target
from automl.report.wording import first_few
from automl.runtime.holdout import Holdout
from automl.runtime.model import Model, blank_columns
from automl.runtime.uncertainty import check_coverage

_NAMED_COLUMNS = 5  # in one warning


@dataclass(frozen=True)
class Wanted:
    coverage: float | None = None
    reasons: int | None = None
    top: int | None = None
    top_class: Any = None  # the class by whose probability `top` ranks

    def __post_init__(self) -> None:
        if self.coverage is not None:
            check_coverage(self.coverage)
        for name, value, least in [("reasons", self.reasons, 0), ("top", self.top, 1)]:
            if value is not None and not (isinstance(value, Integral) and int(value) >= least):
                raise OptionError(f"{name} must be a whole number from {least}, not {value!r}.")
        if self.top_class is not None and self.top is None:
            raise OptionError("top_class says what top ranks by. Give top too.")


@dataclass(frozen=True)
class Batch:
    """The user's rows and their results, both indexed by position in the whole input."""

    given: pd.DataFrame
    results: pd.DataFrame
    parsed: Parsed

    @property
    def table(self) -> Table:
        return self.parsed.table


def predict_batches(
    model: Model, frames: Iterable[pd.DataFrame], wanted: Wanted
) -> Iterator[Batch]:
    """In memory that grows with one frame and with `top`, but not with the number of frames."""
    batches = _batches(model, iter(frames), wanted.coverage)
    if wanted.top is not None:
        batches = iter([_top(batches, wanted.top, _ranking(model, wanted.top_class))])
    for batch in batches:
        if wanted.reasons:
            _add_reasons(batch, model, wanted.reasons)
        yield batch


def prediction_columns(model: Model, values: Array) -> dict[str, Array]:
    target = model.predictor.target
    chances = {_probability(target, at): values[:, at] for at in target.sorted_order}
    return {"prediction": model.decisions(values)} | chances


def out_of_fold_table(model: Model, made: Holdout) -> pd.DataFrame:
    """Indexed by the rows' positions in the training data."""
    target = model.predictor.target
    lead = {
        "fold": made.folds,
        "actual": target.decode(made.truth) if target.labels else made.truth,
    }
    table = pd.DataFrame(lead | prediction_columns(model, made.values), index=made.rows)
    return table.rename_axis("row")


def _probability(target: Target, position: int) -> str:
    return f"probability_{target.labels[position]}"


def _batches(
    model: Model, frames: Iterator[pd.DataFrame], coverage: float | None
) -> Iterator[Batch]:
    schema, n_rows = model.predictor.schema, 0
    is_blank = np.ones(len(schema.columns), bool)
    following = next(frames, None)
    while following is not None:
        frame, following = following, next(frames, None)
        parsed = schema.parse(frame)
        index = pd.RangeIndex(n_rows, n_rows := n_rows + len(frame))
        is_blank &= blank_columns(parsed.table)
        if following is None:  # blanks come in runs, so only the whole input can tell
            model.check_for_lost_columns(is_blank, n_rows)
        results = pd.DataFrame(_results(model, parsed, coverage), index=index)
        yield Batch(frame.set_axis(index), results, parsed)


def _results(model: Model, parsed: Parsed, coverage: float | None) -> dict[str, Any]:
    values = model.values(parsed.table)
    results: dict[str, Any] = prediction_columns(model, values)
    if coverage is not None and model.predictor.target.labels:
        sets = model.plausible(values, coverage)
        results["plausible"] = [" | ".join(map(str, labels)) for labels in sets]
    elif coverage is not None:
        results["low"], results["high"] = model.intervals(parsed.table, values, coverage).T
    return results | {"warning": _warnings(model, parsed)}


def _warnings(model: Model, parsed: Parsed) -> Array:
    columns = model.predictor.schema.columns
    strange = model.profile.strange(parsed.table.values)
    faults = {
        "unreadable, so taken as missing": parsed.unreadable,
        "far outside the training range": strange & ~model.profile.by_level,
        "a value that training never saw": strange & model.profile.by_level,
    }
    warnings = np.full(len(strange), "", dtype=object)
    for fault, flags in faults.items():
        said: dict[bytes, str] = {}  # when one row is at fault, a million may be, in the same way
        for row in np.flatnonzero(flags.any(axis=1)).tolist():
            if (key := flags[row].tobytes()) not in said:
                names = [columns[at].name for at in np.flatnonzero(flags[row])]
                said[key] = f"{fault}: {first_few(names, _NAMED_COLUMNS)}"
            warnings[row] += "; " * bool(warnings[row]) + said[key]
    return warnings


def _ranking(model: Model, label: Any) -> str:
    """The result by which the top of the list is chosen."""
    target = model.predictor.target
    if not target.labels:
        if label is not None:
            raise OptionError(f"top_class needs classes, but {target.name!r} is a number.")
        return "prediction"
    if label is None and target.task == "binary":
        return _probability(target, 1)
    (position,) = target.encode(pd.Series([label], dtype=object))
    if not position >= 0:
        raise OptionError(
            f"top needs one of the classes {listing(target.labels, most=12)} to rank by. Name it "
            "with top_class (--top-class)."
        )
    return _probability(target, int(position))


def _top(batches: Iterator[Batch], count: int, ranking: str) -> Batch:
    best = _best_of([next(batches)], count, ranking)
    for batch in batches:
        best = _best_of([best, _best_of([batch], count, ranking)], count, ranking)
    best.results.insert(0, "rank", np.arange(1, len(best.results) + 1))
    return best


def _best_of(batches: list[Batch], count: int, ranking: str) -> Batch:
    """Of rows that tie, the earlier comes first."""
    results = pd.concat([batch.results for batch in batches])
    kept = np.argsort(-results[ranking].to_numpy(), kind="stable")[:count]
    given = pd.concat([batch.given for batch in batches]).iloc[kept]
    given.attrs = batches[0].given.attrs
    values = np.vstack([batch.table.values for batch in batches])[kept]
    texts = {text_code(text): text for batch in batches for text in batch.table.texts}
    used = tuple(texts[code] for code in texts.keys() & set(values.flat)) if texts else ()
    unreadable = np.vstack([batch.parsed.unreadable for batch in batches])[kept]
    return Batch(given, results.iloc[kept], Parsed(Table(values, used), unreadable))


def _add_reasons(batch: Batch, model: Model, count: int) -> None:
    from automl.explain.reasons import reasons

    by_row = reasons(model, batch.given, batch.parsed, count)
    for place in range(min(count, len(model.predictor.schema.columns))):
        texts = [row[place] if place < len(row) else "" for row in by_row]
        batch.results.insert(batch.results.shape[1] - 1, f"reason_{place + 1}", texts)
