"""The preprocessing settings. A family names its own, and Optuna may tune any of them."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class ViewSpec:
    # trees: scaled, missing kept. standard: the median filled in, then standard scaling.
    # flagged: the same, with "is missing" flags. robust: flagged, with skew and outliers tamed.
    # pieces: piecewise-linear ramps between 0 and 1. both: robust and pieces side by side.
    numbers: Literal["trees", "standard", "flagged", "robust", "pieces", "both"]
    # ordered: few levels ranked by target, many target-encoded. mixed: common levels one-hot, many
    # target-encoded too. one_hot: that alone. contrasts: one-hot against the commonest level.
    # codes: as they are, in the last features.
    categories: Literal["ordered", "mixed", "one_hot", "contrasts", "codes"]
    text: Literal["score", "bag", "ignore"] = "score"  # bag makes the features sparse
    smoothing: float = 10.0  # rows' worth of the overall mean in each target-encoded level
    pieces: int = 12  # per column, on average
    arithmetic: int = 0  # generated sums, differences, products and ratios
    crosses: int = 0  # generated target-encoded pairs and triples
    words: int = 0  # the texts' commonest words and pairs, as features beside its score
    nearby: bool = False  # adds the target at the nearest rows, where that says more
    focus: float = 0.0  # features are scaled by their column's importance to this power
    most_columns: int = 0  # if set, only this many of the most important columns are used
    components: int = 0  # if set, the features are replaced by this many principal components


TREES = ViewSpec(numbers="trees", categories="ordered", most_columns=500)
DENSE = ViewSpec(numbers="robust", categories="mixed", most_columns=300)
READABLE = ViewSpec(numbers="flagged", categories="contrasts", text="ignore")
