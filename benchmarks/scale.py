"""Time and peak memory of the commands, on made-up files of 30 columns and ever more rows.

`plan` is reading and preparing alone. Memory is that of the whole process tree, with shared pages
counted once (PSS), which needs Linux.
"""

import argparse
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
from pyarrow import csv

N_COLUMNS = 30
STEPS = ("plan", "fit", "predict")


def made_up(n_rows: int, random: np.random.Generator) -> pa.Table:
    """Measurements, counts, categories and a date, some with blanks, and two classes."""
    x = random.normal(size=(16, n_rows))
    columns = {f"measure_{at}": (10 * each).round(3) for at, each in enumerate(x)}
    columns["measure_9"] = pa.array(columns["measure_9"], mask=random.random(n_rows) < 0.1)
    columns |= {f"count_{at}": random.poisson(3**at, n_rows) for at in range(6)}
    codes = [random.integers(count, size=n_rows) for count in (2, 3, 5, 12, 50, 300, 5_000)]
    for at, each in enumerate(codes):
        columns[f"kind_{at}"] = pa.array(f"k{n}" for n in range(each.max() + 1)).take(each)
    columns["day"] = np.datetime64("2020-01-01") + random.integers(1_500, size=n_rows)
    odds = x[0] + x[1] * x[2] + np.sin(2 * x[3]) + np.cos(codes[4]) + 0.5 * np.cos(codes[6])
    columns["outcome"] = np.where(odds + random.logistic(size=n_rows) > 0, "yes", "no")
    return pa.table(columns)


def write_file(path: Path, n_rows: int) -> None:
    random = np.random.default_rng(0)
    with path.open("wb") as file:
        for start in range(0, n_rows, 250_000):
            options = csv.WriteOptions(include_header=not start, quoting_style="none")
            csv.write_csv(made_up(min(250_000, n_rows - start), random), file, options)


def tree_memory(root: psutil.Process) -> int:
    total = 0
    with suppress(psutil.Error):
        for process in root, *root.children(recursive=True):
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
    return total


def measure(arguments: list[str], folder: Path) -> tuple[float, int]:
    """The seconds and the peak bytes of one command."""
    started, peak = time.perf_counter(), 0
    with (folder / "log").open("w") as log:
        command = [sys.executable, "-m", "automl", *arguments]
        process = psutil.Popen(command, cwd=folder, stdout=log, stderr=log)
        while process.poll() is None:
            looked = time.perf_counter()
            peak = max(peak, tree_memory(process))
            # Reading the page tables takes time that the command should have.
            time.sleep(min(0.25, max(0.05, 10 * (time.perf_counter() - looked))))
    if process.returncode:
        sys.exit((folder / "log").read_text())
    return time.perf_counter() - started, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=float, nargs="+", default=[1e5, 1e6, 5e6, 1e7])
    parser.add_argument("--time", default="60", help="the budget of each fit")
    parser.add_argument(
        "--steps", nargs="+", choices=STEPS, default=STEPS, help="predict needs fit"
    )
    arguments = parser.parse_args()
    commands = {
        "plan": ["table.csv", "--target", "outcome"],
        "fit": ["table.csv", "--target", "outcome", "--time", arguments.time, "--out", "m.automl"],
        "predict": ["m.automl", "table.csv", "--out", "predictions.csv"],
    }
    print("| Rows | File, MB | Table, MB | Command | Seconds | Peak, MB | Peak over table |")
    print("|---" * 7 + "|")
    for n_rows in map(int, arguments.rows):
        with tempfile.TemporaryDirectory() as name:
            write_file(path := Path(name, "table.csv"), n_rows)
            table_bytes = 8 * n_rows * N_COLUMNS
            sizes = f"{n_rows:,} | {path.stat().st_size / 1e6:,.0f} | {table_bytes / 1e6:,.0f}"
            for step in arguments.steps:
                seconds, peak = measure([step, *commands[step]], Path(name))
                cost = f"{seconds:.1f} | {peak / 1e6:,.0f} | {peak / table_bytes:.2f}"
                print(f"| {sizes} | {step} | {cost} |", flush=True)


if __name__ == "__main__":
    main()
