"""Pickle, skops and MLflow, which stores scikit-learn models with skops."""

import pickle
from dataclasses import replace

import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from synthetic import ROOT

import automl
from automl.runtime import file
from automl.runtime.forms import Pickled

TRUSTED = ["automl.estimators.AutoMLClassifier"]


@pytest.fixture(scope="module")
def model():
    return automl.load(ROOT / "tests/stored/blend_classes.automl")


@pytest.fixture(scope="module")
def rows(model):
    return pd.read_csv(ROOT / "tests/stored/rows.csv")[model.feature_names_in_]


def test_a_pickle_names_none_of_the_inner_classes(model, rows):
    content = pickle.dumps(model)
    assert b"automl.runtime" not in content
    assert_array_equal(pickle.loads(content).predict_proba(rows), model.predict_proba(rows))


def test_skops_needs_to_trust_only_the_estimator(model, rows):
    skops = pytest.importorskip("skops.io")
    loaded = skops.loads(skops.dumps(model), trusted=TRUSTED)
    assert_array_equal(loaded.predict_proba(rows), model.predict_proba(rows))


def test_that_trust_lets_no_pickle_in(model, monkeypatch):
    predictor = model.model_.predictor
    member = predictor.members[0]
    own = replace(member, models=(replace(member.models[0], form=Pickled(b"", "predict")),))
    holder = replace(model.model_, predictor=replace(predictor, members=(own,)))
    assert file.packed(holder) is holder
    with monkeypatch.context() as patch:
        patch.setattr(file, "holds_pickle", lambda _: False)
        patch.setattr(file, "_probe_scores", lambda _: [])
        content = file.packed(holder)
    with pytest.raises(automl.AutoMLError, match="holds a pickled estimator"):
        automl.AutoMLClassifier().__setstate__({"model_": content})


def test_mlflow_saves_and_loads_it(model, rows, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    mlflow = pytest.importorskip("mlflow")
    path = str(tmp_path / "model")
    mlflow.sklearn.save_model(model, path, skops_trusted_types=TRUSTED, pip_requirements=[])
    assert_array_equal(mlflow.pyfunc.load_model(path).predict(rows), model.predict(rows))
    assert mlflow.sklearn.load_model(path).estimate_ == model.estimate_


def test_a_model_pickles_to_the_same_bytes_at_any_time(model, monkeypatch):
    before = pickle.dumps(model)
    monkeypatch.setattr("time.localtime", lambda *_: (2001, 2, 3, 4, 5, 6))
    assert pickle.dumps(model) == before
