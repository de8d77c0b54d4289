"""Random forests and extra trees."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from automl.families.distributions import between, whole
from automl.families.family import TREE_ABILITIES, Family, Space, Start, Workload
from automl.families.job import Job
from automl.families.tree_export import from_scikit_learn
from automl.features.spec import TREES
from automl.runtime.details import ForestReport
from automl.runtime.outputs import LogOdds
from automl.runtime.steps import Chain, Step

_TREES_PER_STEP = 8


def _fit(kind: str, job: Job) -> Any:
    from sklearn import ensemble

    forest = getattr(ensemble, kind + ("Regressor" if job.is_regression else "Classifier"))(
        random_state=job.seed, monotonic_cst=job.monotone, warm_start=True, **job.params
    )
    wanted = forest.n_estimators
    for size in [*range(_TREES_PER_STEP, wanted, _TREES_PER_STEP), wanted]:
        job.fitted(forest.set_params(n_estimators=size))
        if job.is_late():
            break
    return forest


def _export(forest: Any, job: Job) -> Step:
    trees = from_scikit_learn(forest.estimators_)
    if job.is_regression:
        return trees
    return Chain((trees, LogOdds(floor=0.5 / len(forest.estimators_) / job.n_classes)))


def _out_of_bag_error(forest: Any, job: Job) -> float:
    """The share of rows misclassified, or the RMSE, by the trees that never drew each row."""
    x, y = job.train.x, job.train.y
    totals, counts = np.zeros((len(y), max(1, job.n_classes))), np.zeros(len(y))
    for tree, drawn in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        unseen = np.flatnonzero(np.bincount(drawn, minlength=len(y)) == 0)
        totals[unseen] += tree.tree_.predict(x[unseen]).reshape(len(unseen), totals.shape[1])
        counts[unseen] += 1
    rows, fold = counts > 0, job.encoded.fold
    if not rows.any():
        return np.nan
    weights = fold.weights[rows]
    if not job.is_regression:
        return float(np.average(totals[rows].argmax(axis=1) != y[rows], weights=weights))
    predicted = fold.link.predictions(job.way_back(totals[rows] / counts[rows, None]))
    errors, unit = predicted - fold.dataset.y[fold.rows][rows], fold.dataset.target.scale
    return float(unit * np.sqrt(np.average((errors / unit) ** 2, weights=weights)))


def _inspect(forest: Any, job: Job) -> Iterator[ForestReport]:
    columns = job.encoded.fold.dataset.schema.columns
    shares = np.zeros(len(columns))
    for feature, share in zip(job.features, forest.feature_importances_, strict=True):
        if feature.column is not None:
            shares[feature.column] += share
    yield ForestReport(
        n_trees=len(forest.estimators_),
        out_of_bag_error=_out_of_bag_error(forest, job) if forest.bootstrap else np.nan,
        importances={columns[i].name: shares[i] for i in np.argsort(-shares, kind="stable")[:20]},
    )


def _tree_seconds(work: Workload, slowness: float, max_features: float) -> float:
    per_row = (4 + work.width * max_features + work.traits.n_outputs / 4) * np.log2(work.rows + 2)
    return float(6e-4 + slowness * 1.3e-8 * work.rows * per_row)


def _max_features(work: Workload, usual: float) -> float:
    return round(min(usual, 3 / work.width**0.5), 3)


def _starts(rank: int, slowness: float, usual: float, work: Workload) -> list[Start]:
    share = _max_features(work, usual)
    affordable = 0.6 * work.seconds / _tree_seconds(work, slowness, share)
    params = {
        "n_estimators": int(np.clip(affordable, 24, 64)),
        "max_features": share,
        "min_samples_leaf": 1 + work.rows // 25_000,
    }
    return [Start(rank, params)]


def _space(work: Workload) -> Space:
    return {
        "max_features": between(_max_features(work, 0.5) / 4, min(1, 6 / work.width**0.5)),
        "min_samples_leaf": whole(1 + work.rows // 25_000, min(30, work.rows // 10), log=True),
    }


def _forest(kind: str, rank: int, slowness: float, usual_share: float, **declared: Any) -> Family:
    return Family(
        abilities=TREE_ABILITIES | {"clock"},
        complexity="Bn√p log n",
        view=TREES,
        fit=partial(_fit, kind),
        export=_export,
        inspect=_inspect,
        starts=partial(_starts, rank, slowness, usual_share),
        space=_space,
        seconds=lambda work: 16 * _tree_seconds(work, slowness, _max_features(work, usual_share)),
        memory=lambda work: (
            30.0 * work.rows * work.width
            + 64 * min(work.rows, 40_000) * (200 + 24 * work.traits.n_classes)
        ),
        **declared,
    )


FAMILIES = [
    _forest(
        "RandomForest",
        rank=80,
        slowness=1.0,
        usual_share=0.35,
        name="random_forest",
        title="Random forest",
        otherwise="extra trees give the same variety sooner",
    ),
    _forest(
        "ExtraTrees",
        rank=45,
        slowness=0.4,
        usual_share=0.6,
        name="extra_trees",
        title="Extra trees",
        offer=lambda traits: (
            "deep random trees err differently from boosters" if traits.n_rows < 100_000 else None
        ),
        otherwise="slow and bulky on this many rows",
    ),
]
