"""Worker processes: one thread each, kept between fits, and safe to kill.

This module imports nothing heavy, so that workers can boot while their parent still does.
"""

import gc
import logging
import math
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
import time
import warnings
from concurrent.futures import Future
from importlib import import_module
from pathlib import Path
from typing import Any

import loky
import psutil
from threadpoolctl import threadpool_limits

_IDLE_SECONDS = 300
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
# loky takes a worker's cache of features for a leak, and would restart it.
_ENVIRONMENT = _ONE_THREAD | {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}
# Their thread pools, devices and sockets, once used, do not survive a fork.
_FORK_HAZARDS = {"lightgbm", "xgboost", "catboost", "torch", "tensorflow", "jax", "distributed"}
_spare: dict[int, list["Worker"]] = {}  # by process, since a fork cannot use its parent's
_spare_lock = threading.Lock()


def worker_count(n_jobs: int | None) -> int:
    """Negative values count back from the cores that affinity and the container's quota allow."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    return max(1, loky.cpu_count() + 1 + (n_jobs or -1))


def problem_files(parent_id: int) -> tuple[Path, str]:
    """The folder and the prefix of the files in which a process shares tables with its workers."""
    return Path(tempfile.gettempdir()), f"automl-{parent_id}-"


def _follow_parent(parent_id: int) -> None:
    try:
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.25)
    finally:
        folder, prefix = problem_files(parent_id)
        try:
            for path in folder.glob(f"{prefix}*"):
                path.unlink(missing_ok=True)
        finally:
            os._exit(1)


def can_fork() -> bool:
    """A fork is ready at once, where a new interpreter takes two seconds to import everything."""
    return sys.platform == "linux" and not _FORK_HAZARDS & sys.modules.keys()


def _boot(parent_id: int, is_fork: bool) -> None:
    if is_fork:  # the libraries have read their environment already
        os.environ.update(_ENVIRONMENT)
        threadpool_limits(1)
        loky.process_executor._MAX_MEMORY_LEAK_SIZE = math.inf
        gc.freeze()  # or the collector would copy every page that it shares with the parent
        logging.disable()
        # A notebook's streams are sockets.
        sys.stdout = sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # what Ctrl-C means is for the parent to say
    threading.Thread(target=_follow_parent, args=(parent_id,), daemon=True).start()
    warnings.simplefilter("ignore")
    for stream in (1, 2):  # libraries print from C; failures reach the parent as results
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)


def _call(function: str, *arguments: Any) -> Any:
    return getattr(import_module("automl.search.worker_side"), function)(*arguments)


class Worker:
    """A pool of one, because any death breaks a whole pool."""

    def __init__(self) -> None:
        self._pool, self.is_fork = None, can_fork()
        if not multiprocessing.current_process().daemon:  # a daemon may not have children
            self._pool = loky.ProcessPoolExecutor(
                1,
                context=multiprocessing.get_context("fork") if self.is_fork else None,
                timeout=None if self.is_fork else _IDLE_SECONDS,
                initializer=_boot,
                initargs=(os.getpid(), self.is_fork),
                env=_ENVIRONMENT,
            )
        # Python warns of any fork beside other threads, such as those that serve the other pools.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self.booted = self.call("warm_up")

    def call(self, function: str, *arguments: Any) -> Future[Any]:
        """Run a function of `worker_side`. A dead worker shows as the future's exception."""
        future: Future[Any] = Future()
        try:
            if self._pool is not None:
                return self._pool.submit(_call, function, *arguments)
            future.set_result(_call(function, *arguments))
        except Exception as error:
            future.set_exception(error)
        return future

    def kill(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(wait=False, kill_workers=True)


def hire(count: int) -> list[Worker]:
    with _spare_lock:
        spare = _spare.setdefault(os.getpid(), [])
        workers = [spare.pop() for _ in range(min(count, len(spare)))]
    for worker in workers:
        worker.booted = worker.call("warm_up")  # it may have left after standing idle
    return workers + [Worker() for _ in range(count - len(workers))]


def release(workers: list[Worker]) -> None:
    """Keep them for the next fit, but not the forks: they hold their parent's memory and files."""
    for worker in workers:
        if worker.is_fork:
            worker.kill()
    with _spare_lock:
        _spare.setdefault(os.getpid(), []).extend(w for w in workers if not w.is_fork)


def start_early(count: int) -> None:
    """So that new interpreters import the libraries while this one does."""
    if not can_fork():
        release(hire(count))


def dismiss_all() -> None:
    with _spare_lock:
        for worker in _spare.pop(os.getpid(), []):
            worker.kill()
