"""scikit-learn's tree with thresholds that a person would choose, and in the columns' own units."""

from typing import Any

import numpy as np

from automl.families.readable.own_units import OwnUnits
from automl.runtime.branching import BranchingTree

_LARGEST = np.finfo(np.float32).max


def round_thresholds(tree: Any, units: OwnUnits) -> dict[int, float]:
    """Moves each threshold, though past no training row, and gives it by node in its own units."""
    rounded = {}
    for node in np.flatnonzero(tree.children_left >= 0).tolist():
        feature, threshold = tree.feature[node], tree.threshold[node]
        if threshold > _LARGEST:  # it parts the missing values from all the others
            rounded[node] = np.inf
            continue
        rounded[node] = units.tidy(feature, float(units.from_features(threshold, feature)))
        moved = float(units.to_thresholds(np.array(rounded[node]), feature))
        cells = units.job.train.x[:, feature]
        if ((cells > moved) == (cells > threshold)).all():  # float32 can close a narrow gap
            tree.threshold[node] = moved
    return rounded


def as_branching(tree: Any, thresholds: dict[int, float], units: OwnUnits) -> BranchingTree:
    nodes, branches = [0], [(-np.inf, np.inf, False)]
    for node in nodes:  # which grows as we go
        if node in thresholds:
            threshold, left = thresholds[node], bool(tree.missing_go_to_left[node])
            nodes += [tree.children_left[node], tree.children_right[node]]
            branches += [(-np.inf, threshold, left), (threshold, np.inf, not left)]
    lows, highs, takes_missing = map(np.array, zip(*branches, strict=True))
    values, job = tree.value[nodes, 0], units.job
    return BranchingTree(
        coded=np.zeros(len(job.features), bool),
        features=tree.feature[nodes].clip(0),
        n_children=2 * (tree.children_left[nodes] >= 0),
        lows=lows,
        highs=highs,
        takes_missing=takes_missing,
        weights=tree.weighted_n_node_samples[nodes],
        values=job.encoded.fold.link.predictions(values)[:, None] if job.is_regression else values,
    )
