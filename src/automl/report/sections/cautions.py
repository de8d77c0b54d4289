"""What to be careful about, in plain sentences, the gravest first."""

import math
from collections.abc import Iterator

from automl.report.sections.performance import Performance
from automl.report.sections.segments import Segments
from automl.report.wording import counted, first_few, metric_title, number, percent, quoted
from automl.runtime.details import NewIdScore
from automl.runtime.model import Model

_FEW_ROWS = 100
_FEW_RARE_ROWS = 50
_LOW_RECALL = 0.2
_ROWS_TO_JUDGE = 10  # of a class
_SHORTFALL = 0.03  # in coverage
_STRONG_PROXY = 0.5


def cautions(model: Model, performance: Performance, segments: Segments | None) -> list[str]:
    record = model.record
    found = [finding.text for finding in record.findings if finding.caution]
    found += _expectations(model)
    if record.estimate.signal:
        found += _missed_classes(model, performance)
        found += _weakest_segment(model, segments)
    found += coverage_cautions(model, performance)
    found += group_cautions(performance)
    if record.n_rows < _FEW_ROWS:
        found.append(f"With only {counted(record.n_rows, 'row')}, every figure is rough.")
    elif (ranking := performance.ranking) and ranking.is_rare and ranking.n_rows < _FEW_RARE_ROWS:
        rows = counted(ranking.n_rows, f"{quoted(ranking.label)} row")
        found.append(f"It was checked on only {rows}, so the figures are rough.")
    return found


def _expectations(model: Model) -> Iterator[str]:
    record, metric = model.record, metric_title(model.record.estimate.metric)
    if record.test and record.test.score and record.test.score.standing == "worse":
        yield (
            "The test rows scored clearly worse than the estimate. If they are like the rows to "
            "come, trust their score."
        )
    if record.test:
        yield from (f"In the test: {each.text}" for each in record.test.findings if each.caution)
    for detail in record.details:
        if isinstance(ids := detail.content, NewIdScore):
            yield (
                f"Expect {metric} {number(ids.known)} on rows whose {quoted(ids.column)} "
                f"was seen in training, and {number(ids.new)} on rows with a new one."
            )


def _missed_classes(model: Model, performance: Performance) -> Iterator[str]:
    target = model.predictor.target
    classes = performance.diagnostics.classes if performance.diagnostics else []
    missed = [row for row in classes if row.rows >= _ROWS_TO_JUDGE and row.recall < _LOW_RECALL]
    if missed and target.task == "binary":
        yield (
            f"Its yes-or-no answers find {percent(missed[-1].recall)} of the "
            f"{quoted(missed[-1].label)} rows. Rank rows by probability instead, or fit with "
            "the costs of a false alarm and a miss, which set the threshold."
        )
    elif missed:
        names = first_few([quoted(row.label) for row in missed], most=3)
        yield f"It finds fewer than {percent(_LOW_RECALL)} of the rows of {names}."


def _weakest_segment(model: Model, segments: Segments | None) -> Iterator[str]:
    if segments is None or not segments.weakest:
        return
    worst = segments.weakest[0]
    if model.predictor.target.labels:
        errors = f"wrong on {percent(worst.error)} of those rows, against {percent(segments.error)}"
    else:
        errors = f"off by {number(worst.error)} on average, against {number(segments.error)}"
    yield f"It does worse where {quoted(worst.column)} {worst.condition}: {errors} overall."


def coverage_cautions(model: Model, performance: Performance) -> Iterator[str]:
    """Only of a shortfall that the luck of the rows does not explain."""
    for each in performance.coverage:
        luck = 2 * math.sqrt(each.claimed * (1 - each.claimed) / max(each.n_rows, 1))
        if each.claimed - each.measured > max(_SHORTFALL, luck):
            kind = "sets of classes" if model.predictor.target.labels else "intervals"
            yield (
                f"Its {percent(each.claimed)} {kind} held the truth for only "
                f"{percent(each.measured)} of rows."
            )
            return


def group_cautions(performance: Performance) -> Iterator[str]:
    for table in performance.groups:
        if table.is_uneven:
            yield table.gap
        if table.proxies and table.proxies[0].strength >= _STRONG_PROXY:
            yield (
                f"{quoted(table.column)} is kept out of the model, but "
                f"{quoted(table.proxies[0].column)}, which it uses, largely gives it away."
            )
