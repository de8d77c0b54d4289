"""What the FTRL estimators take as X: a table of any kinds of column, or a sparse matrix."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from automl.core.arrays import Array, Matrix
from automl.core.compiling import njit
from automl.core.errors import DataError, OptionError
from automl.core.options import Options, check_options
from automl.data.frames import as_frame, find_column
from automl.data.hashed import HashedColumn
from automl.data.inference import Reader
from automl.data.schema import Column, Schema
from automl.data.table import Table
from automl.learners.ftrl.features import OnlineEncoder, lay_out, reserved_slots
from automl.learners.ftrl.kernel import Features

_WORDS_OF_A_TEXT = 4
Crosses = Sequence[Sequence[Any] | str] | None


def inputs_for(X: Any, kinds: Mapping[Any, str] | None, scale: bool) -> "Inputs":
    check_options(Options(kinds=kinds))
    if not sparse.issparse(X):
        frame = as_frame(X)
        declared = {find_column(n, list(frame), "kinds"): k for n, k in (kinds or {}).items()}
        reader = Reader(_checked(frame), Options(), declared)
        columns = tuple(_column(cells, reader) for _, cells in frame.items())
        if scale or any(column.kind != "number" for column in columns):
            return TableInputs(Schema(columns, tuple(frame)), scale)
    elif kinds:
        raise OptionError("A sparse matrix holds only numbers, so kinds does not apply.")
    return MatrixInputs(np.shape(X)[-1], scale)


def _checked(frame: pd.DataFrame) -> pd.DataFrame:
    if 0 in frame.shape:
        noun = "feature" if len(frame) else "sample"
        raise DataError(
            f"X has 0 {noun}(s) (shape={frame.shape}) while a minimum of 1 is required."
        )
    return frame


def _column(cells: pd.Series, reader: Reader) -> Column:
    """No level is listed, so that a level's slot does not depend on the first batch."""
    if cells.dtype.kind in "iuf" and cells.name not in reader.kinds:
        return Column(cells.name, "number")
    column = reader.read(cells).column
    # A first batch can be a single row, and a lone value passes for a category.
    is_doubtful = column.kind == "category" and cells.name not in reader.kinds
    if is_doubtful and (numbers := reader.quantities(cells)):
        return numbers.column
    n_words = [len(level.split()) for level in column.levels] if is_doubtful else []
    if column.kind == "text" or (n_words and np.median(n_words) >= _WORDS_OF_A_TEXT):
        return Column(cells.name, "text")
    return HashedColumn(cells.name, "category") if column.kind == "category" else column


class TableInputs:
    def __init__(self, schema: Schema, scale: bool) -> None:
        if not scale:
            raise OptionError("scale=False is for X that holds only numbers.")
        self.schema, self.n_columns = schema, len(schema.columns)
        self.n_reserved = reserved_slots(schema.columns)

    def lay_out(self, crosses: Crosses, size: int) -> None:
        self.encoder = OnlineEncoder.fresh(lay_out(self.schema.columns, crosses or (), size))

    def read(self, X: Any, estimator: str) -> Table:
        X = X.toarray() if sparse.issparse(X) else X
        if isinstance(X, np.ndarray) and X.ndim == 2:
            _check_width(X, self.n_columns, estimator)
        return self.schema.parse(_checked(as_frame(X, self.schema.input_names))).table

    def features(self, table: Table, learnt: Array | None) -> Features:
        """Of the `learnt` rows, which also move the scaling; or of all rows, if that is None."""
        table = table if learnt is None else Table(table.values[learnt], table.texts)
        return self.encoder.encode(table, learn=learnt is not None)

    def scaling(self) -> tuple[Array, Array, Array]:
        """The columns that have a coefficient, and their centres and scales."""
        return self.encoder.layout.numbers, *self.encoder.scaling()


class MatrixInputs:
    """Centring would fill a sparse matrix, so each column is divided by its largest size so far."""

    def __init__(self, n_columns: int, scale: bool) -> None:
        self.n_columns, self.n_reserved = n_columns, 1 + n_columns
        self.largest = np.zeros(n_columns) if scale else None

    def lay_out(self, crosses: Crosses, size: int) -> None:
        if crosses:
            raise OptionError("crosses needs a table: not a sparse matrix, and not scale=False.")

    def read(self, X: Any, estimator: str) -> Matrix:
        x = check_array(X, "csr", dtype=[np.float64, np.float32], ensure_all_finite="allow-nan")
        _check_width(x, self.n_columns, estimator)
        x = sparse.csr_array(x)
        if self.largest is None and (np.abs(x.data) > 1e6).any():
            raise DataError("With scale=False, no number in X may be larger than a million.")
        return x

    def features(self, x: Matrix, learnt: Array | None) -> Features:
        x = x if learnt is None or len(learnt) == x.shape[0] else x[learnt]
        values, n_rows = np.nan_to_num(x.data), x.shape[0]
        if self.largest is not None and learnt is None:
            largest = self.largest[x.indices]
            values = values / np.where(largest, largest, np.inf)
        elif self.largest is not None:
            self.largest = np.require(self.largest, requirements="W")
            values = _scale_so_far(x.indices.astype(np.int64), values.astype(float), self.largest)
        slots = sparse.csr_array((values, x.indices + 1, x.indptr), (n_rows, self.n_reserved))
        return Features(np.empty((n_rows, 0)), np.empty((n_rows, 0), np.uint32), slots)

    def scaling(self) -> tuple[Array, Array, Array]:
        scales = np.ones(self.n_columns) if self.largest is None else self.largest
        return np.arange(self.n_columns), np.zeros(self.n_columns), np.where(scales, scales, np.inf)


Inputs = TableInputs | MatrixInputs


def _check_width(x: Matrix, n_columns: int, estimator: str) -> None:
    if x.shape[1] != n_columns:
        raise DataError(
            f"X has {x.shape[1]} features, but {estimator} is expecting {n_columns} features as "
            "input."
        )


@njit(cache=True, nogil=True)
def _scale_so_far(columns: Array, values: Array, largest: Array) -> Array:
    for at, column in enumerate(columns):
        largest[column] = max(largest[column], abs(values[at]))
        values[at] /= largest[column] or 1.0
    return values
