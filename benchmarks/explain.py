"""Are the explanations right, and how quick are they beside shap's model-agnostic explainer?

MODELS is a folder of TABLE.automl files, each fitted on the training split of race/tables.py. The
rows explained come from the test split. An error is the mean absolute error over the mean absolute
value. The reference is brute force on up to 10 columns, and many random orders on more.
"""

import argparse
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shap
from race.tables import tables_in
from scipy.special import comb

from automl.explain.shapley import background_of, explain
from automl.runtime.file import load_model
from automl.runtime.model import Model
from automl.runtime.words import Corpus

MOST_BRUTE_COLUMNS = 10
MOST_COMPARED_COLUMNS = 100  # beyond this shap takes minutes a row
REFERENCE_ORDERS = 768  # for a row, over all the background rows; each is also walked backwards
Score = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Run:
    values: np.ndarray
    seconds: np.ndarray  # per row: on the wall, and of the processor

    def error(self, reference: np.ndarray) -> float:
        return np.abs(self.values[: len(reference)] - reference).mean() / np.abs(reference).mean()


def timed(work: Callable[[], np.ndarray]) -> Run:
    started = np.array([time.perf_counter(), time.process_time()])
    values = work()
    return Run(values, ([time.perf_counter(), time.process_time()] - started) / len(values))


def brute_force(score: Score, row: np.ndarray, background: np.ndarray) -> np.ndarray:
    n = len(row)
    present = (np.arange(2**n)[:, None] >> np.arange(n) & 1).astype(bool)
    worths = np.mean([score(np.where(present, row, start)) for start in background], axis=0)
    others = present.sum(axis=1, keepdims=True) - present
    return (np.where(present, 1, -1) / (n * comb(n - 1, others))).T @ worths


def by_random_orders(score: Score, row: np.ndarray, background: np.ndarray, n: int) -> np.ndarray:
    random, each = np.random.default_rng(0), -(-n // len(background))
    total = np.zeros((len(row), score(row[None]).shape[1]))
    for start in background:
        differing = np.flatnonzero((row != start) & ~(np.isnan(row) & np.isnan(start)))
        turns = random.permuted(np.tile(np.arange(len(differing)), (each, 1)), axis=1)
        turns = np.vstack([turns, len(differing) - 1 - turns])
        mixes = np.tile(start, (len(turns), len(differing) + 1, 1))
        is_swapped = turns[:, None] < np.arange(len(differing) + 1)[:, None]
        mixes[:, :, differing] = np.where(is_swapped, row[differing], start[differing])
        scores = score(mixes.reshape(-1, len(row))).reshape(*mixes.shape[:2], -1)
        total[differing] += np.take_along_axis(np.diff(scores, axis=1), turns[..., None], 1).mean(0)
    return total / len(background)


def shap_run(score: Score, rows: np.ndarray, background: np.ndarray, max_evals: int) -> Run:
    explainer = shap.PermutationExplainer(score, shap.maskers.Independent(background), seed=0)
    run = timed(lambda: explainer(rows, max_evals=max_evals, silent=True).values)
    return Run(run.values.reshape(*rows.shape, -1), run.seconds)


def shap_seconds_at(
    error: float, reference: np.ndarray, run_with: Callable[[int], Run], most_orders: int
) -> np.ndarray:
    """Double shap's orders until it is as accurate, and interpolate between the last two runs.

    If it never is, the last run's time is given, which flatters it.
    """
    per_order, n_orders = 2 * reference.shape[1] + 1, 1
    before = run = run_with(per_order)
    while run.error(reference) > error and n_orders < most_orders:
        n_orders *= 2
        before, run = run, run_with(n_orders * per_order)
    above, below = before.error(reference), run.error(reference)
    if not above > error >= below > 0:
        return run.seconds
    way = np.log(above / error) / np.log(above / below)
    return before.seconds * (run.seconds / before.seconds) ** way


def measure(model: Model, frame: pd.DataFrame, arguments: argparse.Namespace) -> dict[str, Any]:
    predictor, table = model.predictor, model.read(frame).table
    texts, n_columns = tuple({*table.texts, *model.sample.texts}), table.values.shape[1]
    scale = predictor.link.scale if predictor.link.task == "regression" else 1.0
    corpus = Corpus(texts)

    def score(values: np.ndarray) -> np.ndarray:
        return scale * predictor.score_values(np.ascontiguousarray(values), corpus)

    predictor.scores(table)  # loads whatever is loaded lazily
    predicting = timed(lambda: predictor.scores(table))
    ours = timed(lambda: explain(model, table).values)
    rows, background = table.values[: arguments.checked], background_of(model).values
    is_narrow, is_wide = n_columns <= MOST_BRUTE_COLUMNS, n_columns > MOST_COMPARED_COLUMNS
    sampled = partial(by_random_orders, n=REFERENCE_ORDERS // (12 if is_wide else 1))
    reference = np.array(
        [(brute_force if is_narrow else sampled)(score, r, background) for r in rows]
    )
    scores = score(table.values)
    gaps = ours.values.sum(axis=1) + score(background).mean(axis=0) - scores
    result = {
        "columns": n_columns,
        "outputs": scores.shape[1],
        "predicted rows/s": round(1 / predicting.seconds[0]),
        "s per 1,000": 1000 * ours.seconds[0],
        "gap": f"{np.abs(gaps).max() / scores.std():.0e}",
        "error %": 100 * ours.error(reference),
    }
    if is_wide:
        return result
    shap_run(score, rows[:1], background[:1], 2 * n_columns + 1)  # shap compiles on first use
    run_with = partial(shap_run, score, rows, background)
    equal = shap_seconds_at(ours.error(reference), reference, run_with, arguments.most_orders)
    whole = np.array([by_random_orders(score, r, model.sample.values, n=400) for r in rows])
    usual = shap_run(score, rows, model.sample.values, max_evals=500)
    return result | {
        "speed-up at equal error": equal[0] / ours.seconds[0],
        "in CPU time": equal[1] / ours.seconds[1],
        "error % on all stored rows": 100 * ours.error(whole),
        "of shap's defaults": 100 * usual.error(whole),
        "speed-up over those": usual.seconds[0] / ours.seconds[0],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("models", type=Path)
    parser.add_argument("--only", nargs="+", help="tables; by default, all that have a model")
    parser.add_argument("--rows", type=int, default=1000, help="to time")
    parser.add_argument(
        "--checked", type=int, default=8, help="rows given to shap and the reference"
    )
    parser.add_argument("--most-orders", type=int, default=32, help="that shap may take for a row")
    arguments = parser.parse_args()
    results = {}
    for table in tables_in(arguments.tables, arguments.only):
        if (path := arguments.models / f"{table.name}.automl").exists():
            frame = table.split()[1].head(arguments.rows)
            results[table.name] = measure(load_model(path), frame, arguments)
            print(f"Measured {table.name}", file=sys.stderr)
    print(pd.DataFrame.from_dict(results, orient="index").round(1).to_string())


if __name__ == "__main__":
    main()
