"""Runs units on the workers. A unit that crashes or overruns costs only itself."""

import contextlib
import os
import tempfile
import time
from collections.abc import Hashable, Sequence
from concurrent import futures
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import joblib
from loky import BrokenProcessPool

from automl.core.errors import AutoMLError
from automl.core.options import Options
from automl.search.clock import Clock
from automl.search.problem import Problem
from automl.search.unit import Fitted, Unit
from automl.search.workers import Worker, hire, problem_files, release, worker_count

_POLL_SECONDS = 0.1
_GRACE_SECONDS = 0.3  # past a unit's `latest`, for scoring and for sending the result


@dataclass(frozen=True)
class Failure:
    status: Literal["failed", "timed_out"]
    reason: str


@dataclass(frozen=True)
class _Running:
    ticket: Any
    future: futures.Future[Fitted]
    kill_at: float


class Executor:
    def __init__(self, n_workers: int) -> None:
        self._workers = hire(n_workers)
        self._running: dict[int, _Running] = {}  # by the worker's position
        self._files: list[str] = []
        self._n_failed_boots = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for position, worker in enumerate(self._workers):
            worker.kill() if position in self._running else worker.call("forget")
        release([w for position, w in enumerate(self._workers) if position not in self._running])
        for name in self._files:
            with contextlib.suppress(OSError):  # Windows refuses while a worker still maps it
                Path(name).unlink()

    @property
    def n_workers(self) -> int:
        return len(self._workers)

    @property
    def tickets(self) -> list[Any]:
        return [running.ticket for running in self._running.values()]

    def share(self, problem: Problem) -> None:
        """Make this the problem of all later units."""
        folder, prefix = problem_files(os.getpid())
        handle, name = tempfile.mkstemp(prefix=prefix, dir=folder)
        self._files.append(name)
        with os.fdopen(handle, "wb") as file:
            joblib.dump(problem, file)

    def free_workers(self) -> list[int]:
        for position, worker in enumerate(self._workers):
            if worker.booted.done() and (error := worker.booted.exception()):
                self._n_failed_boots += 1
                if self._n_failed_boots > 2 * self.n_workers:
                    raise AutoMLError(f"The worker processes cannot start: {error}") from error
                self._replace(position)
        ready = (position for position, w in enumerate(self._workers) if w.booted.done())
        return [position for position in ready if position not in self._running]

    def start(self, position: int, ticket: Hashable, unit: Unit) -> None:
        kill_at = min(time.time() + 3 * unit.seconds + 5, unit.latest + _GRACE_SECONDS)
        future = self._workers[position].call("run", self._files[-1], unit)
        self._running[position] = _Running(ticket, future, kill_at)

    def collect(self) -> list[tuple[Any, Fitted | Failure]]:
        """Wait briefly, then return the units that have ended, with their tickets."""
        awaited = [running.future for running in self._running.values()]
        awaited += [worker.booted for worker in self._workers if not worker.booted.done()]
        futures.wait(awaited, _POLL_SECONDS, futures.FIRST_COMPLETED)
        ended = []
        for position, running in list(self._running.items()):
            if running.future.done() or time.time() > running.kill_at:
                ended.append((running.ticket, self._outcome(position)))
        return ended

    def abandon(self) -> None:
        """Kill whatever is running."""
        for position in list(self._running):
            self._outcome(position)

    def run_all(self, units: Sequence[Unit], clock: Clock) -> list[Fitted | Failure]:
        outcomes: list[Fitted | Failure] = [Failure("timed_out", "no time was left")] * len(units)
        waiting, was_interrupted = list(enumerate(units)), clock.interrupted
        while (waiting or self._running) and clock.interrupted == was_interrupted:
            waiting = [(number, unit) for number, unit in waiting if unit.latest > time.time()]
            for position in self.free_workers()[: len(waiting)]:
                self.start(position, *waiting.pop(0))
            for number, outcome in self.collect():
                outcomes[number] = outcome
        self.abandon()
        return outcomes

    def _outcome(self, position: int) -> Fitted | Failure:
        future = self._running.pop(position).future
        if not future.done():
            self._replace(position)
            return Failure("timed_out", "it overran its time and was stopped")
        error = future.exception()
        if error is None:
            return future.result()
        if isinstance(error, BrokenProcessPool):
            self._replace(position)
            return Failure("failed", "its worker died, in a crash or for lack of memory")
        return Failure("failed", f"{type(error).__name__}: {' '.join(str(error).split())[:300]}")

    def _replace(self, position: int) -> None:
        self._workers[position].kill()
        self._workers[position] = Worker()


def executor_for(options: Options) -> Executor:
    return Executor(worker_count(options.n_jobs))
