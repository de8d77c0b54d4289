"""The search loop: keeps the workers busy with the folds of one trial after another."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from weakref import WeakValueDictionary

from automl.core.progress import Progress, log
from automl.runtime.predictor import FoldModel
from automl.runtime.view import View
from automl.search.clock import Clock
from automl.search.executor import Executor, Failure
from automl.search.journal import Journal
from automl.search.proposer import Proposer
from automl.search.results import Results
from automl.search.stopping import Stopping
from automl.search.trial import Folds, Outcome, Trial
from automl.search.tuner import Tuner
from automl.search.unit import Fitted, Unit

_BATCH = 4  # with the clock off, trials are asked for and told in batches, whatever the cores
_PRUNING_MARGIN = 0.02  # how much worse than its rival a trial may look on the first folds

Ended = tuple[Outcome, tuple[FoldModel, ...]]


@dataclass(kw_only=True)
class Search:
    folds: Folds
    results: Results
    proposer: Proposer
    tuner: Tuner
    stopping: Stopping
    journal: Journal
    executor: Executor
    clock: Clock
    reserve: Callable[[], float]  # seconds that must be left for what follows the search
    seed: int
    next_number: int = 0
    _open: list[Trial] = field(default_factory=list)
    _ended: list[Ended] = field(default_factory=list)
    _views: WeakValueDictionary[object, View] = field(default_factory=WeakValueDictionary)
    _reserved: float = 0.0

    def run(self, on_idle: Callable[[], None]) -> str:
        """Search until there is a reason to stop, and return it. `on_idle` runs between waits."""
        self._reserved = self.reserve()
        reason = None
        while self._open or not reason:
            if self.clock.interrupted or time.time() > self._last_call:
                reason = "it was interrupted" if self.clock.interrupted else "the time was up"
                self._abandon(reason)
                break
            reason = self._fill_workers(reason)
            on_idle()
            for (trial, fold), result in self.executor.collect():
                self._receive(trial, fold, result)
            self._report_ended()
        self.executor.abandon()  # the other folds of a trial that failed
        for trial in self.proposer.skipped:
            record = replace(trial, number=self._new_number()).record("skipped", self.clock.elapsed)
            self.results.add(Outcome(record))
        return reason or ""

    @property
    def _seconds_left(self) -> float:
        return self.clock.remaining - self._reserved

    @property
    def _last_call(self) -> float:
        """Trials that are under way may use the time that was theirs when they began."""
        ends = [trial.latest for trial in self._open]
        return 0.3 + max([time.time() + self._seconds_left, *ends])

    def _new_number(self) -> int:
        self.next_number += 1
        return self.next_number - 1

    def _fill_workers(self, reason: str | None) -> str | None:
        for worker in self.executor.free_workers():
            if not reason and not any(trial.waiting for trial in self._open):
                reason = self._propose()
            if trial := next((trial for trial in self._open if trial.waiting), None):
                # A worker that keeps to the same folds finds their features in its cache.
                fold = min(trial.waiting, key=lambda f: f % self.executor.n_workers != worker)
                trial.waiting.remove(fold)
                self.executor.start(worker, (trial, fold), self._unit(trial, fold))
        return reason

    def _propose(self) -> str | None:
        """Open more trials, or say why there will be none."""
        if self._open and not self.clock.is_on:
            return None
        n_folds, n_workers = len(self.folds.splits), self.executor.n_workers
        n_ahead = sum(len(trial.held) for trial in self._open) + len(self.executor.tickets) / 2
        seconds_per_fold = 0.9 * self._seconds_left / max(1, (n_folds + n_ahead) / n_workers)
        for _ in range(1 if self.clock.is_on else _BATCH):
            n_trials = len(self.results.outcomes) + len(self._open)
            if reason := self.stopping.reason(n_trials, self.proposer.has_portfolio):
                return reason
            if seconds_per_fold < 0.02:
                return "the time was up"
            if (trial := self.proposer.next_trial(self.next_number, seconds_per_fold)) is None:
                if self._open:
                    return None
                is_late = self.clock.elapsed > self.clock.budget / 2
                return "the time was up" if is_late else "nothing was left to try"
            n_first = self.folds.n_gate if trial.rival else n_folds
            trial.waiting, trial.held = [*range(n_first)], [*range(n_first, n_folds)]
            trial.latest = time.time() + self._seconds_left
            trial.started_at = self.clock.elapsed
            self._open.append(trial)
            self._new_number()
        return None

    def _unit(self, trial: Trial, fold: int) -> Unit:
        train, valid = self.folds.splits[fold]
        # Its later folds need their share of what is left, or the whole trial would be lost.
        n_waves = math.ceil((1 + len(trial.waiting) + len(trial.held)) / self.executor.n_workers)
        return Unit(
            trial.recipe,
            train,
            valid,
            seed=(self.seed + 1000 * trial.number + fold) % 2**31,
            fold_seed=(self.seed + fold) % 2**31,
            seconds=min(trial.unit_seconds, 0.9 * (trial.latest - time.time()) / n_waves),
            latest=trial.latest,
            inspect=fold == 0 and "interpretable" not in trial.recipe.family.abilities,
        )

    def _receive(self, trial: Trial, fold: int, result: Fitted | Failure) -> None:
        if trial not in self._open:
            return
        now = self.clock.elapsed
        if isinstance(result, Failure):
            self._end(trial, Outcome(trial.record(result.status, now, reason=result.reason)))
            return
        # Members that share a view then share one copy of it, and encode new rows once.
        view = self._views.setdefault((result.spec, result.n_rows, fold), result.view)
        trial.fits[fold] = replace(result, view=view)
        if len(trial.fits) == len(self.folds.splits):
            self._end(trial, *self.folds.conclude(trial, now))
        elif trial.rival and trial.held and len(trial.fits) == self.folds.n_gate:
            trial.gate_loss = self.folds.gate_loss(trial)
            excess = trial.gate_loss / max(trial.rival.gate_loss, 1e-12) - 1
            if excess > _PRUNING_MARGIN:
                score = self.stopping.projected_score(trial.rival, excess)
                self._end(trial, Outcome(trial.record("pruned", now, score=score)))
            else:
                trial.waiting, trial.held = trial.held, []

    def _end(self, trial: Trial, outcome: Outcome, models: tuple[FoldModel, ...] = ()) -> None:
        self._open.remove(trial)
        self.results.recipes[trial.number] = trial.recipe
        self._ended.append((outcome, models))

    def _abandon(self, reason: str) -> None:
        """These trials were not at fault, so neither the tuner nor the journal hears of them."""
        self.executor.abandon()
        for trial in self._open:
            self.results.add(Outcome(trial.record("timed_out", self.clock.elapsed, reason=reason)))
        self._open.clear()
        self._report_ended()

    def _report_ended(self) -> None:
        if self._open and not self.clock.is_on:
            return
        for outcome, models in sorted(self._ended, key=lambda ended: ended[0].record.number):
            record, held_before = outcome.record, set(self.results.models)
            self.results.add(outcome, models)
            self.journal.add(outcome, self.results, held_before - set(self.results.models))
            self.tuner.tell(outcome, self.results.metric.loss(record.score))
            self._announce(outcome)
        if self._ended:
            self._reserved = self.reserve()
        self._ended.clear()

    def _announce(self, outcome: Outcome) -> None:
        record, best, metric = outcome.record, self.results.best(), self.results.metric
        text = f"{metric.title} {record.score:.5g}" if record.status == "done" else record.status
        leader = (
            f"{best.record.name}, {metric.title} {best.record.score:.5g}" if best else "none yet"
        )
        is_news = outcome is best or record.status == "failed"
        progress = Progress(len(self.results.outcomes), leader, is_news)
        note = f" ({record.note})" if record.note else ""
        log.info(
            "%5.1f s  %s: %s%s",
            self.clock.elapsed,
            record.name,
            text,
            note,
            extra={"progress": progress},
        )
