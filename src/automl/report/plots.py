"""The report's plots. Each is called without its first argument and gives inline SVG."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from automl.core.arrays import Array
from automl.report.diagnostics import Calibration, Curves
from automl.report.figures import AMBER, BLUE, FAINT, INK, MUTED, RED, chart
from automl.report.influence import Driver
from automl.report.trials import Search
from automl.report.wording import shorten
from automl.runtime.details import Diagnosis
from automl.runtime.record import Holdout

ORIGIN_COLOURS = {
    "safety_net": INK,
    "portfolio": AMBER,
    "grid": RED,
    "random": "#8792a2",
    "tuned": BLUE,
}
_MOST_DOTS = 1_200


def _reined_in(values: Array, tail: float = 0.02) -> Array:
    """Far outliers moved to the edge, where they no longer squash the rest."""
    low, high = np.quantile(values, [tail, 1 - tail])
    return values.clip(low - (high - low) / 2, high + (high - low) / 2) if high > low else values


def _dots(axes: Axes, x: Array, y: Array) -> None:
    opacity = float(np.clip(12 / (1 + len(x)) ** 0.5, 0.3, 0.8))
    axes.plot(x, y, "o", color=BLUE, markersize=3.2, markeredgewidth=0, alpha=opacity)


def _guide(axes: Axes, x: list[float], y: list[float]) -> None:
    axes.plot(x, y, color=MUTED, linewidth=0.9, linestyle=(0, (4, 3)))


def _as_percent(share: float, _position: float) -> str:
    return f"{100 * share:g}%"


def _shares(axes: Axes, x: str, y: str, top: float = 1.0) -> None:
    limits = (-0.02 * top, 1.02 * top)
    axes.set(xlabel=x, ylabel=y, xlim=limits, ylim=limits)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(_as_percent)


def _by_class(axes: Axes, lines: list[tuple[Array, Array]]) -> None:
    for x, y in lines[1:]:
        axes.plot(x, y, color=FAINT, linewidth=0.8)
    axes.plot(*lines[0], color=BLUE)


@chart("Each trial's score, and the best so far", inches=(4.6, 3.0))
def tuning(axes: Axes, search: Search, metric: str) -> None:
    bests = list(search.best_so_far.values())
    trials = [t for phase in search.phases for t in phase.trials if np.isfinite(t.score)]
    gaps = np.array([trial.score for trial in trials]) - bests[-1]
    reach = 3 * np.quantile(np.abs(gaps), 0.8, method="lower") or np.inf
    scores = bests[-1] + gaps.clip(-reach, reach)  # one disaster would flatten the rest
    numbers = np.array([trial.number for trial in trials])
    colours = np.array([ORIGIN_COLOURS[trial.origin] for trial in trials])
    done = np.array([trial.status == "done" for trial in trials])
    size = 18 if len(trials) < 120 else 9
    axes.scatter(
        numbers, scores, size, np.where(done, colours, "none"), edgecolors=list(colours), lw=0.7
    )
    line = np.clip([*bests, bests[-1]], scores.min(), scores.max())
    axes.step(
        [*search.best_so_far, numbers.max()], line, where="post", color=INK, lw=1.1, zorder=0.9
    )
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.set(xlabel="Trial", ylabel=metric)


@chart("ROC curve")
def roc(axes: Axes, curves: list[Curves]) -> None:
    _guide(axes, [0, 1], [0, 1])
    _by_class(axes, [(curve.false_alarms, curve.recall) for curve in curves])
    _shares(axes, "Other rows flagged by mistake", "Rows of the class found (recall)")


@chart("Precision against recall")
def precision_recall(axes: Axes, curves: list[Curves]) -> None:
    _guide(axes, [0, 1], [curves[0].prevalence] * 2)
    _by_class(axes, [(curve.recall, curve.precision) for curve in curves])
    _shares(axes, "Rows of the class found (recall)", "Flags that are right (precision)")


@chart("Observed frequency against stated probability")
def calibration(axes: Axes, bins: Calibration) -> None:
    _guide(axes, [0, 1], [0, 1])
    axes.plot(bins.stated, bins.observed, "o-", color=BLUE, markersize=4)
    top = min(1.0, 1.3 * max(bins.stated.max(), bins.observed.max()))
    _shares(axes, "Stated probability", "How often it came true", top)


def _thinned(holdout: Holdout) -> tuple[Array, Array]:
    every = 1 + (len(holdout.truth) - 1) // _MOST_DOTS
    return holdout.values[::every], holdout.truth[::every]


@chart("Actual against predicted values")
def predicted_and_actual(axes: Axes, holdout: Holdout) -> None:
    predicted, actual = _reined_in(np.array(_thinned(holdout)), tail=0.005)
    _dots(axes, predicted, actual)
    ends = [min(predicted.min(), actual.min()), max(predicted.max(), actual.max())]
    _guide(axes, ends, ends)
    axes.set(xlabel="Predicted", ylabel="Actual")


@chart("Errors against predicted values")
def residuals(axes: Axes, holdout: Holdout) -> None:
    predicted, actual = _thinned(holdout)
    x = _reined_in(predicted, tail=0.005)
    _dots(axes, x, _reined_in(actual - predicted, tail=0.005))
    _guide(axes, [x.min(), x.max()], [0, 0])
    axes.set(xlabel="Predicted", ylabel="Actual − predicted")


@chart("Histogram of the errors")
def error_sizes(axes: Axes, holdout: Holdout) -> None:
    errors = _reined_in(holdout.truth - holdout.values)
    reach = np.abs(errors).max() or 1.0
    edges = np.linspace(-reach, reach, 2 * int(np.clip(len(errors) ** 0.5 / 2, 3, 20)) + 2)
    weights, _ = np.histogram(errors, edges, weights=holdout.weights)
    axes.stairs(weights / holdout.weights.sum(), edges, fill=True, color=BLUE)
    axes.yaxis.set_major_formatter(_as_percent)
    axes.set(xlabel="Actual − predicted", ylabel="Share of rows")


@chart("A column's effect against its value", inches=(3.4, 2.4))
def dependence(axes: Axes, driver: Driver) -> None:
    known = np.isfinite(driver.values)
    axes.axhline(0, color=FAINT, linewidth=0.9)
    if known.any():
        _dots(axes, _reined_in(driver.values[known]), driver.effects[known])
    if not known.all():
        effects, edge = driver.effects[~known], axes.get_yaxis_transform()
        axes.plot(np.full(len(effects), 0.015), effects, "x", c=AMBER, ms=4, transform=edge)
        axes.margins(x=0.08)
        axes.update_datalim([(0, effects.min()), (0, effects.max())], updatex=False)
        axes.autoscale_view()
    if driver.column.kind == "date" and known.any():
        ticks = np.linspace(axes.dataLim.x0, axes.dataLim.x1, 7)[1::2]
        is_long = ticks[-1] - ticks[0] > 3 * 86_400
        shown = [driver.column.show(tick) for tick in ticks]
        axes.set_xticks(ticks, [text[:10] if is_long else text[-8:] for text in shown])
    axes.set(ylabel=shorten(f"Effect {driver.towards}", 28))


@chart("Score against the number of training rows", inches=(4.6, 2.8))
def learning_curve(axes: Axes, diagnosis: Diagnosis, metric: str) -> None:
    axes.plot(diagnosis.rows, diagnosis.scores, "o-", markersize=4)
    axes.set(xlabel="Training rows", ylabel=metric, xlim=(0, None))
