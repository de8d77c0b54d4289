"""One entrant on one table, run inside that entrant's environment.

usage: heat.py ENTRANT FOLDER TARGET TASK SECONDS
FOLDER holds train.csv and test.csv, and receives result.json.
"""

import json
import statistics
import sys
import time
from pathlib import Path

import pandas as pd
from entrants import ENTRANTS, Job
from tables import error

ISO_DATE = r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d)?"


def read(path: Path) -> pd.DataFrame:
    """Read as a careful pandas user would: dates become dates, which FLAML needs."""
    table = pd.read_csv(path, low_memory=False)
    for name in table.select_dtypes(exclude=["number", "bool"]):
        if table[name].dropna().astype(str).str.fullmatch(ISO_DATE).all():
            table[name] = pd.to_datetime(table[name], format="ISO8601")
    return table


def main(name: str, folder: str, target: str, task: str, seconds: str) -> None:
    entrant = ENTRANTS[name]
    job = Job(target, task, float(seconds), Path(folder), entrant.options)
    train, test = read(job.folder / "train.csv"), read(job.folder / "test.csv")
    rows = test.drop(columns=target)
    runner = entrant.runner()

    started = time.perf_counter()
    runner.fit(train, job)
    result = {"fit_seconds": time.perf_counter() - started}
    result |= getattr(runner, "own_measures", dict)()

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
