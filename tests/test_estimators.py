import pickle
import random

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from synthetic import houses, labelled, quick

import automl
from automl import AutoMLClassifier, AutoMLRegressor

EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": (
        "a repeated row can fall in two folds, and a weighted one cannot"
    ),
}


@parametrize_with_checks(
    [AutoMLClassifier(**quick("logistic")), AutoMLRegressor(**quick("ridge"))],
    expected_failed_checks=lambda _: EXPECTED_FAILURES,
    xfail_strict=True,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_works_in_a_pipeline_under_cross_validation():
    table = houses()
    pipeline = make_pipeline(StandardScaler(), AutoMLRegressor(**quick("ridge")))
    assert cross_val_score(clone(pipeline), table[["area", "age"]], table.price, cv=2).min() > 0.6


@pytest.mark.parametrize("labels", [["Yes", "no"], [True, False], [10, -1, 2], ["低", "высокий"]])
def test_labels_come_back_as_given_and_probabilities_follow_classes(labels):
    table = labelled(labels)
    model = automl.fit(table, "grade", **quick("logistic"))
    assert isinstance(model, AutoMLClassifier)
    assert model.classes_.tolist() == sorted(labels)
    assert (model.predict(table) == table.grade).mean() > 0.85
    assert (model.classes_[model.predict_proba(table).argmax(axis=1)] == model.predict(table)).all()


def test_the_callers_data_and_random_state_are_untouched():
    table = houses().set_index(pd.Index(range(600, 0, -2)))
    before = table.copy(deep=True), pickle.dumps(np.random.get_state()), random.getstate()
    automl.fit(table, "price", **quick("ridge", trials=8)).explain(table.head(3))
    pd.testing.assert_frame_equal(table, before[0])
    assert (pickle.dumps(np.random.get_state()), random.getstate()) == before[1:]


def test_a_model_fitted_on_a_frame_scores_a_csv_of_it_alike(tmp_path):
    table = houses().assign(
        built=pd.date_range("2001-01-01", periods=300)
        .to_series()
        .sample(frac=1, random_state=0)
        .values
    )
    table.to_csv(tmp_path / "houses.csv", index=False)
    model = automl.fit(table, "price", **quick("lightgbm"))
    np.testing.assert_array_equal(model.predict(tmp_path / "houses.csv"), model.predict(table))
    assert model.predict(table.head(0)).shape == (0,)


def test_a_column_that_the_model_relies_on_may_not_be_blank_throughout():
    table = houses()
    model = automl.fit(table, "price", **quick("ridge"))
    with pytest.raises(automl.AutoMLError, match="relies on 'area'"):
        model.predict(table.assign(area="twelve"))
    assert np.isfinite(model.predict(table.assign(area=np.nan).head(3))).all()
    assert model.score(table.assign(noise=np.nan), table.price) > 0.9


def test_names_may_be_a_frames_columns_a_set_or_an_array():
    table = houses()
    y, options = table.pop("price"), quick("ridge", n_jobs=1)
    model = automl.AutoMLRegressor(drop=table.columns[:2], **options).fit(table, y)
    assert model.model_.record.options["drop"] == ("area", "age")
    model.refit(table, y, drop={"area", "age", "noise"})
    assert [column.name for column in model.model_.predictor.schema.columns] == ["district"]
    model = automl.fit(houses(), "price", drop=np.array(["area", "age"]), **options)
    assert model.model_.record.options["drop"] == ("area", "age")
