"""Work that is done once per fitted model."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from automl.runtime.model import Model

K = TypeVar("K")
T = TypeVar("T")


def once_per_model(work: Callable[[Model, K], T]) -> Callable[[Model, K], T]:
    """Keep the result on the model as a cached property would, so that it is never stored."""

    @wraps(work)
    def remembered(model: Model, key: K) -> T:
        results = vars(model).setdefault(f"_{work.__name__}", {})
        if key not in results:
            results[key] = work(model, key)
        return results[key]

    return remembered
