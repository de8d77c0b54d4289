"""Everything that the report says, as plain values. The templates only arrange them."""

from dataclasses import dataclass
from typing import Any, TypeVar

from automl.data.target import Target
from automl.report.sections.columns import Columns, summarise_columns
from automl.report.sections.evaluation import Check, check
from automl.report.sections.flowchart import Flowchart, summarise_flowchart
from automl.report.sections.influence import Influence, influence_of
from automl.report.sections.performance import Performance, validated_performance
from automl.report.sections.segments import Segments, weakest_segments
from automl.report.sections.trials import Search, summarise_search
from automl.report.sections.verdict import Verdict, judge
from automl.runtime.details import Diagnosis, ForestReport, InterpretabilityCost
from automl.runtime.model import Model
from automl.runtime.record import Record
from automl.runtime.running_loss import RunningLoss
from automl.runtime.stream_state import StreamState

T = TypeVar("T")
_SHAP_SECONDS = 1.0


@dataclass(frozen=True)
class Summary:
    record: Record
    target: Target
    verdict: Verdict
    columns: Columns
    flowchart: Flowchart | None
    search: Search
    running_loss: RunningLoss | None
    performance: Performance
    segments: Segments | None
    test: Check | None
    influence: Influence | None
    forests: list[tuple[str, ForestReport]]
    costs: list[tuple[str, InterpretabilityCost]]
    diagnoses: list[tuple[str, Diagnosis]]
    arguments: dict[str, Any]  # of the call that repeats the run


def summarise(model: Model) -> Summary:
    record, target = model.record, model.predictor.target
    performance, segments = validated_performance(model), weakest_segments(model)
    return Summary(
        record=record,
        target=target,
        verdict=judge(model, performance, segments),
        columns=summarise_columns(model),
        flowchart=summarise_flowchart(record, target.task) if record.selection.path else None,
        search=summarise_search(record),
        running_loss=next((loss for _, loss in _details(record, RunningLoss)), None),
        performance=performance,
        segments=segments,
        test=check(model, record.test) if record.test else None,
        influence=influence_of(model, _SHAP_SECONDS),
        forests=_details(record, ForestReport),
        costs=_details(record, InterpretabilityCost),
        diagnoses=_details(record, Diagnosis),
        arguments=_arguments(record, target),
    )


def _arguments(record: Record, target: Target) -> dict[str, Any]:
    arguments = {"target": target.name, "task": target.task} | record.roles | record.options
    for _, state in _details(record, StreamState):
        arguments |= state.request.arguments
    if record.test:
        arguments["test"] = record.test.source or "your_test_rows.csv"
    return arguments


def _details(record: Record, kind: type[T]) -> list[tuple[str, T]]:
    return [(d.trial, d.content) for d in record.details if isinstance(d.content, kind)]
