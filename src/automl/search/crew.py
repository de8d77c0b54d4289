"""Who runs the units: what the executor needs of any workers, and this machine's own."""

import atexit
import contextlib
import os
import tempfile
from collections.abc import Collection, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Protocol

import joblib
import numpy as np
import pyarrow as pa

from automl.core.errors import AutoMLError
from automl.search.problem import Problem
from automl.search.unit import Fitted, Unit
from automl.search.workers import Worker, hire, problem_files, release

_LARGE_TABLE_BYTES = 2**26
_undeleted: set[str] = set()


class WorkerLost(Exception):
    """A unit's machine left, through no fault of the unit."""


class Crew(Protocol):
    """Workers of one thread each, known by their positions."""

    @property
    def positions(self) -> Sequence[int]: ...

    @property
    def arrivals(self) -> list[Future[Any]]:
        """What to wait on for another worker to become ready."""

    @property
    def is_gone(self) -> bool:
        """Whether it is no use to wait for these workers any longer."""

    def share(self, problem: Problem) -> None: ...

    def is_ready(self, position: int) -> bool: ...

    def run(self, position: int, unit: Unit) -> Future[Fitted]: ...

    def restart(self, position: int) -> None:
        """Kill whatever the worker is doing, and start another in its place."""

    def close(self, busy: Collection[int]) -> None: ...


class LocalCrew:
    """Processes on this machine, which map the problem from one file."""

    is_gone = False

    def __init__(self, n_workers: int) -> None:
        self._workers = hire(n_workers)
        self._files: list[str] = []
        self._n_failed_boots = 0

    @property
    def positions(self) -> Sequence[int]:
        return range(len(self._workers))

    @property
    def arrivals(self) -> list[Future[Any]]:
        return [worker.booted for worker in self._workers if not worker.booted.done()]

    def share(self, problem: Problem) -> None:
        folder, prefix = problem_files(os.getpid())
        handle, name = tempfile.mkstemp(prefix=prefix, dir=folder)
        self._files.append(name)
        try:
            with os.fdopen(handle, "wb") as file:
                joblib.dump(problem, file)
        except OSError as error:
            raise AutoMLError(
                f"Cannot write the table for the workers in {folder}: {error.strerror or error}. "
                "Make room there, or name another folder in TMPDIR."
            ) from error
        table = problem.dataset.table
        if table.values.nbytes >= _LARGE_TABLE_BYTES:
            # The same numbers from the same pages as the workers', which frees this process's copy.
            object.__setattr__(table, "values", np.asarray(self.shared().dataset.table.values))
            pa.default_memory_pool().release_unused()  # what the file's cells took
        _remove(self._files[:-1])

    def shared(self) -> Problem:
        """The latest problem, mapped from its file."""
        return joblib.load(self._files[-1], mmap_mode="r")

    def is_ready(self, position: int) -> bool:
        booted = self._workers[position].booted
        if not booted.done():
            return False
        if (error := booted.exception()) is None:
            return True
        self._n_failed_boots += 1
        if self._n_failed_boots > 2 * len(self._workers):
            raise AutoMLError(f"The worker processes cannot start: {error}") from error
        self.restart(position)
        return False

    def run(self, position: int, unit: Unit) -> Future[Fitted]:
        return self._workers[position].call("run", self._files[-1], unit)

    def restart(self, position: int) -> None:
        self._workers[position].kill()
        self._workers[position] = Worker()

    def close(self, busy: Collection[int]) -> None:
        for position, worker in enumerate(self._workers):
            worker.kill() if position in busy else worker.call("forget")
        release([worker for at, worker in enumerate(self._workers) if at not in busy])
        _remove(self._files)


@atexit.register
def _remove(files: Sequence[str] = ()) -> None:
    """Windows refuses while a process still maps a file, so those are tried again later."""
    _undeleted.update(files)
    for name in list(_undeleted):
        with contextlib.suppress(OSError):
            Path(name).unlink(missing_ok=True)
            _undeleted.discard(name)
