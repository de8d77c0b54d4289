"""The scorecard as a CSV file, from which a spreadsheet can reproduce the predictions."""

import csv
import os
from collections.abc import Iterator

from automl.core.spreadsheet import as_text
from automl.core.writing import replacing
from automl.report.readable.scorecard import Scorecard, scorecard_of
from automl.report.readable.wording import exact
from automl.runtime.additive import NumberBins
from automl.runtime.model import Model

_FIELDS = ("column", "part", "rule", "above", "up_to", "value", "points")


def _lines(card: Scorecard, model: Model) -> Iterator[dict[str, object]]:
    for curve, points in zip(card.curves, card.points, strict=True):
        term = card.terms[curve.feature]
        column = model.predictor.schema.columns[term.column]
        part = term.label.removeprefix(column.name).strip(" ()")
        line: dict[str, object] = {"column": as_text(column.name), "part": part}
        if isinstance(curve.bins, NumberBins):
            bounds = ["", *(exact(edge, term) for edge in curve.bins.edges), ""]
            for above, up_to, earned in zip(bounds[:-1], bounds[1:], points[:-1], strict=True):
                yield line | {"rule": "range", "above": above, "up_to": up_to, "points": earned}
        else:
            levels = zip(points[curve.bins.bins], map(column.show, curve.bins.codes), strict=True)
            for earned, level in sorted(levels):
                yield line | {"rule": "equals", "value": as_text(level), "points": earned}
            yield line | {"rule": "other", "points": points[-2]}
        yield line | {"rule": "missing", "points": points[-1]}
    target = model.predictor.target
    negative, positive = (as_text(str(label)) for label in target.labels)
    line = {"column": as_text(target.name), "value": positive}
    yield line | {"rule": "even_odds", "points": card.even_odds}
    yield line | {"rule": "doubling", "points": card.doubling}
    yield line | {"rule": "predict_above", "points": card.cutoff}
    yield line | {"rule": "predict_otherwise", "value": negative}


def write_scorecard(model: Model, path: str | os.PathLike[str]) -> None:
    lines = _lines(scorecard_of(model), model)
    # The byte-order mark tells spreadsheets that the names are UTF-8.
    with replacing(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, _FIELDS)
        writer.writeheader()
        writer.writerows(lines)
