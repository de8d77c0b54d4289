"""A folder of benchmark tables, their one split, and the error of each task.

The folder holds manifest.csv (name, task, target) and a NAME.csv.gz or NAME.csv for each row.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score, root_mean_squared_error
from sklearn.model_selection import train_test_split


@dataclass(frozen=True)
class Table:
    name: str
    task: str
    target: str
    path: Path

    def read(self) -> pd.DataFrame:
        """Every cell as the text in the file."""
        return pd.read_csv(self.path, dtype=str, keep_default_na=False)

    def split(self) -> list[pd.DataFrame]:
        """Two thirds to train on, and a third to test."""
        rows = self.read()
        strata = None if self.task == "regression" else rows[self.target]
        return train_test_split(rows, test_size=1 / 3, random_state=0, stratify=strata)


def tables_in(folder: Path, only: list[str] | None = None) -> list[Table]:
    return [
        Table(row.name, row.task, row.target, next(folder.glob(f"{row.name}.csv*")))
        for row in pd.read_csv(folder / "manifest.csv").itertuples()
        if not only or row.name in only
    ]


def predictions_of(model: Any, rows: pd.DataFrame, task: str) -> pd.DataFrame:
    """From a scikit-learn estimator: one column per class label, or one for regression."""
    if task == "regression":
        return pd.DataFrame(model.predict(rows))
    return pd.DataFrame(model.predict_proba(rows), columns=model.classes_)


def error(task: str, truth: pd.Series, predicted: pd.DataFrame) -> float:
    """1 - AUC, log loss or RMSE."""
    if task == "regression":
        return float(root_mean_squared_error(truth.astype(float), predicted.iloc[:, 0]))
    truth, predicted = truth.astype(str), predicted.rename(columns=str)
    if task == "binary":
        label = predicted.columns[-1]
        return float(1 - roc_auc_score(truth == label, predicted[label]))
    # A class that the model never saw, or dropped as rare, gets the floor.
    classes = pd.Index(truth.unique())
    chances = predicted.reindex(columns=classes, fill_value=0.0).to_numpy(float)
    of_truth = chances[np.arange(len(truth)), classes.get_indexer(truth)]
    return float(-np.log(of_truth.clip(1e-15)).mean())
