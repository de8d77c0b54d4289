"""Units and results as bytes, which a scheduler passes on without opening them."""

import io
import pickle
from typing import Any

import cloudpickle
import numpy as np

from automl.core.arrays import Array


def pack(value: object) -> bytes:
    """Lists of rows take one bit per row of the table, rather than 64 per row listed.

    >>> rows = np.arange(0, 80_000, 2)
    >>> len(pack(rows)) < 11_000, (pickle.loads(pack(rows)) == rows).all().item()
    (True, True)
    """
    content = io.BytesIO()
    _Packer(content).dump(value)
    return content.getvalue()


class SelfOpening:
    """Arrives as the value itself. Dask's own way would leave its arrays unaligned."""

    def __init__(self, value: object) -> None:
        self._packed = pack(value)

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (self._packed,)


class _Packer(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if type(value) is not np.ndarray or not _are_rows(value):
            return super().reducer_override(value)
        is_listed = np.zeros(value[-1] + 1, dtype=bool)
        is_listed[value] = True
        return _rows_from, (np.packbits(is_listed), value.dtype)


def _are_rows(array: Array) -> bool:
    if array.ndim != 1 or array.dtype.kind != "i" or len(array) < 256:
        return False
    return bool(array[0] >= 0 and array[-1] < 32 * len(array) and (array[1:] > array[:-1]).all())


def _rows_from(bits: Array, dtype: Any) -> Array:
    return np.flatnonzero(np.unpackbits(bits).view(bool)).astype(dtype, copy=False)
