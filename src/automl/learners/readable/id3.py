"""ID3 (Quinlan 1986): a branch for each value of the attribute with the most information gain."""

from collections.abc import Sequence

import numpy as np

from automl.core.arrays import Array
from automl.learners.readable.information import NEGLIGIBLE, Contingency, Node
from automl.runtime.branching import MISSING_CODE


def grow_id3(
    x: Array,
    y: Array,
    weights: Array,
    edges: Sequence[Array | None],
    *,
    max_depth: int = 100,
    significance: float = 1.0,
) -> Node:
    """`edges` bin each number, and are None for a category. Missing is a value like any other.

    Against noise, an attribute must pass the paper's chi-square test at `significance`.
    """
    binned = [
        cells if tops is None else np.searchsorted(tops, cells)
        for cells, tops in zip(x.T, edges, strict=True)
    ]
    keys = np.where(np.isnan(x), MISSING_CODE, np.column_stack(binned)).astype(int)
    n_classes = y.max() + 1

    def grow(rows: Array, depth: int) -> Node:
        node = Node(np.bincount(y[rows], weights[rows], n_classes))
        if depth == max_depth or node.errors < NEGLIGIBLE:
            return node
        table = Contingency(keys[rows], y[rows], weights[rows, None], n_classes)
        usable = (table.per_attribute(table.sizes > 0) > 1) & (table.irrelevance() <= significance)
        if usable.any():
            node.feature = int(np.where(usable, table.information(), -np.inf).argmax())
            node.edges, cells = edges[node.feature], keys[rows, node.feature]
            node.children = {int(k): grow(rows[cells == k], depth + 1) for k in np.unique(cells)}
        return node

    return grow(np.arange(len(y)), 0)
