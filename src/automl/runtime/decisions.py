"""What a fit or an evaluation measured about acting on the predictions."""

from typing import Literal

from automl.core.plain import plain


@plain("coverage")
class Coverage:
    """How often intervals or sets held the truth, on rows that did not calibrate them.

    `Record.coverage` has one for each of a few usual claims, and `Evaluation.coverage` one for 90%.
    """

    claimed: float
    measured: float
    # Lowest third first: of the predicted values, or of the likeliest class's probability.
    # NaN where ties leave a third empty.
    by_third: tuple[float, ...]
    size: float  # the mean width in the target's units, or the mean number of classes
    n_rows: int


@plain("costs")
class Costs:
    """The user's prices for the two mistakes, and what they come to per row, out of fold."""

    false_alarm: float
    miss: float
    expected: float  # at the threshold
    at_half: float  # had the threshold been 0.5
    naive: float  # of the cheaper of always and never saying yes


@plain("threshold")
class Threshold:
    """`Record.threshold`, for two classes: `predict` says yes above this probability.

    `Predictor.tilt` is the same rule. The trade-off at other thresholds is in `Record.holdout`.
    """

    value: float
    source: Literal["default", "metric", "costs"]
    costs: Costs | None = None


@plain("group_outcome")
class GroupOutcome:
    name: str  # a level, a band such as "18 to 30", "(missing)" or "(others)"
    n_rows: int
    # The share of rows in each class, in the order of the target's labels; or the one mean.
    actual: tuple[float, ...]
    predicted: tuple[float, ...]
    # Every metric that the group's rows define. Two classes add false_alarm_rate and miss_rate.
    scores: dict[str, float]


@plain("proxy")
class Proxy:
    column: str  # one that the model does use
    strength: float  # how well it alone tells the groups apart, from 0 to 1, like a correlation


@plain("protected")
class Protected:
    """A column that was kept out of the model. `Record.protected` has them, out of fold."""

    column: str
    groups: tuple[GroupOutcome, ...]
    proxies: tuple[Proxy, ...] = ()  # strongest first; empty if none stands out from chance
