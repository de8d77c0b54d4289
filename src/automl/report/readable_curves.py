"""The additive model as a drawing and a table for each curve."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from automl.core.arrays import Array
from automl.data.dates import show_date
from automl.report.figures import chart
from automl.report.readable_wording import outcome_name, span
from automl.report.rendering import render
from automl.report.scorecard import has_scorecard, scorecard_of, separation
from automl.report.wording import shorten
from automl.runtime.additive import Curve, NumberBins
from automl.runtime.model import Model
from automl.runtime.readable import ReadableCurves, Term

_MOST_DRAWINGS = 6


@dataclass(frozen=True)
class Line:
    names: list[str]  # a range, or the levels that share the bin
    share: float
    effects: list[float]  # one per output


@dataclass(frozen=True)
class CurveTable:
    label: str
    lines: list[Line]


@chart("The model's curve for one column", inches=(3.4, 2.0))
def _steps(axes: Axes, term: Term, edges: Array, effects: Array, unit: str) -> None:
    margin = (edges[-1] - edges[0]) / 8
    axes.stairs(effects, [edges[0] - margin, *edges, edges[-1] + margin], baseline=None, lw=1.8)
    axes.set_ylabel(shorten(unit, 24))
    if term.kind == "date":
        axes.set_xticks(edges[[0, -1]], [show_date(edge) for edge in edges[[0, -1]]])


def _table(curve: Curve, effects: Array, term: Term, model: Model) -> CurveTable:
    bins, order = curve.bins, np.arange(curve.bins.count)
    if isinstance(bins, NumberBins):
        bounds = [-np.inf, *bins.edges, np.inf]
        names = [[span(bounds[i], bounds[i + 1], term)] for i in range(bins.count - 1)]
    else:
        show = model.predictor.schema.columns[term.column].show
        names = [[*map(show, bins.codes[bins.bins == i])] for i in range(bins.count - 2)]
        names.append(["(any other)"])
        order[:-2] = np.argsort(effects[:-2, 0], kind="stable")
    names.append(["(missing)"])
    lines = [Line(names[i], curve.shares[i], effects[i].tolist()) for i in order]
    return CurveTable(term.label, lines)


def curves_section(content: ReadableCurves, model: Model) -> Markup:
    predictor, additive = model.predictor, content.additive
    link, weight = predictor.link, predictor.members[0].weight
    card = scorecard_of(model) if has_scorecard(model) else None
    if card is None:
        shown = [(curve, curve.values * weight * link.scale) for curve in additive.curves]
    else:
        shown = [(c, points[:, None]) for c, points in zip(card.curves, card.points, strict=True)]
    unit = outcome_name(model) if card is None else "points"
    drawable = [
        (content.terms[curve.feature], curve.bins.edges, effects[:-1, 0])
        for curve, effects in shown
        if isinstance(curve.bins, NumberBins) and curve.bins.count > 4 and effects.shape[1] == 1
    ]
    return render(
        "readable_curves.html",
        target=predictor.target,
        link=link,
        unit=unit,
        baselines=link.centre + link.scale * (predictor.bias + weight * additive.bias),
        drawings=[(each[0].label, _steps(*each, unit)) for each in drawable[:_MOST_DRAWINGS]],
        tables=[_table(c, effects, content.terms[c.feature], model) for c, effects in shown],
        largest=max((np.abs(effects).max() for _, effects in shown), default=0) or 1,
        n_used=len({content.terms[curve.feature].column for curve, _ in shown}),
        n_columns=len(predictor.schema.columns),
        card=card,
        separation=card and separation(card, model.record.holdout),
    )
