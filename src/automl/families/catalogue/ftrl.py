"""FTRL-Proximal: a linear model with a weight for every level and word, learnt row by row."""

import math
from itertools import combinations
from typing import Any

import numpy as np

from automl.data.traits import Traits
from automl.families.distributions import log_between, one_of, whole
from automl.families.family import Family, Space, Start, Workload
from automl.families.job import Job
from automl.families.linear_export import export_linear
from automl.features.spec import ViewSpec
from automl.runtime.steps import Chain

_LARGE_ROWS = 500_000
_SPARSE_ROWS, _SPARSE_FEATURES, _WORDS_PER_TEXT = 10_000, 5_000, 20_000
_MOST_CROSSED = 12  # categories, which make 66 pairs
_MOST_WEIGHTS = 2**20


def _hashing(job: Job, crosses: bool) -> Any:
    from automl.learners.ftrl.features import Source, hashed_cells
    from automl.runtime.hashing import HashedCodes

    columns = job.encoded.fold.dataset.schema.columns
    counts = [len(columns[f.column or 0].levels) for f in job.features if f.is_code]
    groups: list[tuple[int, ...]] = [(at,) for at in range(len(counts))]
    if crosses:
        groups += combinations(sorted(np.argsort(counts, kind="stable")[-_MOST_CROSSED:]), 2)
    n_keys = sum(min(len(job.train.y), math.prod(counts[at] + 1 for at in g)) for g in groups)
    size = int(min(_MOST_WEIGHTS // job.n_outputs, 1 + 16 * n_keys + 4096 * bool(groups)))
    sources = [Source(at) for at in range(len(counts))]
    return HashedCodes(len(counts), hashed_cells(sources, groups, first=0, size=size))


def _fit(job: Job) -> Any:
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    from automl.learners.ftrl.estimators import FTRLClassifier, FTRLRegressor

    params = dict(job.params)
    hashing = _hashing(job, params.pop("crosses"))
    kind = FTRLRegressor if job.is_regression else FTRLClassifier
    # Rows that are in order of time stay so, which makes the latest count the most.
    is_timed = job.encoded.fold.dataset.times is not None
    learner = kind(**params, bits=8, scale=False, shuffle=not is_timed, random_state=job.seed)
    learner.fit(hashing(job.train.x), job.train.y, job.train.weights)
    return make_pipeline(FunctionTransformer(hashing), learner)


def _export(model: Any, job: Job) -> Chain:
    return Chain((model[0].func, export_linear(model[-1], job)))


def _n_sparse_features(traits: Traits) -> int:
    return sum(traits.level_counts) + _WORDS_PER_TEXT * traits.n_texts


def _is_sparse(traits: Traits) -> bool:
    return traits.n_rows >= _SPARSE_ROWS and _n_sparse_features(traits) >= _SPARSE_FEATURES


def _offer(traits: Traits) -> str | None:
    if _is_sparse(traits):
        return "thousands of levels or words each get a weight of their own, in a pass or two"
    if traits.n_rows >= _LARGE_ROWS:
        return "the table is very large, and one pass over it is enough"
    return None


def _passes(work: Workload) -> int:
    return int(np.clip(100_000 // work.rows, 1, 4))


def _can_cross(work: Workload) -> bool:
    return len(work.traits.level_counts) > 1


def _starts(work: Workload) -> list[Start]:
    # A text's words share one unit of length, so each needs longer steps than a level does.
    alpha = 0.5 if 2 * work.traits.n_texts >= work.traits.n_columns else 0.1
    plain = {"alpha": alpha, "l1": 0.0, "l2": 1.0, "passes": _passes(work), "crosses": False}
    rank = 45 if _is_sparse(work.traits) else 100
    crossed = [Start(rank + 10, {"crosses": True})] if _can_cross(work) else []
    return [Start(rank, plain | {"prep.numbers": "robust"}), *crossed]


def _space(work: Workload) -> Space:
    return {
        "alpha": log_between(0.005, 1),
        "l1": log_between(1e-3, 3),
        "l2": log_between(0.01, 30),
        "passes": whole(1, 2 * _passes(work)),
        "crosses": one_of(False, True) if _can_cross(work) else one_of(False),
        "prep.numbers": one_of("robust", "both"),
    }


def _active(work: Workload) -> int:
    """How many features a row has."""
    n_crossed = min(_MOST_CROSSED, len(work.traits.level_counts))
    return work.width + n_crossed**2 // 4 + 60 * work.traits.n_texts


FAMILIES = [
    Family(
        name="ftrl",
        title="FTRL-Proximal",
        abilities=frozenset({"weights", "large", "probabilities"}),
        complexity="npk",
        view=ViewSpec(numbers="robust", categories="codes", text="bag"),
        fit=_fit,
        export=_export,
        starts=_starts,
        space=_space,
        seconds=lambda work: (
            0.03 + 1e-8 * work.rows * _active(work) * (6 + _passes(work) * work.traits.n_outputs)
        ),
        memory=lambda work: 60.0 * work.rows * _active(work) + 5e7,
        offer=_offer,
        otherwise="it is for very large tables, or thousands of levels or words",
    )
]
