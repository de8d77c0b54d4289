"""What runs inside a worker."""

from functools import cache, lru_cache

import joblib
import numpy as np

from automl.core.memory import reuse_freed_arrays
from automl.families.catalogue import all_families
from automl.families.tree_export import build_trees
from automl.learners.boosting.booster import Booster
from automl.learners.networks.perceptron import Perceptron
from automl.runtime.keys import KeyIndex
from automl.search.unit import Cache, Fitted, Unit, run_unit


@cache
def warm_up() -> None:
    """Load the families and the compiled code, or compile it, so that no unit's time does."""
    reuse_freed_arrays()
    all_families()
    x = np.arange(8, dtype=np.float32).reshape(4, 2)
    booster = Booster(loss="squared")
    next(booster.train(x, x[:, :1], None))
    for rows in (x, np.tile(x, (9, 1))):
        booster.trees()(rows)
    _, network = next(Perceptron(loss="squared", width=2, curves=4).train(x, x[:, :1], None))
    network(x)
    KeyIndex(x[0])
    one, none = np.ones(1, int), np.full(1, -1)
    leaf = {"features": one, "thresholds": np.ones(1), "missing_right": one, "bias": one}
    build_trees(sizes=one, left=none, right=none, leaf_values=np.ones((1, 1)), **leaf)(x)


@lru_cache(maxsize=1)
def _cache_for(problem_file: str) -> Cache:
    return Cache(joblib.load(problem_file, mmap_mode="r"))  # all workers share one copy


def run(problem_file: str, unit: Unit) -> Fitted:
    return run_unit(_cache_for(problem_file), unit)


def forget() -> None:
    _cache_for.cache_clear()
