"""The story of a fit, as plain data: all that the leaderboard and the report tell."""

from dataclasses import field
from typing import Any, Literal

import pandas as pd

from automl.core.findings import Finding
from automl.core.plain import plain
from automl.runtime.decisions import Coverage, Protected, Threshold
from automl.runtime.evaluation import Evaluation
from automl.runtime.holdout import Holdout

Origin = Literal["portfolio", "grid", "random", "tuned", "safety_net"]
Status = Literal["done", "pruned", "failed", "timed_out", "skipped"]


@plain("answer")
class Answer:
    question: str  # the key of a question in the flowchart
    text: str
    yes: bool
    reason: str


@plain("choice")
class Choice:
    family: str
    role: Literal["survey", "challenger", "requested", "passed_over"]
    reason: str


@plain("selection")
class Selection:
    path: tuple[Answer, ...]
    choices: tuple[Choice, ...]  # one for every family that serves the task

    @property
    def candidates(self) -> list[str]:
        return [choice.family for choice in self.choices if choice.role != "passed_over"]

    def __str__(self) -> str:
        path = [f"{a.text} {'Yes' if a.yes else 'No'}: {a.reason}" for a in self.path]
        return "\n".join([*path, f"Candidates: {', '.join(self.candidates)}"])


@plain("trial")
class TrialRecord:
    number: int
    family: str
    params: dict[str, Any]
    origin: Origin  # "random" is one of Optuna's start-up trials; "tuned" is TPE's choice
    status: Status
    score: float  # over all validated rows; a projection if pruned; else NaN
    fold_scores: tuple[float, ...]
    seconds: float  # of training, summed over folds
    finished_at: float  # seconds into the search
    rounds: int = 0  # where training was stopped, for families that have rounds
    weight: float = 0.0
    note: str = ""
    started_at: float = 0.0

    @property
    def name(self) -> str:
        return f"{self.family}_{self.number}"

    @property
    def seconds_per_fold(self) -> float:
        return self.seconds / len(self.fold_scores)


@plain("range")
class Range:
    low: float
    high: float
    is_log: bool


@plain("search_space")
class SearchSpace:
    ranges: dict[str, Range]  # of the settings that are numbers
    unset: dict[str, Any]  # what a setting is in a trial that does not name it


@plain("estimate")
class Estimate:
    """The expected score on new rows, corrected for selection, with a 90% interval."""

    metric: str
    value: float
    low: float
    high: float
    baseline: float  # of always predicting the training rows' average
    signal: bool  # better than the baseline beyond chance
    higher_is_better: bool


@plain("record")
class Record:
    options: dict[str, Any]  # those that differ from the defaults
    roles: dict[str, str]  # the columns given as sample_weight, groups and times
    n_rows: int
    findings: tuple[Finding, ...]
    selection: Selection
    validation: str  # how the rows were split, in words
    trials: tuple[TrialRecord, ...]
    winner: str  # the name of the best single trial
    estimate: Estimate
    scores: dict[str, float]  # every metric, out of fold
    holdout: Holdout  # (a sample of) the validated rows, out of fold
    seconds: float
    stopped_because: str
    details: tuple[Any, ...] = ()  # what families and diagnostics add to the report
    examples: Holdout | None = None  # fewer rows, out of fold too, with their cells
    coverage: tuple[Coverage, ...] = ()  # of intervals or sets, at claims of 80%, 90% and 95%
    threshold: Threshold | None = None
    protected: tuple[Protected, ...] = ()
    test: Evaluation | None = None  # of a holdout that the fit never saw
    spaces: dict[str, SearchSpace] = field(default_factory=dict)  # by family
    began_at: float = 0.0  # by time.time()

    def leaderboard(self) -> pd.DataFrame:
        """Finished trials first, best first."""
        board = pd.DataFrame(
            {
                "model": trial.name,
                "family": trial.family,
                "score": trial.score,
                "fold_mean": pd.Series(trial.fold_scores, dtype=float).mean(),
                "fold_spread": pd.Series(trial.fold_scores, dtype=float).std(),
                "seconds": trial.seconds,
                "weight": trial.weight,
                "status": trial.status,
                "origin": trial.origin,
                "rounds": trial.rounds,
                "params": trial.params,
                "note": trial.note,
            }
            for trial in self.trials
        )
        board = board.sort_values(
            "score", ascending=not self.estimate.higher_is_better, kind="stable"
        )
        board = board.sort_values("status", key=lambda status: status != "done", kind="stable")
        return board.reset_index(drop=True)
