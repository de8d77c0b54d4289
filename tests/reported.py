"""Fitted models whose names and values hold markup, and ways to vary them without fitting again."""

from dataclasses import replace
from functools import cache
from html.parser import HTMLParser

import numpy as np
import pandas as pd

import automl
from automl.core.findings import Finding
from automl.data.schema import Column
from automl.explain.shapley import Attributions
from automl.report.page import write_report
from automl.runtime.decisions import Coverage, GroupOutcome, Protected, Proxy
from automl.runtime.evaluation import Drifted, Evaluation, Score
from automl.runtime.holdout import Holdout
from automl.runtime.profile import profile_of
from automl.runtime.record import TrialRecord

TASKS = ("binary", "multiclass", "regression")
MARKUP = '<img src=x onerror="document.title=1">'
PRICE = "价格 $_a$ </svg>"
TARGET = "<script>y</script>"


@cache
def fitted(task):
    random, n = np.random.default_rng(0), 150
    price, kind = random.normal(size=n), random.choice(["<b>a</b>", "b", "c"], n)
    truth = 2 * price + (kind == "b") + random.normal(size=n) / 2
    targets = {
        "binary": np.where(truth > 1, "<i>late</i>", "paid"),
        "multiclass": np.array(["<u>低</u>", "mid", "high"])[np.digitize(truth, [-1, 1])],
        "regression": truth,
    }
    table = {
        PRICE: np.where(random.random(n) < 0.05, np.nan, price),
        MARKUP: kind,
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 400, n), "D"),
        TARGET: targets[task],
    }
    linear = "ridge" if task == "regression" else "logistic"
    options = {"time_budget": None, "max_trials": 2, "n_jobs": 1, "cv": 3, "models": [linear]}
    return automl.fit(pd.DataFrame(table), target=TARGET, **options).model_


def recorded(model, **changes):
    return replace(model, record=replace(model.record, **changes))


def predicting(model, **changes):
    return replace(model, predictor=replace(model.predictor, **changes))


def trial(number, score, family="mlp", origin="tuned", status="done", folds=None, **more):
    return TrialRecord(number, family, {}, origin, status, score, folds or (score,), 1, 1, **more)


def calibrated(chances, weights=None):
    """Rows that are positive as often as their chances say."""
    truth = (np.random.default_rng(1).random(len(chances)) < chances).astype(int)
    weights = np.ones(len(chances)) if weights is None else weights
    return Holdout(truth, np.column_stack([1 - chances, chances]), weights)


def groups(model):
    """Two large groups that the model treats differently, and a small one further out."""
    n_classes = len(model.predictor.target.labels)

    def outcomes(last):
        return (*[(1 - last) / max(n_classes - 1, 1)] * (n_classes - 1), last)

    scores = {"false_alarm_rate": 0.07, "miss_rate": 0.41, "accuracy": 0.83, "mae": 1.25}
    rows = [("<i>f</i>", 500, 0.25, 0.2), ("m", 400, 0.5, 0.6), ("x", 5, 0.9, 0.95)]
    made = (GroupOutcome(name, n, outcomes(a), outcomes(p), scores) for name, n, a, p in rows)
    return Protected("<u>sex</u>", tuple(made), (Proxy(MARKUP, 0.81),))


def evaluation(model, standing="worse", **changes):
    drifted = (Drifted(PRICE, 0.4, 0.7, "above <i>1</i> now"), Drifted(MARKUP, 2.5, 0.1, "new"))
    made = Evaluation(
        n_rows=160,
        n_scored=150,
        scores=model.record.scores,
        drift={MARKUP: 2.5, PRICE: 0.4, "day": 0.01},
        drifted=drifted,
        score=Score(0.612, 0.55, 0.67, standing),
        coverage=Coverage(0.9, 0.72, (0.8, float("nan"), 0.6), 1.5, 150),
        protected=(replace(groups(model), proxies=()),),
        findings=(Finding("unreadable", f"Unreadable: {MARKUP}.", caution=True),),
        breaches=(f"{MARKUP} is past the limit.",),
        source="<i>april</i>.csv",
        holdout=model.record.holdout,
    )
    return replace(made, **changes)


@cache
def with_everything(task):
    model = fitted(task)
    coverage = (Coverage(0.9, 0.912, (0.93, 0.9, 0.88), 2.5, 150),)
    return recorded(model, test=evaluation(model), protected=(groups(model),), coverage=coverage)


def write_large_report(path, monkeypatch):
    """1,600 columns with long names, 26 classes and 500 trials."""
    model, random = fitted("multiclass"), np.random.default_rng(0)
    columns = tuple(Column(f"{'a_long_名前_' * 9}{n}", "number") for n in range(1600))
    sample = replace(model.sample, values=random.normal(size=(200, 1600)))
    effects = random.standard_normal((200, 1600, 26), np.float32).astype(float)
    shap = Attributions(table=sample, values=effects, base=np.zeros(26), unit="score")
    monkeypatch.setattr("automl.report.sections.influence.explain_stored_rows", lambda *_: shap)
    monkeypatch.setattr("automl.report.page.readable_sections", lambda _: [])
    monkeypatch.setattr(type(model), "values", lambda *_: np.full((1, 26), 1 / 26))
    schema = replace(model.predictor.schema, columns=columns)
    labels = tuple(f"{'a_long_class_' * 4}{letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
    model = predicting(
        replace(model, sample=sample, profile=profile_of(sample.values, schema)),
        schema=schema,
        target=replace(model.predictor.target, labels=labels),
    )
    truth, chances = random.integers(26, size=5000), random.dirichlet(np.ones(26), 5000)
    model = recorded(
        model,
        holdout=Holdout(truth, chances, np.ones(5000)),
        examples=Holdout(truth[:200], chances[:200], np.ones(200), cells=sample.values),
        trials=tuple(trial(number, random.random()) for number in range(500)),
    )
    write_report(model, path)


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.source, self.tags, self.attributes, self.text = source, set(), [], ""
        self.feed(source)
        self.text = " ".join(self.text.split())

    @classmethod
    def of(cls, model, folder):
        write_report(model, folder / "report.html")
        return cls((folder / "report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs
        self.text += " " * (tag in ("td", "th", "dd", "dt", "small"))

    def handle_data(self, data):
        self.text += data
