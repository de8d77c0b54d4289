"""Sharing a prediction's pieces among the cores."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from automl.core.arrays import Array
from automl.core.memory import reuse_freed_arrays

T = TypeVar("T")
_thread_pools = cache(ThreadpoolController)


class _OneBlasThread:
    """The limit is the whole process's, so of callers that overlap the last must lift it."""

    def __init__(self) -> None:
        self._lock, self._n_callers = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._n_callers:
                self._limit = _thread_pools().limit(limits=1, user_api="blas")
            self._n_callers += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._n_callers -= 1
            if not self._n_callers:
                self._limit.restore_original_limits()


_one_blas_thread = _OneBlasThread()


@cache
def _n_cores() -> int:
    from loky import cpu_count  # slow to import, and a few rows have no use for it

    return cpu_count()


def in_threads(work: Callable[[T], Array], pieces: Sequence[T]) -> list[Array]:
    """Map over the usable cores. The heavy steps all release the interpreter's lock."""
    reuse_freed_arrays()
    # Our matrices are too small to share out: on a busy machine BLAS's threads cost 20 times more.
    with _one_blas_thread:
        if len(pieces) < 2:
            return [work(piece) for piece in pieces]
        with ThreadPoolExecutor(_n_cores()) as pool:
            return list(pool.map(work, pieces))
