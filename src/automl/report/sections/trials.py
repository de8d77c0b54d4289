"""The search: the leaderboard, and how the score improved trial by trial."""

import math
import statistics
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate

from automl.runtime.record import Origin, Record, TrialRecord

ORIGINS: dict[Origin, str] = {
    "safety_net": "safety net",
    "portfolio": "portfolio",
    "grid": "grid",
    "random": "random start-up",
    "tuned": "tuned",
}


@dataclass(frozen=True)
class Standing:
    trial: TrialRecord
    rank: int | None  # None if it was pruned
    spread: float  # the standard deviation over folds
    settings: str


@dataclass(frozen=True)
class Phase:
    origin: Origin
    title: str
    trials: list[TrialRecord]
    best: float


@dataclass(frozen=True)
class Search:
    statuses: dict[str, int]
    leaders: list[Standing]  # the best few, and every member of the predictor
    others: list[Standing]
    unfinished: list[TrialRecord]
    notes: dict[str, list[str]]  # finished trials by their note
    phases: list[Phase]
    best_so_far: dict[int, float]  # by trial number


def finished(record: Record) -> list[TrialRecord]:
    """The trials that ran on every fold, best first."""
    return _best_first(record, "done")


def ranked(record: Record) -> list[TrialRecord]:
    """The trials that have a score: the finished ones, then the pruned."""
    return [*finished(record), *_best_first(record, "pruned")]


def _best_first(record: Record, status: str) -> list[TrialRecord]:
    trials = [t for t in record.trials if t.status == status]
    sign = -1 if record.estimate.higher_is_better else 1
    return sorted(trials, key=lambda t: math.inf if math.isnan(t.score) else sign * t.score)


def summarise_search(record: Record, n_leaders: int = 8) -> Search:
    done = finished(record)
    leaders: list[Standing] = []
    others: list[Standing] = []
    for place, trial in enumerate(ranked(record), start=1):
        rank = place if trial.status == "done" else None
        standing = Standing(trial, rank, _spread(trial), _settings(trial))
        leads = (rank and rank <= n_leaders) or trial.weight or trial.name == record.winner
        (leaders if leads else others).append(standing)
    notes: dict[str, list[str]] = {}
    for trial in done:
        if trial.note:
            notes.setdefault(trial.note, []).append(trial.name)
    phases = [
        Phase(origin, title, trials, next((t.score for t in done if t.origin == origin), math.nan))
        for origin, title in ORIGINS.items()
        if (trials := [trial for trial in record.trials if trial.origin == origin])
    ]
    scores = dict(sorted((t.number, t.score) for t in done if math.isfinite(t.score)))
    bests = accumulate(scores.values(), max if record.estimate.higher_is_better else min)
    return Search(
        statuses=dict(Counter(trial.status for trial in record.trials).most_common()),
        leaders=leaders,
        others=others,
        unfinished=[trial for trial in record.trials if trial.status not in ("done", "pruned")],
        notes=notes,
        phases=phases,
        best_so_far=dict(zip(scores, bests, strict=True)),
    )


def _spread(trial: TrialRecord) -> float:
    scores = [score for score in trial.fold_scores if math.isfinite(score)]
    return statistics.stdev(scores) if len(scores) > 1 else math.nan


def _settings(trial: TrialRecord) -> str:
    params = trial.params | ({"rounds": trial.rounds} if trial.rounds else {})
    return ", ".join(
        f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in params.items()
    )
