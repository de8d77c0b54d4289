"""What runs inside a worker."""

from functools import cache, lru_cache

import joblib
import numpy as np

from automl.families.tree_export import build_trees
from automl.search.unit import Cache, Fitted, Unit, run_unit


@cache
def warm_up() -> None:
    """Pay for imports and compiled code now, so that no unit's time does."""
    import lightgbm  # noqa: F401

    one, none = np.ones(1, int), np.full(1, -1)
    leaf = {"features": one, "thresholds": np.ones(1), "missing_right": one, "bias": one}
    build_trees(sizes=one, left=none, right=none, leaf_values=np.ones((1, 1)), **leaf)(one[None])


@lru_cache(maxsize=1)
def _cache_for(problem_file: str) -> Cache:
    return Cache(joblib.load(problem_file, mmap_mode="r"))  # all workers share one copy


def run(problem_file: str, unit: Unit) -> Fitted:
    return run_unit(_cache_for(problem_file), unit)


def forget() -> None:
    _cache_for.cache_clear()
