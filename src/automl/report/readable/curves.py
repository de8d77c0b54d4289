"""The additive model as a drawing and a table for each curve."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from automl.core.arrays import Array
from automl.data.dates import show_date
from automl.report.drawing.charts import Chart, Marks, Scale, staircase
from automl.report.readable.scorecard import has_scorecard, scorecard_of, separation
from automl.report.readable.wording import outcome_name, span
from automl.report.wording import shorten
from automl.runtime.additive import Curve, NumberBins
from automl.runtime.model import Model
from automl.runtime.readable import ReadableCurves, Term

_MOST_DRAWINGS = 6
_ODDS = ("even_odds", "doubling", "cutoff")  # what turns a scorecard's total into an answer


@dataclass(frozen=True)
class Line:
    names: list[str]  # a range, or the levels that share the bin
    share: float
    effects: list[float]  # one per output


@dataclass(frozen=True)
class CurveTable:
    label: str
    lines: list[Line]


def _steps(term: Term, edges: Array, effects: Array, unit: str) -> Chart:
    margin = (edges[-1] - edges[0]) / 8
    ends = np.array([edges[0] - margin, *edges, edges[-1] + margin])
    return Chart(
        "The model's curve for one column",
        Scale.of_dates(ends, show_date) if term.kind == "date" else Scale.around("", ends),
        Scale.around(shorten(unit), effects),
        [Marks("line", *staircase(ends, effects))],
    )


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


def curves_section(content: ReadableCurves, model: Model) -> dict[str, Any]:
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
    return {
        "target": predictor.target,
        "link": link,
        "unit": unit,
        "baselines": link.centre + link.scale * (predictor.bias + weight * additive.bias),
        "drawings": [(each[0].label, _steps(*each, unit)) for each in drawable[:_MOST_DRAWINGS]],
        "tables": [_table(c, effects, content.terms[c.feature], model) for c, effects in shown],
        "largest": max((np.abs(effects).max() for _, effects in shown), default=0) or 1,
        "n_used": len({content.terms[curve.feature].column for curve, _ in shown}),
        "n_columns": len(predictor.schema.columns),
        "card": card,
        "odds": card and {name: getattr(card, name) for name in _ODDS},
        "separation": card and separation(card, model.record.holdout),
    }
