"""How the model did on one set of rows: those validated in the fit, or new ones."""

from collections.abc import Iterable
from dataclasses import dataclass

from automl.report.sections.acting import Ranking, TradeOff, rank, trade_off
from automl.report.sections.diagnostics import Diagnostics, summarise_diagnostics
from automl.report.sections.groups import GroupTable, group_table
from automl.runtime.decisions import Coverage, Protected
from automl.runtime.holdout import Holdout
from automl.runtime.model import Model


@dataclass(frozen=True)
class Performance:
    rows: Holdout | None  # None without labels
    diagnostics: Diagnostics | None
    ranking: Ranking | None
    trade_off: TradeOff | None
    coverage: list[Coverage]
    groups: list[GroupTable]


def summarise_performance(
    model: Model, rows: Holdout | None, coverage: Iterable[Coverage], protected: Iterable[Protected]
) -> Performance:
    rows = rows if rows and len(rows.truth) else None
    return Performance(
        rows=rows,
        diagnostics=summarise_diagnostics(model, rows) if rows else None,
        ranking=rank(model, rows) if rows else None,
        trade_off=trade_off(model, rows) if rows else None,
        coverage=list(coverage),
        groups=[group_table(model, column) for column in protected],
    )


def validated_performance(model: Model) -> Performance:
    record = model.record
    return summarise_performance(model, record.holdout, record.coverage, record.protected)
