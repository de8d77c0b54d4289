from itertools import product
from math import comb

import matplotlib
import numpy as np
import pytest
from synthetic import houses, labelled, quick

import automl
from automl.data.table import Table
from automl.explain.shapley import N_BACKGROUND


@pytest.fixture(scope="module")
def blend():
    table = houses().assign(price=lambda t: t.price + t.area * t.age / 40, site="here")
    return automl.fit(table, "price", **quick("lightgbm", "mlp", "extra_trees", trials=4)), table


def test_values_add_up_to_the_prediction_in_the_users_columns(blend):
    model, table = blend
    rows = table[["site", "noise", "district", "age", "area"]].head(20)
    explanation = model.explain(rows)
    assert explanation.feature_names == list(rows.columns)
    np.testing.assert_allclose(
        explanation.values.sum(1) + explanation.base_values, model.predict(rows)
    )
    site, noise, district, _, area = np.abs(explanation.values).mean(axis=0)
    assert site == 0
    assert area > district > 5 * noise


def test_values_are_close_to_brute_force_shapley_values(blend):
    model, table = blend
    rows, stored = table.head(5), model.model_
    background = stored.sample.values[:N_BACKGROUND]
    cells, n = stored.read(rows).table.values, 4
    exact = np.zeros((5, n))
    for row, present in product(range(5), product([False, True], repeat=n)):
        worth = stored.values(Table(np.where(present, cells[row], background))).mean()
        size = sum(present)
        joins, stays_out = (
            1 / (n * comb(n - 1, max(size - 1, 0))),
            1 / (n * comb(n - 1, min(size, n - 1))),
        )
        exact[row] += worth * np.where(present, joins, -stays_out)
    values = model.explain(rows).values[:, :n]
    assert np.abs(values - exact).mean() < 0.05 * np.abs(exact).mean()


@pytest.mark.parametrize("labels", [["yes", "no"], ["c", "a", "b"]])
def test_for_classes_values_add_up_on_the_link_scale(labels):
    table = labelled(labels)
    model = automl.fit(table, "grade", **quick("lightgbm", "logistic", trials=2))
    explanation, logs = model.explain(table.head(10)), np.log(model.predict_proba(table.head(10)))
    expected = logs[:, 1] - logs[:, 0] if len(labels) == 2 else logs - logs.mean(1, keepdims=True)
    np.testing.assert_allclose(
        explanation.values.sum(1) + explanation.base_values, expected, atol=1e-5
    )


def test_shaps_own_plots_accept_the_explanation(blend):
    import shap

    matplotlib.use("agg")
    model, table = blend
    explanation = model.explain(table.head(30))
    for axes in (
        shap.plots.waterfall(explanation[0], show=False),
        shap.plots.beeswarm(explanation, show=False),
    ):
        assert any(
            "area" in label.get_text() for a in axes.figure.axes for label in a.get_yticklabels()
        )
