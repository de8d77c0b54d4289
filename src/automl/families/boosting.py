"""What the boosters' declarations share: their abilities, and sizing to the time allowed."""

import numpy as np

from automl.families.distributions import one_of
from automl.families.family import TREE_ABILITIES, Ability, Space, Workload
from automl.learners.boosting.booster import pair_count

BOOSTER_ABILITIES: frozenset[Ability] = TREE_ABILITIES | {"probabilities", "counts", "clock"}


def usual_leaves(work: Workload) -> int:
    return int(np.clip(work.rows**0.5 / 3, 8, 127))


def usual_leaf_rows(n_rows: int) -> int:
    """The fewest rows that a leaf may hold."""
    return int(np.clip(n_rows // 60, 1, 20))


def _flag_share(work: Workload) -> float:
    """Flags are cheap, since each has only one split to try."""
    return work.traits.n_flags / work.traits.n_columns


def round_seconds(work: Workload, extra_features: int = 0, leaves: int | None = None) -> float:
    """LightGBM's time for one round on one core: passes over the rows, then a search per leaf."""
    width = work.width * (1 - 0.85 * _flag_share(work)) + extra_features
    per_row = 4.5e-8 + 2.5e-9 * width
    per_leaf = min(1, work.rows / 2000) * (1e-5 + 5e-7 * width)
    per_tree = 1e-4 + work.rows * per_row + (leaves or usual_leaves(work)) * per_leaf
    return per_tree * work.traits.n_outputs


def quick_round_seconds(
    work: Workload, extra_features: int = 0, leaves: int | None = None
) -> float:
    """The same for our own booster, whose one tree serves every class."""
    n_outputs, width = work.traits.n_outputs, work.width + extra_features
    n_pairs = pair_count(n_outputs)
    per_row = 1.5e-8 + 9e-10 * width * n_pairs + 4e-9 * n_outputs
    n_searched = width - 0.8 * _flag_share(work) * work.width
    per_leaf = 3e-7 + 1.2e-7 * n_pairs * n_searched * min(1, work.rows / 2000)
    return 4e-5 + work.rows * per_row + (leaves or usual_leaves(work)) * per_leaf


def least_seconds(work: Workload, slowness: float) -> float:
    """For encoding and binning the rows, and then enough rounds to be worth it."""
    return 1.5e-7 * work.rows * work.width + 25 * slowness * round_seconds(work)


def rate_for(work: Workload, seconds_per_round: float) -> float:
    """The lowest learning rate at which boosting should still converge in the time allowed."""
    return round(float(np.clip(25 * seconds_per_round / work.seconds, 0.03, 0.25)), 3)


def generated_space(work: Workload) -> Space:
    """The preprocessing settings that are worth tuning for a booster."""
    space = {"prep.arithmetic": one_of(0, 20, 60), "prep.crosses": one_of(0, 10, 40)}
    if work.traits.most_levels > 32:
        space["prep.smoothing"] = one_of(2.0, 10.0, 50.0)
    return space
