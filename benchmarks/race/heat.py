"""One entrant on one table, run inside that entrant's environment.

usage: heat.py ENTRANT FOLDER TARGET TASK SECONDS
FOLDER holds train.csv and test.csv, and receives result.json.
"""

import json
import statistics
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from entrants import ENTRANTS, Job
from sklearn.metrics import roc_auc_score, root_mean_squared_error

ISO_DATE = r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d)?"


def read(path: Path) -> pd.DataFrame:
    """Read as a careful pandas user would: dates become dates, which FLAML needs."""
    table = pd.read_csv(path, low_memory=False)
    for name in table.select_dtypes(exclude=["number", "bool"]):
        if table[name].dropna().astype(str).str.fullmatch(ISO_DATE).all():
            table[name] = pd.to_datetime(table[name], format="ISO8601")
    return table


def error(task: str, truth: pd.Series, predicted: pd.DataFrame) -> float:
    if task == "regression":
        return float(root_mean_squared_error(truth, predicted.iloc[:, 0]))
    truth, predicted = truth.astype(str), predicted.rename(columns=str)
    if task == "binary":
        label = predicted.columns[-1]
        return float(1 - roc_auc_score(truth == label, predicted[label]))
    # Some peers drop rare classes; those get the floor.
    classes = pd.Index(truth.unique())
    chances = predicted.reindex(columns=classes, fill_value=0.0).to_numpy(float)
    of_truth = chances[np.arange(len(truth)), classes.get_indexer(truth)]
    return float(-np.log(of_truth.clip(1e-15)).mean())


def main(name: str, folder: str, target: str, task: str, seconds: str) -> None:
    entrant = ENTRANTS[name]
    job = Job(target, task, float(seconds), Path(folder), entrant.options)
    train, test = read(job.folder / "train.csv"), read(job.folder / "test.csv")
    rows = test.drop(columns=target)
    runner = entrant.runner()

    started = time.perf_counter()
    own_measures = runner.fit(train, job) or {}
    result = {"fit_seconds": time.perf_counter() - started} | own_measures

    def seconds_to_predict(batch: pd.DataFrame) -> float:
        started = time.perf_counter()
        runner.predict(batch)
        return time.perf_counter() - started

    result["error"] = error(task, test[target], runner.predict(rows))
    result["rows_per_second"] = len(rows) / seconds_to_predict(rows)
    single_rows = [seconds_to_predict(rows.iloc[[row]]) for row in range(11)]
    result["one_row_ms"] = 1000 * statistics.median(single_rows)
    stored = runner.store()
    files = [path for path in [stored, *stored.rglob("*")] if path.is_file()]
    result["model_mb"] = sum(path.stat().st_size for path in files) / 1e6
    (job.folder / "result.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
