"""Who races: each entrant's packages, and how it fits, predicts and stores a model.

This file also runs inside the peers' environments, so each library is imported by its own class.
"""

import os
import pickle
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import joblib
import pandas as pd
from tables import predictions_of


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
    """From the file, in a new process, so that reading and the workers' start both count."""

    def __init__(self) -> None:
        from automl import fit, load

        self._fit, self._load = fit, load

    def fit(self, train: pd.DataFrame, job: Job) -> None:
        self.job = job
        options = {"time_budget": job.seconds, "journal": job.folder / "model.journal"}
        self.model = self._fit("train.csv", job.target, task=job.task, **options | job.options)

    def own_measures(self) -> dict[str, Any]:
        self.model.save(self.store())
        self.model = self._load(self.store())
        time.sleep(0.3)  # the workers' time counts once they are gone
        spent = os.times()
        cores = (spent.children_user + spent.children_system) / self.model.model_.record.seconds
        return {"busy_share": cores / joblib.cpu_count()} | self._search_facts()

    def _search_facts(self) -> dict[str, Any]:
        """How far the tuner got, and the survey's best pick against the best challenger."""
        board = self.model.leaderboard_
        facts: dict[str, Any] = {"trials": len(board), "tpe_trials": sum(board.origin == "tuned")}
        roles = {choice.family: choice.role for choice in self.model.selection_.choices}
        done = board[board.status == "done"]
        best = done.groupby(done.family.map(roles)).first()
        if {"survey", "challenger"} <= set(best.index):
            errors = 1 - best.score if self.job.task == "binary" else best.score
            facts |= {"survey_pick": best.family.survey, "challenger": best.family.challenger}
            facts["pick_ratio"] = errors.survey / errors.challenger
        return facts

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        return predictions_of(self.model, rows, self.job.task)

    def store(self) -> Path:
        return self.job.folder / "model.automl"


class Flaml:
    def __init__(self) -> None:
        from flaml import AutoML

        self.model = AutoML()

    @staticmethod
    def _plainly_named(rows: pd.DataFrame) -> pd.DataFrame:
        """FLAML hands names to LightGBM, which refuses punctuation."""
        return rows.set_axis([f"x{position}" for position in range(rows.shape[1])], axis=1)

    def fit(self, train: pd.DataFrame, job: Job) -> None:
        self.job = job
        self.model.fit(
            self._plainly_named(train.drop(columns=job.target)),
            train[job.target],
            task="regression" if job.task == "regression" else "classification",
            metric=job.metric,
            time_budget=job.seconds,
            seed=0,
            verbose=0,
            **job.options,
        )

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        rows = self._plainly_named(rows)
        return predictions_of(self.model, rows, self.job.task)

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
    "automl-1ms": Entrant(Ours, None, {"max_latency_ms": 1}),
    "flaml": Entrant(Flaml, "flaml", {}),
    "autogluon-best": Entrant(AutoGluon, "autogluon", {"presets": "best_quality_v150"}),
    "autogluon-default": Entrant(AutoGluon, "autogluon", {}),
}
