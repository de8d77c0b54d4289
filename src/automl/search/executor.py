"""Runs units on the workers. A unit that crashes or overruns costs only itself."""

import time
from collections.abc import Hashable, Sequence
from concurrent import futures
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Literal, Self

from loky import BrokenProcessPool

from automl.core.errors import OptionError
from automl.core.options import Options
from automl.core.progress import log
from automl.search.clock import Clock
from automl.search.crew import Crew, LocalCrew, WorkerLost
from automl.search.problem import Problem
from automl.search.unit import Fitted, Unit
from automl.search.workers import worker_count

_POLL_SECONDS = 0.1
_GRACE_SECONDS = 0.3  # past a unit's `latest`, for scoring and for sending the result


@dataclass(frozen=True)
class Failure:
    status: Literal["failed", "timed_out"]
    reason: str


NO_TIME = Failure("timed_out", "no time was left")


@dataclass(frozen=True)
class _Running:
    ticket: Any
    unit: Unit
    future: futures.Future[Fitted]
    kill_at: float
    is_retry: bool


class Executor:
    """`n_local` processes on this machine, or a `cluster` for as long as it has workers."""

    def __init__(self, n_local: int, cluster: Crew | None = None) -> None:
        self._n_local = n_local
        self._crew: Crew = cluster or LocalCrew(n_local)
        self._running: dict[int, _Running] = {}  # by the worker's position
        self._orphans: list[_Running] = []  # their machine left, and they wait for another
        self._problem: Problem | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._crew.close(busy=set(self._running))

    @property
    def n_workers(self) -> int:
        """On a cluster this changes as workers come and go."""
        return max(1, len(self._crew.positions))

    @property
    def tickets(self) -> list[Any]:
        return [running.ticket for running in (*self._running.values(), *self._orphans)]

    def share(self, problem: Problem) -> None:
        """Make this the problem of all later units."""
        self._problem = problem
        self._crew.share(problem)

    def free_workers(self) -> list[int]:
        if self._crew.is_gone:
            self._go_on_locally()
        idle = (position for position in self._crew.positions if position not in self._running)
        free = [position for position in idle if self._crew.is_ready(position)]
        while free and self._orphans:
            orphan = self._orphans.pop(0)
            self._start(free.pop(), orphan.ticket, orphan.unit, is_retry=True)
        return free

    def start(self, position: int, ticket: Hashable, unit: Unit) -> None:
        self._start(position, ticket, unit, is_retry=False)

    def collect(self) -> list[tuple[Any, Fitted | Failure]]:
        """Wait briefly, then return the units that have ended, with their tickets."""
        awaited = [running.future for running in self._running.values()]
        futures.wait(awaited + self._crew.arrivals, _POLL_SECONDS, futures.FIRST_COMPLETED)
        ended, now = [], time.time()
        for position, running in list(self._running.items()):
            if running.future.done() or now > running.kill_at:
                del self._running[position]
                if (outcome := self._outcome(position, running)) is None:
                    self._orphans.append(running)
                else:
                    ended.append((running.ticket, outcome))
        too_late = Failure("timed_out", "its worker left, and no other was free in time")
        ended += [(each.ticket, too_late) for each in self._orphans if now > each.unit.latest]
        self._orphans = [each for each in self._orphans if now <= each.unit.latest]
        return ended

    def abandon(self) -> None:
        """Kill whatever is running."""
        for position, running in self._running.items():
            self._outcome(position, running)
        self._running, self._orphans = {}, []

    def run_all(self, units: Sequence[Unit], clock: Clock) -> list[Fitted | Failure]:
        outcomes: list[Fitted | Failure] = [NO_TIME] * len(units)
        waiting, was_interrupted = list(enumerate(units)), clock.interrupted
        while (waiting or self.tickets) and clock.interrupted == was_interrupted:
            waiting = [(number, unit) for number, unit in waiting if unit.latest > time.time()]
            for position in self.free_workers()[: len(waiting)]:
                self.start(position, *waiting.pop(0))
            for number, outcome in self.collect():
                outcomes[number] = outcome
        self.abandon()
        return outcomes

    def _start(self, position: int, ticket: Hashable, unit: Unit, is_retry: bool) -> None:
        kill_at = min(time.time() + 3 * unit.seconds + 5, unit.latest + _GRACE_SECONDS)
        future = self._crew.run(position, unit)
        self._running[position] = _Running(ticket, unit, future, kill_at, is_retry)

    def _outcome(self, position: int, running: _Running) -> Fitted | Failure | None:
        """None if the unit deserves another try. It gets one, in case it was the cause."""
        future = running.future
        if not future.done():
            self._crew.restart(position)
            return Failure("timed_out", "it overran its time and was stopped")
        error = WorkerLost() if future.cancelled() else future.exception()
        if error is None:
            return future.result()
        if isinstance(error, WorkerLost):
            return Failure("failed", "its worker left the cluster") if running.is_retry else None
        if isinstance(error, BrokenProcessPool):
            self._crew.restart(position)
            return Failure("failed", "its worker died, in a crash or for lack of memory")
        return Failure("failed", f"{type(error).__name__}: {' '.join(str(error).split())[:300]}")

    def _go_on_locally(self) -> None:
        log.warning("The cluster has no workers left, so the fit goes on with this machine's.")
        self._crew.close(busy=set(self._running))
        self._orphans += self._running.values()
        self._crew, self._running = LocalCrew(self._n_local), {}
        if self._problem is not None:
            self._crew.share(self._problem)


def executor_for(options: Options) -> Executor:
    if options.cluster is None:
        return Executor(worker_count(options.n_jobs))
    if find_spec("distributed") is None:
        raise OptionError("cluster needs Dask: pip install 'flowchart-automl[cluster]'.")
    from automl.search.cluster import ClusterCrew

    return Executor(worker_count(options.n_jobs), ClusterCrew(options.cluster, options.time_budget))
