"""What runs inside a Dask worker: a local crew for each fit, with a process for each thread.

Dask cannot stop a task, and a crash in one takes its worker along. So a task here only waits on
a process, and kills it once the task is no longer wanted.
"""

import multiprocessing
import os
import pickle
import threading
import time
from concurrent import futures
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from distributed import Status, get_worker
from loky import BrokenProcessPool

from automl.data.table import Table
from automl.search.crew import LocalCrew, WorkerLost
from automl.search.parcels import SelfOpening
from automl.search.problem import Problem
from automl.search.workers import dismiss_all

_POLL_SECONDS = 0.05


class _Post:
    """One fit's place on one Dask worker."""

    def __init__(self, n_workers: int) -> None:
        self.crew = LocalCrew(n_workers)
        self.turns = [threading.Lock() for _ in range(n_workers)]
        self.has_problem = self.is_closed = False

    def close(self) -> None:
        self.is_closed = True
        self.crew.close(busy={at for at, turn in enumerate(self.turns) if turn.locked()})


_posts: dict[str, dict[str, _Post]] = {}  # by Dask worker, then by the task that opened the post


def installed_version() -> str:
    return version("flowchart-automl")


def join(n_workers: int, wanted_version: str) -> None:
    """Open a post. It lasts while the client holds this task, so a lost client leaves nothing."""
    if installed_version() != wanted_version:
        raise RuntimeError(f"it has automl {installed_version()}, and not {wanted_version}")
    # Dask's workers are daemons, barred from having children lest they orphan them. Ours follow
    # their parent out.
    multiprocessing.current_process().daemon = False
    os.environ.pop("MALLOC_TRIM_THRESHOLD_", None)  # Dask's setting, which slows NumPy
    worker, fresh = get_worker(), dict[str, _Post]()
    if (posts := _posts.setdefault(worker.id, fresh)) is fresh:
        threading.Thread(target=_close_unwanted, args=(worker, posts), daemon=True).start()
    _close_now(worker, posts)  # so that a fit takes over the processes of the one before
    posts[str(worker.get_current_task())] = _Post(n_workers)


def install(key: str, problem: Problem, table: Table | None = None) -> None:
    """Take the problem, which comes apart from its table. None means the same table as before."""
    post = _post(key)
    table = post.crew.shared().dataset.table if table is None else replace(table)
    post.crew.share(replace(problem, dataset=replace(problem.dataset, table=table)))
    post.has_problem = True
    for position in post.crew.positions:
        await_boot(key, position)


def await_boot(key: str, position: int) -> None:
    post = _post(key)
    with post.turns[position]:
        while not (post.is_closed or post.crew.is_ready(position)):
            time.sleep(_POLL_SECONDS)


def run(key: str, position: int, packed_unit: bytes, seconds_left: float) -> SelfOpening:
    """The deadline comes as a length of time, since the machines' clocks may differ."""
    latest = time.time() + seconds_left
    post, worker = _post(key), get_worker()
    if not post.has_problem:  # the worker has started again under its old address
        raise WorkerLost
    with post.turns[position]:
        future = post.crew.run(position, replace(pickle.loads(packed_unit), latest=latest))
        is_wanted = True
        while is_wanted and not futures.wait([future], _POLL_SECONDS).done:
            is_wanted = _is_wanted(worker, worker.get_current_task()) and not post.is_closed
        if post.is_closed:
            raise WorkerLost
        if not is_wanted or isinstance(future.exception(), BrokenProcessPool):
            post.crew.restart(position)
        if not is_wanted:
            raise WorkerLost
    return SelfOpening(future.result())


def _post(key: str) -> _Post:
    if (post := _posts.get(get_worker().id, {}).get(key)) is None:
        raise WorkerLost
    return post


def _is_wanted(worker: Any, key: object) -> bool:
    task = worker.state.tasks.get(key)
    return task is not None and task.state not in ("cancelled", "released", "forgotten")


def _is_leaving(worker: Any) -> bool:
    return worker.status in (Status.closing, Status.closed, Status.failed)


def _close_now(worker: Any, posts: dict[str, _Post]) -> None:
    for key in list(posts):
        if (_is_leaving(worker) or not _is_wanted(worker, key)) and (post := posts.pop(key, None)):
            post.close()


def _close_unwanted(worker: Any, posts: dict[str, _Post]) -> None:
    while not _is_leaving(worker):
        _close_now(worker, posts)
        time.sleep(0.25)
    _close_now(worker, posts)
    dismiss_all()  # or the worker's process would wait for its idle children
