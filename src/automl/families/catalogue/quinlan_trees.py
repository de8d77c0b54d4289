"""ID3 and C4.5."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from automl.core.tasks import CLASSIFICATION
from automl.families.distributions import log_between, whole
from automl.families.family import Family, Start
from automl.families.job import Job
from automl.families.readable.own_units import OwnUnits
from automl.features.spec import READABLE
from automl.learners.readable.c45 import C45
from automl.learners.readable.id3 import grow_id3
from automl.learners.readable.information import flatten_tree
from automl.runtime.branching import BranchingTree
from automl.runtime.outputs import LogOdds
from automl.runtime.readable import ReadableTree
from automl.runtime.steps import Chain


def _fit_id3(job: Job) -> BranchingTree:
    units, params = OwnUnits(job), dict(job.params)
    count = params.pop("bins")
    edges = [None if coded else units.edges(i, count) for i, coded in enumerate(units.coded)]
    root = grow_id3(units.values, job.train.y, units.weights, edges, **params)
    return flatten_tree(root, units.coded)


def _fit_c45(job: Job) -> BranchingTree:
    units = OwnUnits(job)
    root = C45(units.values, job.train.y, units.weights, units.coded, **job.params).fit()
    return units.tidied(flatten_tree(root, units.coded))


def _export(tree: BranchingTree, job: Job) -> Chain:
    return Chain((OwnUnits(job).for_features(tree), LogOdds(floor=1e-3 / job.n_classes)))


def _inspect(
    algorithm: Literal["ID3", "C4.5"], tree: BranchingTree, job: Job
) -> Iterator[ReadableTree]:
    if (units := OwnUnits(job)).is_readable:
        yield ReadableTree(algorithm, units.terms, tree)


def _family(algorithm: Literal["ID3", "C4.5"], **declared: Any) -> Family:
    return Family(
        title=f"Decision tree ({algorithm})",
        tasks=CLASSIFICATION,
        abilities=frozenset({"missing", "weights", "nonlinear", "interpretable", "probabilities"}),
        complexity="np log n",
        view=replace(READABLE, numbers="trees", categories="codes"),
        export=_export,
        inspect=partial(_inspect, algorithm),
        memory=lambda work: 160.0 * work.rows * work.width,
        otherwise="CART is the usual single tree; this one runs when asked for by name",
        **declared,
    )


FAMILIES = [
    _family(
        "ID3",
        name="id3",
        fit=_fit_id3,
        # On a handful of rows no attribute could pass the test.
        starts=lambda work: [
            Start(90, {"bins": 4, "max_depth": 4, "significance": 0.01 if work.rows > 50 else 1.0})
        ],
        space=lambda _: {
            "bins": whole(2, 8),
            "max_depth": whole(1, 8),
            "significance": log_between(1e-6, 1),
        },
        seconds=lambda work: 0.02 + work.rows * (1e-5 + 5e-7 * work.width),
        simplicity=lambda params: -2.0 * params.get("bins", 4) ** params.get("max_depth", 4),
    ),
    _family(
        "C4.5",
        name="c45",
        fit=_fit_c45,
        starts=lambda work: [
            Start(90, {"least_rows": max(2, work.rows // 200), "confidence": 0.25})
        ],
        space=lambda work: {
            "least_rows": whole(2, work.rows // 20, log=True),
            "confidence": log_between(0.01, 0.5),
        },
        seconds=lambda work: 0.05 + work.rows * (1e-5 + 3e-6 * work.width),
        simplicity=lambda params: (
            -20 - 2_000 * params.get("confidence", 0.25) ** 0.5 / params.get("least_rows", 2)
        ),
    ),
]
