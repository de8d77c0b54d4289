"""The additive model: one binned curve per column."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from automl.core.arrays import Array
from automl.families.distributions import log_between, whole
from automl.families.family import TREE_ABILITIES, Family, Start, Workload
from automl.families.job import Job
from automl.families.readable.own_units import OwnUnits
from automl.features.spec import READABLE
from automl.runtime.additive import Additive, Bins, Curve, LevelBins, NumberBins
from automl.runtime.readable import ReadableCurves


def _level_bins(cells: Array, most: int) -> LevelBins:
    codes, counts = np.unique(cells[cells >= 0], return_counts=True)
    common = np.sort(np.argsort(-counts, kind="stable")[:most])
    return LevelBins(codes[common], np.arange(len(common)))


def _fine_bins(units: OwnUnits, feature: int) -> Bins:
    count = 64 if units.job.n_outputs == 1 else 24
    if units.coded[feature]:
        return _level_bins(units.values[:, feature], 2 * count)
    return NumberBins(units.edges(feature, min(count, 2 + len(units.values) // 10), tails=0.6))


def _fit(job: Job) -> Additive:
    from automl.learners.readable.additive import Input, fit_additive

    units, constrained = OwnUnits(job), job.encoded.fold.monotone
    directions = job.monotone or [0] * len(job.features)
    inputs = [
        Input(i, feature.column or 0, _fine_bins(units, i), directions[i])
        for i, feature in enumerate(job.features)
        if directions[i] or feature.column not in constrained  # a weekday would undo its date's
    ]
    loss = job.smooth_loss
    return fit_additive(units.values, job.targets, units.weights, inputs, loss, **job.params)


def _export(additive: Additive, job: Job) -> Additive:
    units = OwnUnits(job)

    def for_features(curve: Curve) -> Curve:
        if isinstance(curve.bins, LevelBins):
            return curve
        return replace(curve, bins=NumberBins(units.to_thresholds(curve.bins.edges, curve.feature)))

    return replace(additive, curves=tuple(map(for_features, additive.curves)))


def _inspect(additive: Additive, job: Job) -> Iterator[ReadableCurves]:
    if (units := OwnUnits(job)).is_readable:
        yield ReadableCurves(units.terms, additive)


def _seconds(work: Workload) -> float:
    # Of many columns, most are dropped after the first sweeps.
    width = min(work.width, 60 + work.width / 10)
    return 0.02 + width * (0.005 + work.traits.n_outputs * (0.001 + 7e-7 * work.rows))


FAMILIES = [
    Family(
        name="additive",
        title="Additive model",
        abilities=TREE_ABILITIES | {"interpretable", "probabilities"},
        complexity="npk",
        view=replace(READABLE, numbers="trees", categories="codes"),
        fit=_fit,
        export=_export,
        inspect=_inspect,
        starts=lambda _: [
            Start(80, {"max_bins": 10, "max_columns": 0, "least_evidence": 1.0}),
            Start(88, {"max_bins": 24, "least_evidence": 0.1}),
        ],
        space=lambda _: {
            "max_bins": whole(3, 32, log=True),
            "least_evidence": log_between(0.03, 20),
        },
        seconds=_seconds,
        otherwise="it is for reading; boosters learn the same curves, and their interactions",
        readable_challenger="a curve per column follows bends that a straight line misses",
        simplicity=lambda params: (
            -(params.get("max_columns") or 10) * (1 + params.get("max_bins", 10) / 2)
        ),
    )
]
