"""Everything that the report says, as plain values. The templates only arrange them."""

from dataclasses import dataclass
from typing import Any, TypeVar

from automl.data.target import Target
from automl.explain.shapley import explain_sample
from automl.report.columns import Columns, summarise_columns
from automl.report.diagnostics import Diagnostics, summarise_diagnostics
from automl.report.flowchart import Flowchart, summarise_flowchart
from automl.report.influence import Influence, summarise_influence
from automl.report.swarm import Axis
from automl.report.trials import Search, summarise_search
from automl.report.verdict import Verdict, judge
from automl.report.wording import metric_title
from automl.runtime.details import Diagnosis, ForestReport, InterpretabilityCost
from automl.runtime.model import Model
from automl.runtime.record import Record

T = TypeVar("T")
_SHAP_SECONDS = 3.0


@dataclass(frozen=True)
class Summary:
    record: Record
    target: Target
    metric: str
    verdict: Verdict
    score_axis: Axis
    columns: Columns
    flowchart: Flowchart
    search: Search
    diagnostics: Diagnostics | None
    influence: Influence | None
    forests: list[tuple[str, ForestReport]]
    costs: list[tuple[str, InterpretabilityCost]]
    diagnoses: list[tuple[str, Diagnosis]]
    arguments: dict[str, str]  # of the call that repeats the run, as Python


def summarise(model: Model) -> Summary:
    record, predictor = model.record, model.predictor
    estimate, target = record.estimate, predictor.target
    influence = None
    if predictor.members:
        influence = summarise_influence(model, explain_sample(model, _SHAP_SECONDS))
    arguments: dict[str, Any] = {"target": target.name, "task": target.task}
    arguments |= record.roles | record.options
    return Summary(
        record=record,
        target=target,
        metric=metric_title(estimate.metric),
        verdict=judge(model),
        score_axis=Axis.over([estimate.value, estimate.low, estimate.high, estimate.baseline]),
        columns=summarise_columns(model),
        flowchart=summarise_flowchart(record, target.task),
        search=summarise_search(record),
        diagnostics=summarise_diagnostics(model),
        influence=influence,
        forests=_details(record, ForestReport),
        costs=_details(record, InterpretabilityCost),
        diagnoses=_details(record, Diagnosis),
        arguments={name: repr(value) for name, value in arguments.items()},
    )


def _details(record: Record, kind: type[T]) -> list[tuple[str, T]]:
    return [(d.trial, d.content) for d in record.details if isinstance(d.content, kind)]
