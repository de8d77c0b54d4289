"""Every library's trees, rewritten in the runtime's one form."""

import json
import re
from typing import Any

import numpy as np

from automl.core.arrays import Array
from automl.runtime.trees import Trees

_LARGEST = np.finfo(np.float32).max


def build_trees(
    *,
    sizes: Array,
    left: Array,
    right: Array,
    features: Array,
    thresholds: Array,
    missing_right: Array,
    leaf_values: Array,
    bias: Array,
) -> Trees:
    """From the nodes of all trees end to end. A row goes left if its feature <= the threshold.

    Children count from their tree's root, and a leaf's `left` is negative. `leaf_values` has a row
    per leaf; if it has one column and `bias` has more, the trees take turns at the outputs.
    """
    roots = np.cumsum(sizes) - sizes
    is_leaf = left < 0
    limits = thresholds.clip(-_LARGEST, _LARGEST).astype(np.float32)
    # Rounded down, a float32 threshold parts float32 features exactly as the original did.
    limits = np.where(limits > thresholds, np.nextafter(limits, -_LARGEST), limits)
    children = np.column_stack([left, right])
    children[is_leaf, 0] = (np.arange(len(left)) - np.repeat(roots, sizes))[is_leaf]
    children[is_leaf, 1] = np.arange(is_leaf.sum())
    if leaf_values.shape[1] > 2:
        # Most of a forest's leaves hold one class, so they can share their rows.
        signatures = leaf_values @ np.random.default_rng(0).random(leaf_values.shape[1])
        _, first, children[is_leaf, 1] = np.unique(signatures, True, True)
        leaf_values = leaf_values[first]
    return Trees(
        roots=roots.astype(np.uint32),
        outputs=(np.arange(len(sizes)) % (len(bias) // leaf_values.shape[1])).astype(np.uint32),
        tests=np.where(is_leaf, 0, 2 * features + missing_right).astype(np.uint32),
        thresholds=np.where(is_leaf, np.inf, limits).astype(np.float32),
        children=children.astype(np.uint32),
        values=np.ascontiguousarray(leaf_values, np.float32),
        bias=np.asarray(bias, np.float64),
    )


def from_scikit_learn(estimators: list[Any]) -> Trees:
    """The mean of some trees: a column of probabilities per class, or the predicted number."""
    trees = [estimator.tree_ for estimator in estimators]

    def joined(name: str) -> Array:
        return np.concatenate([getattr(tree, name) for tree in trees])

    values = np.concatenate([tree.value[tree.children_left < 0, 0] for tree in trees])
    return build_trees(
        sizes=np.array([tree.node_count for tree in trees]),
        left=joined("children_left"),
        right=joined("children_right"),
        features=joined("feature"),
        thresholds=joined("threshold"),
        missing_right=joined("missing_go_to_left") == 0,
        leaf_values=values / len(trees),
        bias=np.zeros(values.shape[1]),
    )


def from_lightgbm(booster: Any) -> Trees:
    text = booster.model_to_string(num_iteration=-1)

    def joined(name: str, dtype: type) -> Array:
        lines = " ".join(re.findall(f"\n{name}=(.+)", text))
        return np.fromstring(lines, dtype, sep=" ")

    # LightGBM lists splits and leaves apart; here each tree's leaves follow its splits.
    n_splits = joined("num_leaves", int) - 1
    sizes = 2 * n_splits + 1
    places = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    is_split = places < np.repeat(n_splits, sizes)

    def per_node(of_splits: Array) -> Array:
        nodes = np.full(len(is_split), -1, of_splits.dtype)
        nodes[is_split] = of_splits
        return nodes

    def child(name: str) -> Array:
        given = joined(name, int)
        return per_node(np.where(given < 0, np.repeat(n_splits, n_splits) + ~given, given))

    thresholds, kinds = joined("threshold", float), joined("decision_type", int)
    # A feature that was never missing in training reads a missing value as zero.
    missing_right = np.where(kinds >> 2 == 2, kinds & 2 == 0, thresholds < 0)
    return build_trees(
        sizes=sizes,
        left=child("left_child"),
        right=child("right_child"),
        features=per_node(joined("split_feature", int)),
        thresholds=per_node(thresholds),
        missing_right=per_node(missing_right.astype(int)),
        leaf_values=joined("leaf_value", float)[:, None],
        bias=np.zeros(booster.num_model_per_iteration()),
    )


def from_xgboost(booster: Any, bias: Array) -> Trees:
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]

    def joined(name: str) -> Array:
        return np.concatenate([tree[name] for tree in trees])

    left, conditions = joined("left_children"), joined("split_conditions").astype(np.float32)
    return build_trees(
        sizes=np.array([len(tree["left_children"]) for tree in trees]),
        left=left,
        right=joined("right_children"),
        features=joined("split_indices"),
        thresholds=np.nextafter(conditions, -_LARGEST),  # XGBoost's test is strict
        missing_right=joined("default_left") == 0,
        leaf_values=conditions[left < 0, None],
        bias=bias,
    )
