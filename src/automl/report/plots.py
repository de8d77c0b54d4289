"""The report's charts, from its figures."""

import math

import numpy as np

from automl.core.arrays import Array
from automl.core.sampling import thinned
from automl.report.drawing.axes import Axis
from automl.report.drawing.charts import Chart, Colour, Kind, Marks, Scale, guide, staircase
from automl.report.sections.acting import Ranking, TradeOff
from automl.report.sections.diagnostics import Calibration, Curves
from automl.report.sections.influence import Driver
from automl.report.sections.trials import Search
from automl.report.wording import metric_title, shorten
from automl.runtime.details import Diagnosis
from automl.runtime.holdout import Holdout
from automl.runtime.running_loss import RunningLoss

ORIGIN_COLOURS: dict[str, Colour] = {
    "safety_net": "ink",
    "portfolio": "amber",
    "grid": "red",
    "random": "faint",
    "tuned": "blue",
}
_TRIAL_MARKS: dict[str, Kind] = {"pruned": "rings", "done": "points"}
_MOST_DOTS = 1_200
_ROWS_FOR_A_LOSS = 100  # the loss of fewer is mostly noise
_RECALL = "Rows of the class found (recall)"


def _usual(values: Array, tail: float = 0.02) -> list[float]:
    """The ends of an axis on which far outliers no longer squash the rest."""
    values = values[np.isfinite(values)]
    if not len(values):
        return []
    low, high = np.quantile(values, [tail, 1 - tail])
    reach = (high - low) / 2 or np.inf
    return [max(values.min(), low - reach), min(values.max(), high + reach)]


def tuning(search: Search, metric: str) -> Chart:
    bests = list(search.best_so_far.values())
    trials = [t for phase in search.phases for t in phase.trials if np.isfinite(t.score)]
    gaps = np.array([trial.score for trial in trials]) - bests[-1]
    # Otherwise one disaster would flatten the rest.
    reach = 3 * np.quantile(np.abs(gaps), 0.8, method="lower") or np.inf
    numbers = [float(trial.number) for trial in trials]
    marks = [Marks("line", *staircase([*search.best_so_far, max(numbers)], bests), "ink")]
    for phase in search.phases:
        for status, kind in _TRIAL_MARKS.items():
            alike = [trial for trial in phase.trials if trial.status == status]
            x, y = [trial.number for trial in alike], [trial.score for trial in alike]
            marks.append(Marks(kind, x, y, ORIGIN_COLOURS[phase.origin]))
    return Chart(
        "Each trial's score, and the best so far",
        Scale.of_counts("Trial", numbers),
        Scale.around(metric, bests[-1] + gaps.clip(-reach, reach)),
        marks,
    )


def _by_class(lines: list[tuple[Array, Array]]) -> list[Marks]:
    return [*(Marks("hairline", x, y, "faint") for x, y in lines[1:]), Marks("line", *lines[0])]


def roc(curves: list[Curves]) -> Chart:
    lines = _by_class([(curve.false_alarms, curve.recall) for curve in curves])
    across, up = Scale.of_shares("Other rows flagged by mistake"), Scale.of_shares(_RECALL)
    return Chart("ROC curve", across, up, [guide([0, 1], [0, 1]), *lines])


def precision_recall(curves: list[Curves]) -> Chart:
    lines = _by_class([(curve.recall, curve.precision) for curve in curves])
    across, up = Scale.of_shares(_RECALL), Scale.of_shares("Flags that are right (precision)")
    chance = guide([0, 1], [curves[0].prevalence] * 2)
    return Chart("Precision against recall", across, up, [chance, *lines])


def calibration(bins: Calibration) -> Chart:
    top = min(1.0, 1.3 * max(bins.stated.max(), bins.observed.max())) or 1.0
    return Chart(
        "Observed frequency against stated probability",
        Scale.of_shares("Stated probability", top),
        Scale.of_shares("How often it came true", top),
        [
            guide([0, top], [0, top]),
            Marks("line", bins.stated, bins.observed),
            Marks("points", bins.stated, bins.observed),
        ],
    )


def drawn_rows(holdout: Holdout) -> tuple[Array, Array]:
    return thinned(holdout.values, _MOST_DOTS), thinned(holdout.truth, _MOST_DOTS)


def predicted_and_actual(holdout: Holdout) -> Chart:
    predicted, actual = drawn_rows(holdout)
    ends = _usual(np.concatenate([predicted, actual]), tail=0.005)
    return Chart(
        "Actual against predicted values",
        Scale.around("Predicted", ends),
        Scale.around("Actual", ends),
        [Marks("dots", predicted, actual), guide(ends, ends)],
    )


def residuals(holdout: Holdout) -> Chart:
    predicted, actual = drawn_rows(holdout)
    ends = _usual(predicted, tail=0.005)
    return Chart(
        "Errors against predicted values",
        Scale.around("Predicted", ends),
        Scale.around("Actual − predicted", _usual(actual - predicted, tail=0.005), [0]),
        [Marks("dots", predicted, actual - predicted), guide(ends, [0, 0])],
    )


