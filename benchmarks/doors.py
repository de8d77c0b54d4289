"""Times every feature, through Python and through the command, beside a floor.

    uv run python benchmarks/doors.py TABLES

TABLES is a folder like the race's. The floors are in `bare_job.py`: the least that pyarrow, one
LightGBM model and shap need for the same job. Python is timed warm, at the best of three; each
command starts a new process, as does its floor.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path

import bare_job
import lightgbm
import pandas as pd
import shap  # noqa: F401  (so that no timing includes its import)
from race.tables import Table, predictions_of, tables_in

import automl
from automl.data.files import read_table
from automl.ensemble.prices import quickest_of

N_EXPLAINED = 200
Timing = tuple[str, float, float]  # a feature, our seconds and the floor's


def best(work: Callable[[], object]) -> float:
    first = quickest_of(work, 1)
    return first if first > 1.5 else min(first, quickest_of(work, 2))


def process_seconds(*arguments: object) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - started


def through_python(table: Table, seconds: float) -> Iterator[Timing]:
    target, task, fit = table.target, table.task, automl.fit
    yield "read", best(lambda: read_table("train.csv")), best(lambda: bare_job.read("train.csv"))

    started = time.perf_counter()
    model = fit("train.csv", target, task=task, time_budget=seconds)
    yield "fit", time.perf_counter() - started, seconds

    booster = bare_job.train(bare_job.read("train.csv"), target, task)
    test = bare_job.read("test.csv")
    rows = test.drop(columns=target)
    matrix, one, few = bare_job.as_matrix(rows), rows.iloc[:1], rows.iloc[:N_EXPLAINED]
    few.to_csv("few.csv", index=False)
    bare_batch = best(lambda: booster.predict(matrix))
    batch = best(lambda: predictions_of(model, rows, task))
    yield "predict", batch, bare_batch
    bare_row = best(lambda: booster.predict(matrix[:1]))
    yield "predict one row", best(lambda: model.predict(one)), bare_row
    cover = model.predict_interval if task == "regression" else model.predict_set
    yield "intervals or sets", best(lambda: cover(rows)), batch

    bare_save = best(lambda: booster.save_model("bare.txt"))
    yield "save", best(lambda: model.save("model.automl")), bare_save
    bare_load = best(lambda: lightgbm.Booster(model_file="bare.txt"))
    yield "load", best(lambda: automl.load("model.automl")), bare_load

    def first_call(method: str, given: object) -> float:
        """On a model that has not yet planned its explanations."""
        return best(lambda: getattr(automl.load("model.automl"), method)(given))

    bare_shap = best(lambda: bare_job.explain(booster, matrix[:N_EXPLAINED]))
    yield "explain", first_call("explain", few), bare_shap
    yield "report", first_call("report", "model.html"), bare_shap
    bare_score = best(lambda: bare_job.evaluate(booster, matrix, test[target], task))
    yield "evaluate", first_call("evaluate", test), bare_score
    streamed = best(lambda: automl.stream("train.csv", target))
    yield "stream", streamed, best(lambda: bare_job.learn_in_one_pass("train.csv", target, task))


def through_command(table: Table, seconds: float) -> Iterator[Timing]:
    """It uses the models and files that `through_python` left."""

    def ours(*arguments: object) -> float:
        return process_seconds("-m", "automl", *arguments)

    def floor(job: str, data: str) -> float:
        return process_seconds(bare_job.__file__, job, data, table.target, table.task)

    learning, few = ("train.csv", "--target", table.target), ("model.automl", "few.csv")
    whole = "model.automl", "test.csv"
    explaining, predicting = floor("explain", "few.csv"), floor("predict", "test.csv")
    yield "plan", ours("plan", *learning), floor("read", "train.csv")
    fitting = ours("fit", *learning, "--time", seconds, "--out", "other.automl")
    yield "fit", fitting, seconds + explaining
    yield "predict 200 rows", ours("predict", *few), floor("predict", "few.csv")
    yield "predict", ours("predict", *whole), predicting
    yield "intervals or sets", ours("predict", *whole, "--coverage", 0.9), predicting
    yield "explain", ours("explain", *few), explaining
    yield "evaluate", ours("evaluate", *whole), predicting
    yield "report", ours("report", "model.automl"), explaining
    streaming = ours("stream", *learning, "--out", "stream.automl")
    yield "stream", streaming, floor("stream", "train.csv")


def start_up() -> Iterator[Timing]:
    def importing(statement: str) -> float:
        return process_seconds("-c", statement)

    yield "--help", process_seconds("-m", "automl", "--help"), importing("import click")
    yield "import load", importing("from automl import load"), importing("import lightgbm")
    yield "import fit", importing("from automl import fit"), importing("import lightgbm, optuna")


def cell(ours: float, floor: float) -> str:
    shown = f"{ours:.1f} s" if ours >= 1 else f"{1000 * ours:.3g} ms"
    return f"{shown} ({ours / floor:.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--only", nargs="+", metavar="TABLE")
    parser.add_argument("--time", type=float, default=6, help="the budget of each fit")
    arguments = parser.parse_args()

    cells: dict[str, dict[str, str]] = {}
    for table in tables_in(arguments.tables.resolve(), arguments.only):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            for name, rows in zip(("train.csv", "test.csv"), table.split(), strict=True):
                rows.to_csv(name, index=False)
            for door, timings in [("Python", through_python), ("Command", through_command)]:
                for feature, ours, floor in timings(table, arguments.time):
                    cells.setdefault(table.name, {})[f"{door}: {feature}"] = cell(ours, floor)
    print("Our time, and in brackets its ratio to the floor's")
    print(pd.DataFrame(cells).to_string())
    for feature, ours, floor in start_up():
        print(f"{feature}: {cell(ours, floor)}")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "LightGBM binary classifier")  # shap's, about its own output
    main()
