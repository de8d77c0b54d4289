"""From one CSV to a stored model in one pass: automl stream, Vowpal Wabbit's --ftrl and river.

usage: stream.py PYTHON [ROWS]
PYTHON is that of an environment with the peers: pip install river vowpalwabbit
ROWS is the size of the largest table, 10,000,000 by default, which takes 3.5 GB on disk.

The tables are made up, and shaped like a log of clicks. The truth is linear in the numbers and the
levels, and the numbers are standard normal, so the peers need no preparation that automl does for
itself. automl runs with its defaults, four settings side by side. Each peer is timed at one
rate, its best of three on the smallest table. river runs only on that table, as it is slow.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET = "_label"  # Vowpal Wabbit looks for this name, and for the labels 1 and -1
N_NUMBERS = 13
LEVEL_COUNTS = [3, 4, 5, 10, 15, 20, 25, 100, 300, 500, 1_000, 1_500, 2_000, 3_000, 5_000]
LEVEL_COUNTS += [6_000, 10_000, 15_000, 30_000, 50_000, 100_000, 100_000, 200_000, 300_000]
LEVEL_COUNTS += [500_000, 1_000_000]
ALPHAS, BETA, L2, BITS = (0.05, 0.1, 0.2), 1, 1, 20


def write_table(path: str, n_rows: str) -> None:
    """A shorter table is the beginning of a longer one."""
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv

    random, n_block = np.random.default_rng(0), 10_000
    slopes = random.normal(0, 0.2, N_NUMBERS)
    effects = [random.normal(0, 0.25, count) for count in LEVEL_COUNTS]
    ids = [f"x{code:07x}" for code in random.choice(2**28, max(LEVEL_COUNTS), replace=False)]
    levels, options = pa.array(ids), csv.WriteOptions(include_header=False, quoting_style="none")
    names = [TARGET, *(f"n{i}" for i in range(N_NUMBERS)), *(f"c{i}" for i in range(len(effects)))]
    with Path(path).open("wb") as file:
        file.write(f"{','.join(names)}\n".encode())
        for _ in range(int(n_rows) // n_block):
            numbers = random.normal(size=(N_NUMBERS, n_block)).round(3)
            # Zipf's law: a few levels are common, and most are rare.
            codes = [((n + 1) ** random.random(n_block)).astype(int) - 1 for n in LEVEL_COUNTS]
            odds = slopes @ numbers + sum(map(np.take, effects, codes)) - 1.5
            clicks = np.where(odds + random.logistic(size=n_block) > 0, 1, -1)
            csv.write_csv(
                pa.table([clicks, *numbers, *map(levels.take, codes)], names), file, options
            )


def run_river(path: str, out: str, alpha: str) -> None:
    import csv
    import math
    import pickle

    from river import linear_model, optim

    optimiser = optim.FTRLProximal(alpha=float(alpha), beta=BETA, l1=0, l2=L2)
    model, total, count = linear_model.LogisticRegression(optimiser, intercept_lr=0), 0.0, 0
    with Path(path).open() as file:
        rows = csv.reader(file)
        names = next(rows)[1:]
        for label, *cells in rows:
            x = dict(zip(names, map(float, cells[:N_NUMBERS]), strict=False), intercept=1.0)
            x |= dict.fromkeys(map(str.__add__, names[N_NUMBERS:], cells[N_NUMBERS:]), 1.0)
            total -= math.log(max(model.predict_proba_one(x)[label == "1"], 1e-15))
            count += 1
            model.learn_one(x, label == "1")
    Path(out).write_bytes(pickle.dumps(model))
    print(f"average loss = {total / count}")


def timed(*command: object) -> tuple[str, float, float, float]:
    """The command's output, its seconds by the wall and of CPU, and its peak memory in MB."""
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        output.seek(0)
        if process.returncode:
            sys.exit(output.read())
        return output.read(), seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def loss_in(output: str) -> float:
    return float(re.search(r'(?:average loss =|"running_loss":) ([\d.]+)', output)[1])


def main(python: str, most_rows: str = "10000000") -> None:
    sizes = [max(10_000, int(most_rows) // share) for share in (100, 10, 1)]
    with tempfile.TemporaryDirectory() as folder:
        tables, out = {n: Path(folder, f"{n}.csv") for n in sizes}, Path(folder, "model")
        for n_rows, table in tables.items():  # in a process of its own, to keep this one small
            timed(sys.executable, __file__, "write_table", table, n_rows)

        def automl(n_rows: int, _: object = None) -> list[object]:
            flags = ["--target", TARGET, "--out", out, "--no-report", "--json"]
            return [sys.executable, "-m", "automl", "stream", tables[n_rows], *flags]

        def vowpal_wabbit(n_rows: int, alpha: float) -> list[object]:
            flags = ["--csv", "--loss_function", "logistic", "--ftrl", "--ftrl_alpha", alpha]
            flags += ["--ftrl_beta", BETA, "--l2", L2, "-b", BITS]
            return [python, "-m", "vowpalwabbit", "-d", tables[n_rows], "-f", out, *flags]

        def river(n_rows: int, alpha: float) -> list[object]:
            return [python, __file__, "run_river", tables[n_rows], out, alpha]

        timed(*automl(sizes[0]))  # numba compiles once, after an install
        print(
            "| Learner | Rate | Rows | Seconds | CPU seconds | Rows a second | Log loss | Peak MB |"
        )
        print("|---|---|---|---|---|---|---|---|")
        for learner, own_sizes in [(automl, sizes), (vowpal_wabbit, sizes), (river, sizes[:1])]:
            alpha, runs = None, {}
            if learner is not automl:
                trials = {alpha: timed(*learner(sizes[0], alpha)) for alpha in ALPHAS}
                alpha = min(trials, key=lambda alpha: loss_in(trials[alpha][0]))
                runs[sizes[0]] = trials[alpha]
            for n_rows in own_sizes:
                output, seconds, cpu, peak = runs.get(n_rows) or timed(*learner(n_rows, alpha))
                print(
                    f"| {learner.__name__} | {alpha or 'default'} | {n_rows:,} | {seconds:.1f} | "
                    f"{cpu:.1f} | {n_rows / seconds:,.0f} | {loss_in(output):.5f} | {peak:.0f} |",
                    flush=True,
                )


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["write_table", *arguments]:
            write_table(*arguments)
        case ["run_river", *arguments]:
            run_river(*arguments)
        case [_] | [_, _]:
            main(*sys.argv[1:])
        case _:
            sys.exit(__doc__)
