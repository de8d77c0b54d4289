"""A Dask cluster as a crew: one position for each thread of each of its workers.

Every call that waits on the network is made in the background, so no fault of the cluster can
hold the search past its budget.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from distributed import Client

from automl.core.errors import AutoMLError, OptionError
from automl.core.progress import log
from automl.data.table import Table
from automl.search import cluster_side
from automl.search.crew import WorkerLost
from automl.search.parcels import pack
from automl.search.problem import Problem
from automl.search.unit import Fitted, Unit
from automl.search.uploads import UploadError, Uploads

LONGEST_WAIT = 30.0  # seconds without any worker
_ROLL_CALL_SECONDS = 0.25
_MOST_FAULTS = 3  # in setting up one worker, after which it is left alone


@dataclass(frozen=True, eq=False)
class _Cargo:
    """A problem apart from its table, which the next problem is likely to have too."""

    problem: Problem
    table: Table


@dataclass(eq=False)
class _Host:
    """A Dask worker, and how far it is set up."""

    address: str
    post: Any  # Dask's future of `join`
    cargo: _Cargo | None = None  # what it has, or is being sent
    sending: Future[None] | None = None

    def has(self, cargo: _Cargo | None) -> bool:
        return cargo is not None and self.cargo is cargo and self.sending is None


@dataclass(eq=False)
class _Slot:
    host: _Host
    position: int  # in the host's own crew
    task: Future[Fitted] | None = None
    must_restart: bool = False
    booting: Future[None] | None = None

    @property
    def is_lost(self) -> bool:
        task = self.task
        return task is not None and task.done() and isinstance(_error_of(task), WorkerLost)


class ClusterCrew:
    def __init__(self, cluster: Any, time_budget: float | None) -> None:
        self._patience = min(LONGEST_WAIT, max(2.0, (time_budget or float("inf")) / 4))
        self._is_own_client = not isinstance(cluster, Client)
        self._client = _connect(cluster, self._patience) if self._is_own_client else cluster
        self._version = cluster_side.installed_version()
        self._hosts: dict[str, _Host] = {}
        self._slots: dict[int, _Slot] = {}  # replaced, never changed, so that it needs no lock
        self._faults: Counter[str] = Counter()
        self._last_fault = ""
        self._cargo: _Cargo | None = None
        self._last_manned = time.monotonic()
        self._has_worked = self._is_unfit = self._is_closed = False
        self._news: Future[None] = Future()
        self._wake = threading.Event()
        self._uploads = Uploads(self._client, self._wake.set)
        self._overseer = threading.Thread(target=self._oversee, daemon=True)
        self._overseer.start()

    @property
    def positions(self) -> Sequence[int]:
        return sorted(self._slots)

    @property
    def arrivals(self) -> list[Future[Any]]:
        return [self._news]

    @property
    def is_gone(self) -> bool:
        """A cluster that never worked is a mistake to report, rather than a loss to make up for."""
        is_gone = time.monotonic() - self._last_manned > self._patience
        if self._has_worked or not (is_gone or self._is_unfit):
            return is_gone
        if self._last_fault:
            raise AutoMLError(
                f"No worker of the cluster can train: {self._last_fault}. Each needs room for the "
                "table and, like the scheduler, this version of automl with the extra 'cluster'."
            )
        raise AutoMLError(
            f"The cluster had no workers within {self._patience:g} s. Start some with "
            "`dask worker ADDRESS`, or leave cluster out."
        )

    def share(self, problem: Problem) -> None:
        table = problem.dataset.table
        no_rows = replace(problem.dataset, table=Table(table.values[:0].copy()))
        self._cargo = _Cargo(replace(problem, dataset=no_rows), table)
        self._wake.set()
        while not self._slots and not self.is_gone:  # the work is sized by their number
            time.sleep(0.02)

    def is_ready(self, position: int) -> bool:
        slot = self._slots.get(position)
        if slot is None or slot.must_restart or slot.booting:
            return False
        return slot.host.has(self._cargo) and not slot.is_lost

    def run(self, position: int, unit: Unit) -> Future[Fitted]:
        self._has_worked = True
        if slot := self._slots.get(position):
            order = slot.position, pack(unit), unit.latest - time.time()
            with suppress(Exception):  # Dask has no one class for a lost connection
                slot.task = task = self._submit(slot.host, cluster_side.run, *order)
                if self._slots.get(position) is slot:
                    return task
        lost: Future[Fitted] = Future()
        lost.set_exception(WorkerLost())
        return lost

    def restart(self, position: int) -> None:
        if slot := self._slots.get(position):
            slot.must_restart = True
            self._wake.set()

    def close(self, busy: Collection[int]) -> None:
        self._is_closed = True
        self._wake.set()
        self._overseer.join(0.3)

    def _submit(self, host: _Host, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        executor = self._client.get_executor(workers=[host.address], pure=False)
        return executor.submit(function, host.post.key, *arguments)

    def _errand(self, host: _Host, function: Callable[..., None], *arguments: Any) -> Future[None]:
        errand = self._submit(host, function, *arguments)
        errand.add_done_callback(lambda _: self._wake.set())
        return errand

    def _oversee(self) -> None:
        while not self._is_closed:
            self._wake.clear()
            try:
                self._take_roll(self._client.nthreads())
                self._deliver(self._cargo)
                for position in self.positions:
                    self._tend(position)
            except Exception:  # the scheduler is out of reach, and `is_gone` will say if it lasts
                log.debug("The cluster did not answer.", exc_info=True)
                self._drop(*self._hosts.values())
            self._wake.wait(_ROLL_CALL_SECONDS)
        self._drop(*self._hosts.values())
        self._uploads.release()
        if self._is_own_client:
            with suppress(Exception):
                self._client.close(timeout=5)

    def _take_roll(self, threads: dict[str, int]) -> None:
        for address in self._hosts.keys() - threads.keys():
            log.info("The worker at %s has left the cluster.", address)
            self._drop(self._hosts[address])
        for address in sorted(threads.keys() - self._hosts.keys()):
            if self._faults[address] < _MOST_FAULTS:
                self._enlist(address, threads[address])
        self._is_unfit = bool(threads) and not self._hosts
        if self._hosts:
            self._last_manned = time.monotonic()

    def _enlist(self, address: str, n_threads: int) -> None:
        post = self._client.submit(
            cluster_side.join, n_threads, self._version, workers=[address], pure=False
        )
        post.add_done_callback(lambda _: self._wake.set())
        host = self._hosts[address] = _Host(address, post)
        unused = (position for position in count() if position not in self._slots)
        self._slots = self._slots | {next(unused): _Slot(host, at) for at in range(n_threads)}

    def _drop(self, *hosts: _Host) -> None:
        slots = [slot for slot in self._slots.values() if slot.host in hosts]
        self._slots = {at: slot for at, slot in self._slots.items() if slot.host not in hosts}
        tasks = [task for slot in slots for task in (slot.task, slot.booting)]
        for task in filter(None, [*tasks, *(host.sending for host in hosts)]):
            task.cancel()
        for host in hosts:
            self._hosts.pop(host.address).post.release()

    def _blame(self, host: _Host, error: BaseException) -> None:
        """Set the worker up afresh, unless it keeps failing."""
        if not isinstance(error, WorkerLost):
            self._faults[host.address] += 1
            self._last_fault = f"{host.address} said {' '.join(str(error).split())[:300]!r}"
            if self._faults[host.address] == _MOST_FAULTS:
                log.warning("A worker is left out: %s.", self._last_fault)
        self._drop(host)

    def _deliver(self, cargo: _Cargo | None) -> None:
        for host in list(self._hosts.values()):
            if host.post.status == "error":
                self._blame(host, host.post.exception())
            elif host.sending is None:
                if cargo and host.cargo is not cargo and host.post.done():
                    self._send(cargo, host)
            elif host.sending.done():
                if error := _error_of(host.sending):
                    self._blame(host, error)
                else:
                    host.sending = None
                    self._tell_search()
        if all(host.has(cargo) for host in self._hosts.values()):
            self._uploads.release()  # each worker has its file, and needs no second copy

    def _send(self, cargo: _Cargo, host: _Host) -> None:
        has_table = host.cargo is not None and host.cargo.table is cargo.table
        parts = [cargo.problem] if has_table else [cargo.problem, cargo.table]
        try:
            uploaded = [self._uploads.of(part, host.address) for part in parts]
        except UploadError as error:
            self._blame(host, error)
            return
        if all(upload is not None for upload in uploaded):
            host.sending = self._errand(host, cluster_side.install, *uploaded)
            host.cargo = cargo

    def _tend(self, position: int) -> None:
        if (slot := self._slots.get(position)) is None:
            return
        task, booting = slot.task, slot.booting
        if slot.must_restart:
            if task:
                task.cancel()
            slot.booting = self._errand(slot.host, cluster_side.await_boot, slot.position)
            slot.task, slot.must_restart = None, False
        elif booting and booting.done():
            if error := _error_of(booting):
                self._blame(slot.host, error)
            else:
                slot.booting = None
                self._tell_search()
        elif slot.is_lost:
            self._drop(slot.host)

    def _tell_search(self) -> None:
        news, self._news = self._news, Future()
        news.set_result(None)


def _error_of(task: Future[Any]) -> BaseException | None:
    return WorkerLost() if task.cancelled() else task.exception()


def _connect(cluster: Any, seconds: float) -> Client:
    try:
        return Client(cluster, timeout=min(seconds, 10), set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError) as error:
        raise OptionError(
            f"Cannot reach a Dask scheduler at {cluster!r}: {str(error).rstrip('.')}. "
            "Give the address that `dask scheduler` prints, such as tcp://10.0.0.5:8786."
        ) from error
