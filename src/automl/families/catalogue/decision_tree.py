"""A single CART tree."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from automl.families.distributions import whole
from automl.families.family import TREE_ABILITIES, Family, Start, Workload
from automl.families.job import Job
from automl.families.readable.cart import as_branching, round_thresholds
from automl.families.readable.own_units import OwnUnits
from automl.families.tree_export import from_scikit_learn
from automl.features.spec import READABLE
from automl.runtime.outputs import LogOdds
from automl.runtime.readable import ReadableTree
from automl.runtime.steps import Chain, Step


def _fit(job: Job) -> Any:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    kind = DecisionTreeRegressor if job.is_regression else DecisionTreeClassifier
    tree = job.fitted(kind(random_state=job.seed, monotonic_cst=job.monotone, **job.params))
    if job.inspected:
        tree.own_thresholds_ = round_thresholds(tree.tree_, OwnUnits(job))
    return tree


def _export(tree: Any, job: Job) -> Step:
    trees = from_scikit_learn([tree])
    return trees if job.is_regression else Chain((trees, LogOdds(floor=0.01 / job.n_classes)))


def _inspect(tree: Any, job: Job) -> Iterator[ReadableTree]:
    if (units := OwnUnits(job)).is_readable:
        branching = as_branching(tree.tree_, tree.own_thresholds_, units)
        yield ReadableTree("CART", units.terms, branching)


def _starts(work: Workload) -> list[Start]:
    leaf_rows = int(np.clip(work.rows // 50, 1, 20))
    return [Start(85, {"max_leaf_nodes": 12, "min_samples_leaf": leaf_rows})]


FAMILIES = [
    Family(
        name="decision_tree",
        title="Decision tree (CART)",
        abilities=TREE_ABILITIES | {"interpretable", "probabilities"},
        complexity="np log n",
        view=replace(READABLE, numbers="trees", categories="one_hot"),
        fit=_fit,
        export=_export,
        inspect=_inspect,
        starts=_starts,
        space=lambda work: {
            "max_leaf_nodes": whole(2, max(32, 2 * work.traits.n_classes), log=True),
            "min_samples_leaf": whole(1, work.rows // 10, log=True),
        },
        seconds=lambda work: 0.01 + 3e-7 * work.rows * work.dense_width,
        otherwise="one tree is for reading; forests and boosters predict better",
        simplicity=lambda params: 1 - 2 * (params.get("max_leaf_nodes") or 1_000),
    )
]
