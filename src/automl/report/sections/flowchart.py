"""The flowchart with the path taken, and how its picks fared against the challengers."""

import math
import statistics
from dataclasses import dataclass

from automl.core.tasks import Task
from automl.report.sections.trials import finished
from automl.report.wording import metric_title, number
from automl.runtime.record import Answer, Choice, Record, TrialRecord
from automl.selection.flowchart import CHART, Pick, Question


@dataclass(frozen=True)
class PickBox:
    families: tuple[str, ...]
    taken: bool
    then: str | None  # the question that follows


@dataclass(frozen=True)
class QuestionBox:
    text: str
    answer: Answer | None  # None off the path
    yes: "Box"
    no: "Box"


Box = PickBox | QuestionBox | None


@dataclass(frozen=True)
class Contender:
    choice: Choice
    n_trials: int
    best: TrialRecord | None
    share: float  # of the predictor


@dataclass(frozen=True)
class Flowchart:
    charts: list[Box]  # the chart, then each question that several picks lead on to
    contenders: list[Contender]  # best first
    passed_over: dict[str, list[str]]  # families by reason
    outcome: str


def summarise_flowchart(record: Record, task: Task) -> Flowchart:
    passed_over: dict[str, list[str]] = {}
    for choice in record.selection.choices:
        if choice.role == "passed_over":
            passed_over.setdefault(choice.reason, []).append(choice.family)
    contenders = _contenders(record)
    return Flowchart(_boxes(record, task), contenders, passed_over, _outcome(record, contenders))


def _boxes(record: Record, task: Task) -> list[Box]:
    answers = {answer.question: answer for answer in record.selection.path}
    roots = [CHART]

    def box(node: Question | Pick | None, reached: bool) -> Box:
        if isinstance(node, Pick):
            if node.then and node.then not in roots:
                roots.append(node.then)
            return PickBox(node.families(task), reached, node.then.text if node.then else None)
        if node is None:
            return None
        answer = answers.get(node.key)
        yes = box(node.yes, answer is not None and answer.yes)
        no = box(node.no, answer is not None and not answer.yes)
        return QuestionBox(node.text, answer, yes, no)

    return [box(root, reached=True) for root in roots]  # `roots` grows on the way


def _contenders(record: Record) -> list[Contender]:
    ranking = finished(record)
    contenders = []
    for choice in record.selection.choices:
        if choice.role != "passed_over":
            trials = [trial for trial in record.trials if trial.family == choice.family]
            best = next((trial for trial in ranking if trial.family == choice.family), None)
            share = sum(trial.weight for trial in trials)
            contenders.append(Contender(choice, len(trials), best, share))
    places = {trial.number: place for place, trial in enumerate(ranking)}
    return sorted(contenders, key=lambda c: places[c.best.number] if c.best else len(places))


def _outcome(record: Record, contenders: list[Contender]) -> str:
    leaders: dict[str, TrialRecord] = {}
    for contender in contenders:
        if contender.best:
            leaders.setdefault(contender.choice.role, contender.best)
    if any(contender.choice.role == "requested" for contender in contenders):
        return "The families were asked for by name, so the flowchart did not choose them."
    if "survey" not in leaders:
        return "None of the flowchart's picks finished a trial."
    if "challenger" not in leaders:
        return "No challenger finished a trial, so the flowchart's picks went unopposed."
    pick, challenger = leaders["survey"], leaders["challenger"]
    if _is_close(pick, challenger):
        result = "Too close to call"
    else:
        result = "The flowchart won" if next(iter(leaders)) == "survey" else "A challenger won"
    return (
        f"{result}: the flowchart's best pick, {pick.family}, scored "
        f"{metric_title(record.estimate.metric)} {number(pick.score, 4)}, and the best "
        f"challenger, {challenger.family}, {number(challenger.score, 4)}."
    )


def _is_close(one: TrialRecord, other: TrialRecord) -> bool:
    """Within one standard error of their differences, fold by fold."""
    pairs = zip(one.fold_scores, other.fold_scores, strict=False)
    gaps = [a - b for a, b in pairs if math.isfinite(a - b)]
    noise = statistics.stdev(gaps) / len(gaps) ** 0.5 if len(gaps) > 1 else 0.0
    return bool(abs(one.score - other.score) <= noise)
