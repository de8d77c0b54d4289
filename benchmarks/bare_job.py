"""The floors of doors.py: each job done with as little as possible, and nothing checked.

usage: bare_job.py JOB DATA TARGET TASK
Each function imports only what it needs, since a floor includes its start-up.
"""

import sys
from typing import Any

import numpy as np
import pandas as pd
from pyarrow import csv


def read(path: str) -> pd.DataFrame:
    return csv.read_csv(path, parse_options=csv.ParseOptions(newlines_in_values=True)).to_pandas()


def as_matrix(rows: pd.DataFrame) -> np.ndarray:
    """Anything but a number becomes a code. The predictions' quality is of no interest here."""
    others = rows.select_dtypes(exclude="number")
    codes = {name: pd.factorize(cells, sort=True)[0] for name, cells in others.items()}
    return rows.assign(**codes).to_numpy(np.float32)


def labels_of(cells: pd.Series, task: str) -> np.ndarray:
    return cells.to_numpy(float) if task == "regression" else pd.factorize(cells)[0]


def train(table: pd.DataFrame, target: str, task: str) -> Any:
    """One booster of a usual size: 500 rounds of 31 leaves."""
    import lightgbm

    y = labels_of(table[target], task)
    settings = {"objective": task, "verbose": -1, "learning_rate": 0.05, "feature_fraction": 0.3}
    if task == "multiclass":
        settings["num_class"] = y.max() + 1
    return lightgbm.train(settings, lightgbm.Dataset(as_matrix(table.drop(columns=target)), y), 500)


def explain(booster: Any, matrix: np.ndarray) -> np.ndarray:
    import shap

    return shap.TreeExplainer(booster).shap_values(matrix)


def evaluate(booster: Any, matrix: np.ndarray, truth: pd.Series, task: str) -> float:
    from sklearn.metrics import log_loss, mean_squared_error

    score = mean_squared_error if task == "regression" else log_loss
    return score(labels_of(truth, task), booster.predict(matrix))


def learn_in_one_pass(path: str, target: str, task: str) -> None:
    from sklearn.linear_model import SGDClassifier, SGDRegressor

    table = read(path)
    x = np.tanh(np.nan_to_num(as_matrix(table.drop(columns=target))))
    y = labels_of(table[target], task)
    if task == "regression":
        SGDRegressor().partial_fit(x, y)
    else:
        SGDClassifier("log_loss").partial_fit(x, y, np.unique(y))


def main(job: str, data: str, target: str, task: str) -> None:
    if job == "read":
        read(data)
    elif job == "stream":
        learn_in_one_pass(data, target, task)
    else:
        import lightgbm

        booster = lightgbm.Booster(model_file="bare.txt")
        matrix = as_matrix(read(data).drop(columns=target, errors="ignore"))
        results = explain(booster, matrix) if job == "explain" else booster.predict(matrix)
        pd.DataFrame(results.reshape(len(matrix), -1)).to_csv(sys.stdout, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
