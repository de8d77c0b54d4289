"""What a unit of work costs beyond its training, here and on a Dask cluster on loopback.

The scheduler and the fitting process each have one thread for all units. So their processor time
per unit sets how many cores they can keep busy: a unit's seconds divided by that time.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from automl.core.options import Options
from automl.families.catalogue import all_families
from automl.search.clock import Clock
from automl.search.executor import executor_for
from automl.search.recipe import Recipe
from automl.search.unit import Fitted, Unit
from automl.training.plan import Inputs, make_plan

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def running(program: str, *arguments: str) -> Iterator[psutil.Popen]:
    command = [sys.executable, "-m", f"distributed.cli.{program}", *arguments, *LOOPBACK]
    process = psutil.Popen(command, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


@contextmanager
def cluster() -> Iterator[tuple[str, psutil.Process]]:
    """The address of a scheduler with one worker, and its process."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "scheduler.json")
        with running("dask_scheduler", "--port", "0", "--scheduler-file", str(file)) as scheduler:
            while not (file.exists() and file.read_text().endswith("}")):
                if scheduler.poll() is not None:
                    sys.exit("The scheduler did not start.")
                time.sleep(0.1)
            address = json.loads(file.read_text())["address"]
            with running("dask_worker", address, "--nthreads", "1"):
                yield address, scheduler


def cost_per_unit(options: Options, n_rows: int, n_units: int, scheduler: psutil.Process) -> list:
    """Seconds that the worker stands idle, then processor seconds of the scheduler and the fit."""
    x = np.random.default_rng(0).normal(size=(n_rows, 3))
    inputs = Inputs(pd.DataFrame(x[:, :2], columns=["a", "b"]), pd.Series(x.sum(axis=1), name="y"))
    is_valid = np.arange(n_rows) % 6 == 0
    recipe = Recipe(all_families()["ols"], {}, most_rows=200)
    unit = Unit(recipe, np.flatnonzero(~is_valid), np.flatnonzero(is_valid))

    def clocks() -> np.ndarray:
        return np.array([time.perf_counter(), sum(scheduler.cpu_times()[:2]), time.process_time()])

    with executor_for(options) as executor:
        executor.share(make_plan(inputs, options).problem)
        executor.run_all([unit] * 3, Clock(None))
        before = clocks()
        time.sleep(2)
        at_rest, before = clocks() - before, clocks()
        fits = executor.run_all([unit] * n_units, Clock(None))
        spent = clocks() - before
    assert all(isinstance(fit, Fitted) for fit in fits), fits[0]
    spent[1:] -= at_rest[1:] * spent[0] / at_rest[0]  # heartbeats go on with or without units
    spent[0] -= sum(fit.seconds for fit in fits)
    return list(spent / n_units)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=float, nargs="+", default=[1e4, 1e6])
    parser.add_argument("--units", type=int, default=200)
    arguments = parser.parse_args()
    print("| Rows | Executor | Overhead, ms | Scheduler, ms | Fitting process, ms |", end=" ")
    print("Cores that fill the scheduler, at 1 s a unit |\n" + "|---" * 6 + "|")
    with cluster() as (address, scheduler):
        for n_rows in map(int, arguments.rows):
            for name, options in ("local", Options(n_jobs=1)), ("Dask", Options(cluster=address)):
                idle, scheduling, own = cost_per_unit(options, n_rows, arguments.units, scheduler)
                its, cores = f"{1e3 * scheduling:.1f}", f"{1 / max(scheduling, 1e-9):,.0f}"
                its, cores = (its, cores) if options.cluster else ("", "")
                cells = [f"{n_rows:,}", name, f"{1e3 * idle:.1f}", its, f"{1e3 * own:.1f}", cores]
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
