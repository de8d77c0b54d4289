"""Who races: each entrant's packages, and how it fits, predicts and stores a model.

This file also runs inside the peers' environments, so each library is imported by its own class.
"""

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import pandas as pd


@dataclass(frozen=True)
class Job:
    target: str
    task: str
    seconds: float
    folder: Path
    options: dict[str, Any]

    @property
    def metric(self) -> str:
        return {"binary": "roc_auc", "multiclass": "log_loss", "regression": "rmse"}[self.task]


class Runner(Protocol):
    def fit(self, train: pd.DataFrame, job: Job) -> None: ...

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        """One column per class label, or a single column for regression."""

    def store(self) -> Path: ...


class Ours:
    def __init__(self) -> None:
        from automl import fit

        self._fit = fit

    def fit(self, train: pd.DataFrame, job: Job) -> None:
        self.job = job
        self.model = self._fit(
            train, target=job.target, task=job.task, time_budget=job.seconds, **job.options
        )

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        if self.job.task == "regression":
            return pd.DataFrame(self.model.predict(rows))
        return pd.DataFrame(self.model.predict_proba(rows), columns=self.model.classes_)

    def store(self) -> Path:
        self.model.save(self.job.folder / "model.automl")
        return self.job.folder / "model.automl"


class Flaml:
    def __init__(self) -> None:
        from flaml import AutoML

        self.model = AutoML()

    def fit(self, train: pd.DataFrame, job: Job) -> None:
        self.job = job
        self.model.fit(
            train.drop(columns=job.target),
            train[job.target],
            task="regression" if job.task == "regression" else "classification",
            metric=job.metric,
            time_budget=job.seconds,
            seed=0,
            verbose=0,
            **job.options,
        )

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        if self.job.task == "regression":
            return pd.DataFrame(self.model.predict(rows))
        return pd.DataFrame(self.model.predict_proba(rows), columns=self.model.classes_)

    def store(self) -> Path:
        path = self.job.folder / "model.pickle"
        path.write_bytes(pickle.dumps(self.model))
        return path


class AutoGluon:
    def __init__(self) -> None:
        from autogluon.tabular import TabularPredictor

        self._predictor = TabularPredictor

    def fit(self, train: pd.DataFrame, job: Job) -> None:
        self.job = job
        self.model = self._predictor(
            label=job.target,
            problem_type=job.task,
            eval_metric=job.metric,
            path=str(job.folder / "training"),
            verbosity=0,
        ).fit(train, time_limit=job.seconds, **job.options)

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        # Without this AutoGluon reads its models from disk at every call.
        if not getattr(self, "in_memory", None):
            self.in_memory = self.model.persist()
        if self.job.task == "regression":
            return self.model.predict(rows).to_frame()
        return self.model.predict_proba(rows)

    def store(self) -> Path:
        return Path(self.model.clone_for_deployment(str(self.job.folder / "deployed")))


@dataclass(frozen=True)
class Entrant:
    runner: type[Runner]
    environment: str | None  # None is the environment that runs the race
    options: dict[str, Any]


ENVIRONMENTS = {
    "flaml": ["flaml[automl]==2.8.0", "pandas<3"],
    "autogluon": ["autogluon.tabular[lightgbm,catboost,xgboost,fastai,tabm,realmlp,ray]==1.6.3"],
}

ENTRANTS = {
    "automl": Entrant(Ours, None, {}),
    "automl-single": Entrant(Ours, None, {"ensemble": False}),
    "flaml": Entrant(Flaml, "flaml", {}),
    "autogluon-best": Entrant(AutoGluon, "autogluon", {"presets": "best_quality_v150"}),
    "autogluon-default": Entrant(AutoGluon, "autogluon", {}),
}
