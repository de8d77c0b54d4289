"""numba's decorator, for machines that may have nowhere to keep compiled code."""

from collections.abc import Callable
from typing import Any

import numba


def njit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """numba refuses `cache=True` if the package and the home folder are both read-only.

    That is usual in a container, where each process then compiles for itself.
    """

    def compiled(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(**options)(function)
        except RuntimeError:
            uncached: dict[str, Any] = options | {"cache": False}
            return numba.njit(**uncached)(function)

    return compiled
