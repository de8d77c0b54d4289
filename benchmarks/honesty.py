"""Does `estimate_` tell the truth? Short fits on samples of the larger tables, scored on the rest.

Then the same with the labels shuffled, where there is nothing to find.
"""

import argparse
from collections.abc import Iterator
from itertools import cycle, islice, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from race.tables import Table, error, predictions_of, tables_in

import automl

SAMPLE_SIZES = (200, 600, 2000)
MOST_TEST_ROWS = 8000


def fit_and_check(
    table: Table, rows: pd.DataFrame, size: int, seed: int, seconds: float, shuffled: bool
) -> dict[str, Any]:
    random = np.random.default_rng(seed)
    rows = rows.sample(size + MOST_TEST_ROWS, random_state=random)
    train, test = rows[:size].copy(), rows[size:]
    if shuffled:
        train[table.target] = random.permutation(train[table.target])
    model = automl.fit(train, table.target, task=table.task, time_budget=seconds, random_state=seed)
    estimate = model.estimate_
    errors = np.array([estimate.value, estimate.baseline, estimate.low, estimate.high])
    value, baseline, *ends = 1 - errors if table.task == "binary" else errors
    result = {"table": table.name, "rows": size, "trials": len(model.leaderboard_)}
    if shuffled:
        return result | {"claims_signal": estimate.signal, "over_baseline": value / baseline}
    if table.task == "multiclass":  # `automl evaluate` leaves out classes that training lacked, too
        test = test[test[table.target].isin(model.classes_)]
    actual = error(table.task, test[table.target], predictions_of(model, test, table.task))
    return result | {
        "covered": min(ends) <= actual <= max(ends),
        "width": (max(ends) - min(ends)) / actual,
        "bias": value / actual - 1,  # above zero, the estimate was too modest
    }


def runs(arguments: argparse.Namespace, count: int, shuffled: bool) -> Iterator[dict[str, Any]]:
    tables = [(table, table.read()) for table in tables_in(arguments.tables)]
    large = [pair for pair in tables if len(pair[1]) >= max(SAMPLE_SIZES) + MOST_TEST_ROWS]
    cases = islice(cycle(product(large, SAMPLE_SIZES)), count)
    for seed, ((table, rows), size) in enumerate(cases, arguments.seed):
        yield fit_and_check(table, rows, size, seed, arguments.time, shuffled)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--fits", type=int, default=210)
    parser.add_argument("--shuffled-fits", type=int, default=84)
    parser.add_argument("--time", type=float, default=2)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for count, shuffled in ((arguments.fits, False), (arguments.shuffled_fits, True)):
        if count:
            results = pd.DataFrame(runs(arguments, count, shuffled))
            measures = results.drop(columns=["table", "rows"]).astype(float)
            groups = [measures.groupby(results[by]).mean() for by in ("table", "rows")]
            means = pd.concat([*groups, measures.agg(["mean", "median"])])
            print(f"\n{count} fits{', labels shuffled' * shuffled}\n{means.round(3)}", flush=True)


if __name__ == "__main__":
    main()
