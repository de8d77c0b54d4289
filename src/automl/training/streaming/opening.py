"""The first rows of a stream, which fix its schema and its target."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.core.errors import DataError, listing
from automl.core.findings import Finding
from automl.core.options import Options
from automl.data.cells import NOTHING, distinct, fold, spell
from automl.data.dataset import Dataset
from automl.data.frames import find_column, locate
from automl.data.hashed import HashedColumn
from automl.data.inference import Reader
from automl.data.levels import are_genotypes
from automl.data.numbers import read_number
from automl.data.preparation import prepare
from automl.data.schema import Column, Schema
from automl.runtime.model import Model
from automl.runtime.stream_state import Request, state_of
from automl.training.streaming.source import Chunk

_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 10_000, 1_000, 200_000
_MOST_DOUBLINGS, _FEWEST_OTHERS = 5, 10  # while the target has nearly always the same value
_MOST_LISTED = 200  # levels of a column, whose names the report can then show
_FEWEST_REPEATS = 3
# The stream counts these for itself, or they speak of folds.
_NOT_PASSED_ON = ("blank_target", "unreadable", "lone_class", "duplicates")


@dataclass(frozen=True)
class Opening:
    chunk: Chunk  # all the rows so far
    length: int | None  # how many of them fix the schema; None if the input ended too soon

    @property
    def frame(self) -> pd.DataFrame:
        return self.chunk.frame.iloc[: self.length]

    def packed(self, dropped: list[str]) -> bytes | None:
        """A longer pass would take its schema from more rows, so an update must start afresh."""
        if self.length is not None:
            return None
        frame = self.frame.copy()
        for name in frame.select_dtypes(object, exclude="str"):
            frame[name] = frame[name].map(spell)
        frame[dropped] = ""
        return frame.to_parquet(index=False)


def gather(chunks: Iterator[Chunk], request: Request, earlier: Model | None) -> Opening:
    """Take chunks until there are enough rows, after any that the `earlier` model holds."""
    whole = None
    if earlier is not None and (state := state_of(earlier)).opening:
        whole = Chunk(pd.read_parquet(io.BytesIO(state.opening)), state.place)
    for chunk in chunks:
        if earlier is not None:
            earlier.predictor.schema.parse(chunk.frame.head(1))  # names the columns that it lacks
        for role, name in {"target": request.target, "weight": request.sample_weight}.items():
            if name is not None:
                find_column(name, list(chunk.frame), role)
        whole = chunk if whole is None else replace(chunk, frame=_joined(whole.frame, chunk.frame))
        target = whole.frame[find_column(request.target, list(whole.frame), "target")]
        if length := _length(target, whole.frame.shape[1]):
            return Opening(whole, length)
    assert whole is not None  # an input with no rows is refused as it is read
    return Opening(whole, None)


def _joined(above: pd.DataFrame, below: pd.DataFrame) -> pd.DataFrame:
    found = zip(above, locate(list(above), list(below)), strict=True)
    names = {below.columns[at]: name for name, at in found if at is not None}
    joined = pd.concat([above, below[list(names)].rename(columns=names)], ignore_index=True)
    joined.attrs = above.attrs
    return joined


def _length(target: pd.Series, n_columns: int) -> int | None:
    length = int(np.clip(_MOST_CELLS // n_columns, _FEWEST_ROWS, _MOST_ROWS))
    for _ in range(_MOST_DOUBLINGS):
        counts = _counts(target.iloc[:length])
        if length > len(target) or counts.sum() - counts.max(initial=0) >= _FEWEST_OTHERS:
            break
        length *= 2
    return length if length <= len(target) else None


def _counts(cells: pd.Series) -> Array:
    """How many cells have each value, blanks aside."""
    codes, different = distinct(cells)
    is_value = [fold(spell(cell)) not in NOTHING for cell in different]
    return np.bincount(codes, minlength=len(different))[is_value]


def read_opening(opening: Opening, request: Request) -> Dataset:
    """As `fit` would read these rows, but with room for what later rows may bring."""
    frame, options = opening.frame, Options(**request.reading or {})
    target = find_column(request.target, list(frame), "target")
    weight = request.sample_weight
    beside = [target, find_column(weight, list(frame), "weight")] if weight else [target]
    frame = frame.reset_index(drop=True)
    y, frame = frame[target], frame.drop(columns=beside)

    def read(options: Options) -> Dataset:
        try:
            return prepare(frame, y, options, task=request.task)  # type: ignore[arg-type]
        except DataError as error:
            if opening.length is None:
                raise
            raise DataError(f"In the first {opening.length:,} rows: {error}") from error

    dataset = read(options)
    if opening.length is not None and (kinds := _second_chances(dataset, frame)):
        declared = _declared_kinds(options, [*frame, *beside])
        options = replace(options, keep=[*(options.keep or ()), *kinds])
        dataset = read(replace(options, kinds={n: k for n, k in kinds.items() if k} | declared))
    pairs = zip(dataset.schema.columns, dataset.table.values.T, strict=True)
    columns = [_open_ended(column, values) for column, values in pairs]
    findings = [finding for finding in dataset.findings if finding.topic not in _NOT_PASSED_ON]
    if opening.length is not None:
        declared = _declared_kinds(options, [*frame, *beside])
        columns += [_blank(name, declared) for name in _named_by(dataset, "empty")]
        findings = [_as_of_first_rows(finding, opening.length) for finding in findings]
    schema = replace(dataset.schema, columns=tuple(columns))
    return replace(dataset, schema=schema, findings=tuple(findings))


def _named_by(dataset: Dataset, topic: str) -> list[str]:
    return [name for found in dataset.findings if found.topic == topic for name in found.columns]


def _declared_kinds(options: Options, names: list[str]) -> dict[str, str]:
    return {find_column(name, names, "kinds"): kind for name, kind in (options.kinds or {}).items()}


def _second_chances(dataset: Dataset, frame: pd.DataFrame) -> dict[str, str | None]:
    """Columns that only look useless because the rows are few, each with its kind if it is clear.

    A constant may yet change, and an id that repeats at all, such as a user's, will repeat often.
    """
    kinds: dict[str, str | None] = {}
    for name in _named_by(dataset, "constant"):
        kinds[name] = None if read_number(spell(frame[name].iloc[0])) is None else "number"
    for name in _named_by(dataset, "row_id"):
        if (_counts(frame[name]) > 1).sum() >= _FEWEST_REPEATS:
            kinds[name] = "category"
    return kinds


def _open_ended(column: Column, values: Array) -> Column:
    if column.kind != "category" or are_genotypes(column.levels):  # hashes ignore case
        return column
    if len(column.levels) <= _MOST_LISTED:
        return HashedColumn.like(column)
    counts = np.bincount(values[values >= 0].astype(int), minlength=len(column.levels))
    common = np.sort(np.argsort(-counts, kind="stable")[:_MOST_LISTED])
    return HashedColumn.like(column, levels=tuple(column.levels[i] for i in common), nan_level=None)


def _blank(name: str, declared: dict[str, str]) -> Column:
    kind = declared.get(name, "category")
    return (HashedColumn if kind == "category" else Column)(name, kind)  # type: ignore[arg-type]


def _as_of_first_rows(finding: Finding, length: int) -> Finding:
    if finding.topic == "empty":
        text = (
            f"The first {length:,} rows have no value for {listing(finding.columns, most=10)}. "
            "Later ones are read as categories, unless --kinds says otherwise."
        )
        return replace(finding, text=text)
    if finding.topic in ("task", "positive_class"):
        return finding
    return replace(finding, text=f"Going by the first {length:,} rows: {finding.text}")


def weighing_of(opening: Opening, request: Request) -> Schema | None:
    """How to read the weights, if there are any."""
    if request.sample_weight is None:
        return None
    name = find_column(request.sample_weight, list(opening.frame), "weight")
    reader = Reader(opening.frame, Options(**request.reading or {}))
    return Schema((reader.read(opening.frame[name], "number").column,), (name,), reader.separator)
