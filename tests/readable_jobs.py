"""Fits one family to a whole frame, as the refit of a readable model does, without a search."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from automl.core.options import Options
from automl.data.preparation import prepare
from automl.families.catalogue import all_families
from automl.families.job import Job, Rows
from automl.features.fold import Fold
from automl.features.views import encode
from automl.runtime.predictor import Link
from automl.runtime.words import Corpus


@dataclass
class Refit:
    job: Job
    form: object
    details: list

    @property
    def detail(self):
        (only,) = self.details
        return only

    def scores(self, frame):
        encoded = self.job.encoded
        values = encoded.fold.dataset.schema.parse(frame).table.values
        return self.form(encoded.view(values, encoded.fold.corpus))

    def predictions(self, frame):
        return self.job.encoded.fold.link.predictions(self.scores(frame))


def refit(name, frame, y, *, weights=None, monotone=(), prep=(), loss="squared", **params):
    family, y = all_families()[name], pd.Series(y, name="y")
    dataset = prepare(
        frame,
        y,
        Options(keep=list(frame)),
        task="regression" if y.dtype == float else "classification",
        weights=None if weights is None else pd.Series(weights, name="weight"),
    )
    target, names = dataset.target, [column.name for column in dataset.schema.columns]
    link = Link(target.task, target.centre, target.scale)
    directions = {names.index(column): sign for column, sign in dict(monotone).items()}
    fold = Fold(dataset, link, Corpus(dataset.table.texts), np.arange(len(y)), 0, directions)
    encoded = encode(replace(family.view, **dict(prep)), fold)
    job = Job(
        task=target.task,
        n_classes=len(target.labels),
        loss="log_loss" if target.labels else loss,
        train=Rows(encoded.x, fold.y, dataset.weights),
        valid=None,
        encoded=encoded,
        params=params,
        seed=0,
        inspected=True,
    )
    fitted = family.fit(job)
    return Refit(job, family.export(fitted, job), list(family.inspect(fitted, job)))


def loans(n_rows=1500, seed=0):
    """Mixed columns with blanks, and a risk that is U-shaped in age and ignores `noise`."""
    random = np.random.default_rng(seed)
    days = random.integers(0, 1000, n_rows)
    frame = pd.DataFrame(
        {
            "age": random.integers(18, 80, n_rows).astype(float),
            "income": random.lognormal(10, 0.6, n_rows).round(2),
            "job": random.choice(["clerk", "=cmd()", "<b>chef</b>", "nurse"], n_rows),
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
            "noise": random.normal(size=n_rows),
        }
    )
    frame.loc[random.random(n_rows) < 0.1, "income"] = np.nan
    frame.loc[random.random(n_rows) < 0.05, "job"] = None
    risk = (
        ((frame.age - 49) / 18) ** 2
        - (np.log(frame.income) - 10).fillna(-1.5)
        + 1.5 * (frame.job == "=cmd()")
        + 1.5 * (days > 600)
    )
    return frame, (risk - risk.mean()).to_numpy(), random