def error_sizes(holdout: Holdout) -> Chart:
    errors = holdout.truth - holdout.values
    reach = max(map(abs, _usual(errors)), default=0) or 1.0
    edges = np.linspace(-reach, reach, 2 * int(np.clip(len(errors) ** 0.5 / 2, 3, 20)) + 2)
    weights, _ = np.histogram(errors.clip(-reach, reach), edges, weights=holdout.weights)
    shares = weights / weights.sum()
    return Chart(
        "Histogram of the errors",
        Scale.around("Actual − predicted", edges),
        Scale.of_shares("Share of rows", shares.max()),
        [Marks("area", np.repeat(edges, 2), np.pad(np.repeat(shares, 2), 1))],
    )


def dependence(driver: Driver) -> Chart:
    missing, ends = np.isnan(driver.values), _usual(driver.values)
    if missing.any() and ends:
        ends[0] -= (ends[1] - ends[0]) / 12  # room for the crosses
    axis = Axis.around(ends)
    is_date = driver.column.kind == "date" and ends
    crosses = np.full(missing.sum(), axis.low + (axis.high - axis.low) / 50)
    return Chart(
        "A column's effect against its value",
        Scale.of_dates(np.array(ends), driver.column.show) if is_date else Scale.of("", axis),
        Scale.around(shorten(f"Effect {driver.towards}"), driver.effects, [0]),
        [
            Marks("hairline", [-np.inf, np.inf], [0, 0], "muted"),
            Marks("dots", driver.values, driver.effects),
            Marks("crosses", crosses, driver.effects[missing], "amber"),
        ],
    )


def learning_curve(diagnosis: Diagnosis, metric: str) -> Chart:
    rows, scores = np.array(diagnosis.rows), np.array(diagnosis.scores)
    return Chart(
        "Score against the number of training rows",
        Scale.around("Training rows", rows, [0]),
        Scale.around(metric, scores),
        [Marks("line", rows, scores), Marks("points", rows, scores)],
    )


def _against_threshold(description: str, trade: TradeOff, up: Scale, marks: list[Marks]) -> Chart:
    thresholds = [cut.threshold for cut in trade.curve]
    chosen = guide([trade.chosen.threshold] * 2, [-np.inf, np.inf], "threshold in use")
    return Chart(description, Scale.around("Threshold", thresholds), up, [*marks, chosen])


def trade_off(trade: TradeOff) -> Chart:
    x = [cut.threshold for cut in trade.curve]
    lines = [
        Marks("line", x, [cut.precision for cut in trade.curve], "blue", "precision"),
        Marks("line", x, [cut.recall for cut in trade.curve], "red", "recall"),
    ]
    up = Scale.of_shares("Share")
    return _against_threshold("Precision and recall at each threshold", trade, up, lines)


def mistakes(trade: TradeOff) -> Chart:
    """What they cost, if the user has priced them."""
    x = [cut.threshold for cut in trade.curve]
    if trade.threshold.costs:
        costs = [cut.cost or 0.0 for cut in trade.curve]
        # Flagging every row can cost so much that the valley would not show.
        up = Scale.around("Cost per row", [0, min(max(costs), 2 * trade.threshold.costs.naive)])
        return _against_threshold("Cost at each threshold", trade, up, [Marks("line", x, costs)])
    misses = [cut.misses for cut in trade.curve]
    lines = [
        Marks("line", x, [cut.false_alarms for cut in trade.curve], "amber", "false alarms"),
        Marks("line", x, misses, "ink", "misses"),
    ]
    top = min(max(trade.curve[0].false_alarms, *misses), 3 * max(misses)) or 1.0
    up = Scale.of_shares("Share of all rows", top)
    return _against_threshold("Mistakes at each threshold", trade, up, lines)


def gains(ranking: Ranking) -> Chart:
    shares = [0.0, *(top.share for top in ranking.tops), 1.0]
    recalls = [0.0, *(top.recall for top in ranking.tops), 1.0]
    return Chart(
        "The share of the class found against the share of the list taken",
        Scale.of_shares("Rows taken from the top"),
        Scale.of_shares(_RECALL),
        [
            guide([0, 1], [0, 1], "at random"),
            Marks("hairline", [0, ranking.prevalence, 1], [0, 1, 1], "faint", "a perfect list"),
            Marks("line", shares, recalls, name="this model"),
            Marks("points", shares[1:-1], recalls[1:-1]),
        ],
    )


def running_loss(loss: RunningLoss) -> Chart:
    """On a logarithmic axis, from where the loss has begun to settle."""
    shown = loss.rows >= min(_ROWS_FOR_A_LOSS, loss.rows[-1] / 10)
    steady = shown & (np.diff(loss.rows, prepend=0) >= _ROWS_FOR_A_LOSS)
    x, counts = np.log10(loss.rows), Axis(0, 1e6)
    axis = Axis.around(x[shown])
    powers = [10**power for power in range(math.ceil(axis.low), math.floor(axis.high) + 1)]
    ticks = powers if len(powers) > 1 else loss.rows[shown][[0, -1]].tolist()
    served, baseline, recent = loss.served[shown], loss.baseline[shown], loss.recent[steady]
    latest = [Marks("points", x[steady], recent, "amber", "the latest rows")] * bool(steady.any())
    return Chart(
        "The running loss against the number of rows",
        Scale("Rows learnt from", axis, {math.log10(tick): counts.label(tick) for tick in ticks}),
        Scale.around(metric_title(loss.metric), served, baseline, recent),
        [
            *(Marks("hairline", x[shown], each[shown], "faint") for each in loss.settings.values()),
            Marks("guide", x[shown], baseline, "muted", "naive guess"),
            *latest,
            Marks("line", x[shown], served, "blue", "all rows so far"),
        ],
    )
