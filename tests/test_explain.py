import re
from dataclasses import replace
from itertools import product
from math import comb

import matplotlib
import numpy as np
import pandas as pd
import pytest
from synthetic import houses, labelled, quick

import automl
from automl.core.errors import OptionError
from automl.data.schema import Column, Schema
from automl.data.table import Table
from automl.explain.explanation import background_frame
from automl.explain.importance import column_weights
from automl.explain.pilot import FULL, pilot_of
from automl.explain.reasons import reasons
from automl.explain.shapley import background_of, explain
from automl.runtime.forms import Network
from automl.runtime.predictor import FoldModel, Member
from automl.runtime.steps import Affine, Chain, Select
from automl.runtime.view import Block, View

FAMILIES = {
    "lightgbm": {"prep.arithmetic": 20, "prep.crosses": 10, "num_leaves": 16, "rounds": 40},
    "extra_trees": {"n_estimators": 8, "max_features": 0.5},
    "mlp": {"width": 32, "epochs": 60, "activation": "relu", "prep.numbers": "robust"},
}


def tangled(n_rows, seed):
    """Ten columns, correlated and with blanks, of which up to four act together."""
    random = np.random.default_rng(seed)
    a, b, c, d, e, f, g = random.normal(size=(7, n_rows))
    kind, shop = random.choice(list("pqr"), n_rows), random.choice(list("stuvwxyz"), n_rows)
    y = a + 2 * (a > 0) * (b > 0) * (kind == "p") * c + 2 * np.maximum(d - e, c) * (shop < "v")
    columns = {"a": a, "like_a": a + 0.3 * g, "b": b, "c": c, "d": d, "e": e + 0.8 * d}
    columns |= {"f": np.where(g > 1, np.nan, f), "flag": b + f > 0, "kind": kind, "shop": shop}
    return pd.DataFrame(columns).assign(y=y + a * b + random.normal(0, 0.1, n_rows))


def reasons_for(model, frame, n):
    return reasons(model, frame, model.read(frame), n)


def with_members(model, members, **changes):
    return replace(model, predictor=replace(model.predictor, members=tuple(members), **changes))


@pytest.fixture(scope="module")
def models():
    """One model of each family, and their blend."""
    table = tangled(600, seed=0)
    alone = {
        name: automl.fit(table, "y", spaces={name: space}, **quick(name, n_jobs=1)).model_
        for name, space in FAMILIES.items()
    }
    members = [replace(model.predictor.members[0], weight=1 / 3) for model in alone.values()]
    return alone | {"blend": with_members(alone["mlp"], members)}


@pytest.fixture(scope="module")
def prices():
    table = houses()
    random = np.random.default_rng(0)
    words = random.choice(["bright", "damp"], len(table))
    days = random.integers(0, 2000, len(table))
    table = table.assign(
        site="here",
        listed=(pd.Timestamp("2015") + pd.to_timedelta(days, "D")).strftime("%Y-%m-%d"),
        notes=[f"a very {word} house with a view, number {n}" for n, word in enumerate(words)],
        price=table.price + 0.1 * days + 120 * (words == "bright"),
    )
    return automl.fit(table, "price", **quick("lightgbm", n_jobs=1)), table.drop(columns="price")


@pytest.fixture(scope="module", params=[["yes", "no"], ["c", "a", "b"]], ids=["two", "three"])
def grades(request):
    table = labelled(request.param)
    model = automl.fit(table, "grade", **quick("lightgbm", "logistic", trials=2, n_jobs=1))
    return model, table.drop(columns="grade")


def brute_force(model, rows):
    """Shapley's formula over every subset of the columns, against the background rows."""
    background, n = background_of(model).values, rows.shape[1]
    subsets = np.array(list(product([False, True], repeat=n)))
    weights = np.array(
        [[(1 if own else -1) / (n * comb(n - 1, sum(s) - own)) for own in s] for s in subsets]
    )
    values = []
    for row in rows:
        mixes = np.where(subsets[:, None], row, background).reshape(-1, n)
        scores = model.predictor.scores(Table(mixes)).reshape(len(subsets), len(background), -1)
        values.append(weights.T @ scores.mean(axis=1))
    return np.array(values) * model.predictor.link.scale


def error(values, exact):
    return np.abs(values - exact).mean() / np.abs(exact).mean()


@pytest.mark.parametrize("name", [*FAMILIES, "blend"])
def test_values_are_within_a_tenth_of_brute_force(models, name):
    model = models[name]
    table = model.read(tangled(3, seed=1)).table
    assert table.values.shape[1] == 10
    assert error(explain(model, table).values, brute_force(model, table.values)) < 0.1


def test_four_columns_are_exact(grades):
    estimator, frame = grades
    table = estimator.model_.read(frame.head(5)).table
    exact = brute_force(estimator.model_, table.values)
    assert error(explain(estimator.model_, table).values, exact) < 1e-5


def of_forms(model, cells, forms):
    """A model of `cells` whose fold models are these forms, each of all the columns as they are."""
    names, every = [f"x{at}" for at in range(cells.shape[1])], np.arange(cells.shape[1])
    folds = tuple(
        FoldModel(View((Block(every, Chain((Select(every, np.ones(len(every))),))),)), form)
        for form in forms
    )
    schema = Schema(tuple(Column(name, "number") for name in names), tuple(names))
    bias = np.zeros(forms[0](cells[:1]).shape[1])
    model = with_members(model, [Member("made", "made", 1.0, folds)], schema=schema, bias=bias)
    return replace(model, sample=Table(cells))


def network(random, first_layer, n_outputs=1):
    hidden = Affine(first_layer, random.normal(size=first_layer.shape[1]))
    head = Affine(random.normal(size=(first_layer.shape[1], n_outputs)), np.zeros(n_outputs))
    return Network((hidden, head), "relu")


def test_a_column_that_is_read_but_ignored_gets_zero(models):
    random = np.random.default_rng(0)
    cells, first_layer = random.normal(size=(200, 40)), random.normal(size=(40, 8))
    first_layer[[3, 17]] = 0
    model = of_forms(models["mlp"], cells, [network(random, first_layer)])
    sizes = np.abs(explain(model, Table(random.normal(size=(5, 40)))).values).mean(axis=(0, 2))
    assert np.flatnonzero(sizes < 1e-6 * sizes.mean()).tolist() == [3, 17]
    assert sorted(list(column_weights(model))[-2:]) == ["x17", "x3"]


def test_additive_fold_models_are_exact_at_any_width(models):
    random = np.random.default_rng(0)
    cells, slopes = random.normal(size=(200, 60)), random.normal(size=(5, 60, 1))
    model = of_forms(models["mlp"], cells, [Affine(own, np.zeros(1)) for own in slopes])
    rows, means = random.normal(size=(3, 60)), background_of(model).values.mean(axis=0)
    exact = (rows - means)[:, :, None] * slopes.mean(axis=0) * model.predictor.link.scale
    assert error(explain(model, Table(rows)).values, exact) < 1e-5


def test_effects_of_two_columns_are_exact(models):
    random = np.random.default_rng(0)
    first_layer = np.hstack([np.eye(7), np.eye(7)]) + np.roll(np.tile(np.eye(7), 2), 1, axis=0)
    model = of_forms(models["mlp"], random.normal(size=(200, 7)), [network(random, first_layer)])
    rows = random.normal(size=(3, 7))
    assert error(explain(model, Table(rows)).values, brute_force(model, rows)) < 1e-5


def test_1600_columns_and_26_outputs_add_up_and_find_what_matters(models):
    random = np.random.default_rng(0)
    cells, first_layer = 1.0 * (random.random((200, 1600)) < 0.03), random.normal(size=(1600, 4))
    cells[:, :3], first_layer[3:] = random.normal(size=(200, 3)), 0.02 * first_layer[3:]
    model = of_forms(models["mlp"], cells, [network(random, first_layer, n_outputs=26)])
    attributions, link = explain(model, Table(cells[:3])), model.predictor.link
    expected = model.predictor.scores(Table(cells[:3])) * link.scale + link.centre
    np.testing.assert_allclose(attributions.base + attributions.values.sum(1), expected, atol=1e-6)
    assert sorted(list(column_weights(model))[:3]) == ["x0", "x1", "x2"]


def test_a_rows_values_depend_on_neither_its_batch_nor_the_run(models):
    model = models["blend"]
    cells = model.read(tangled(20, seed=2)).table.values
    together, alone = explain(model, Table(cells)), explain(replace(model), Table(cells[13:14]))
    np.testing.assert_allclose(alone.values, together.values[13:14], atol=1e-5)
    assert explain(model, Table(cells[:0])).values.shape == (0, 10, 1)


def test_the_background_stands_for_all_the_stored_rows(models):
    model = models["blend"]
    background, scores = background_of(model), model.predictor.scores(model.sample)
    stored = {row.tobytes() for row in model.sample.values}
    assert len({row.tobytes() for row in background.values} & stored) == len(background)
    by_chance = scores.std() / np.sqrt(len(background))
    assert abs(model.predictor.scores(background).mean() - scores.mean()) < by_chance / 4


def test_values_add_up_in_the_users_columns_with_dates_and_text_folded_back(prices):
    model, frame = prices
    rows = frame.iloc[:20, ::-1]
    explanation = model.explain(rows)
    assert explanation.feature_names == list(rows.columns)
    assert explanation.display_data.tolist() == rows.to_numpy().tolist()
    np.testing.assert_allclose(
        explanation.values.sum(1) + explanation.base_values, model.predict(rows), rtol=1e-6
    )
    size = dict(zip(rows.columns, np.abs(explanation.values).mean(axis=0), strict=True))
    assert size["site"] == 0
    assert size["area"] > min(size["notes"], size["listed"], size["district"]) > 5 * size["noise"]


def test_for_classes_values_add_up_on_the_link_scale(grades):
    model, frame = grades
    explanation, logs = model.explain(frame.head(10)), np.log(model.predict_proba(frame.head(10)))
    expected = logs[:, 1] - logs[:, 0] if logs.shape[1] == 2 else logs - logs.mean(1, keepdims=True)
    np.testing.assert_allclose(
        explanation.values.sum(1) + explanation.base_values, expected, atol=1e-5
    )


@pytest.mark.parametrize(
    ("plot", "part", "expected"),
    [
        ("waterfall", 0, "= district"),
        ("beeswarm", slice(None), "area"),
        ("bar", slice(None), "notes"),
        ("scatter", (slice(None), "district"), "harbour"),
    ],
)
def test_shaps_own_plots_accept_the_explanation(prices, plot, part, expected):
    matplotlib.use("agg")
    import matplotlib.pyplot as plt
    import shap

    model, frame = prices
    getattr(shap.plots, plot)(model.explain(frame.head(30))[part], show=False)
    texts = [text.get_text() for text in plt.gcf().findobj(matplotlib.text.Text)]
    plt.close("all")
    assert any(expected in text for text in texts)


def test_column_weights_are_the_shares_of_the_mean_effects(prices):
    model, frame = prices
    weights, explanation = column_weights(model.model_), model.explain(frame.head(100))
    sizes = pd.Series(np.abs(explanation.values).mean(axis=0), frame.columns).drop("site")
    assert weights == pytest.approx((sizes / sizes.sum()).to_dict(), abs=0.04)
    assert list(weights.values()) == sorted(weights.values(), reverse=True)
    assert column_weights(replace(model.model_)) == weights


def test_reasons_for_an_amount_give_the_users_cells_and_the_effects(prices):
    model, frame = prices
    rows = frame.head(2).assign(area=["195.0", "big"], district=["harbour", "moon"], age=np.nan)
    (first, second, *_), odd = reasons_for(model.model_, rows, 9)
    area, district = model.explain(rows)[0, ["area", "district"]].values
    assert first == f"area is 195.0, which raises price by {area:.0f}"
    assert second == f"district is 'harbour', which raises price by {district:.0f}"
    facts = {reason.rpartition(", which")[0] for reason in odd}
    assert len(facts) == 6
    assert facts > {
        "area is unreadable",
        "age is missing",
        "district is 'moon' (new to the model)",
        f"listed is {rows.listed[1]}",
        f"notes is '{rows.notes[1][:39]}{'…' * (len(rows.notes[1]) > 40)}'",
    }
    assert reasons_for(model.model_, rows, 0) == [[], []]
    with pytest.raises(OptionError, match="reasons must be a whole number from 0"):
        model.predict_table(rows, reasons=-1)


def test_the_top_rows_reasons_read_their_cells_as_the_whole_input_did(prices):
    model, frame = prices
    rows = frame.iloc[[0, 0, 0]].assign(area=["1.234", "80,5", "70,5"])
    (reason,) = model.predict_table(rows, top=1, reasons=1).reason_1
    assert reason.startswith("area is 1.234, which raises price")


def test_no_column_moves_a_predictor_that_fell_back_on_the_naive_guess(prices):
    estimator, frame = prices
    model = with_members(estimator.model_, [])
    table = model.read(frame.head(3)).table
    attributions = explain(model, table)
    assert not attributions.values.any()
    assert model.values(table) == pytest.approx(attributions.base[0])
    assert reasons_for(model, frame.head(2), 3) == [[], []]


def test_reasons_on_a_log_scale_are_in_the_targets_units(prices):
    estimator, frame = prices
    link = replace(estimator.model_.predictor.link, centre=6.0, scale=0.5, logarithmic=True)
    model = with_members(estimator.model_, estimator.model_.predictor.members, link=link)
    table = model.read(frame.head(3)).table
    changes = model.values(table) - np.expm1(explain(model, table).base)
    for said, change in zip(reasons_for(model, frame.head(3), 9), changes, strict=True):
        found = [re.search(r"(raises|lowers) price by ([\d.]+)$", reason) for reason in said]
        amounts = [float(match[2]) * (1 if match[1] == "raises" else -1) for match in found]
        assert sum(amounts) == pytest.approx(change, abs=2)


def test_reasons_for_classes_name_the_positive_or_the_predicted_one(grades):
    model, frame = grades
    said = reasons_for(model.model_, frame.head(2).assign(area=[31.5, 199], district="south"), 1)
    effects = {2: ["'yes' more", "'yes' less"], 3: ["'c' more", "'b' more"]}[len(model.classes_)]
    assert said == [
        [f"area is 31.5, which makes {effects[0]} likely"],
        [f"area is 199, which makes {effects[1]} likely"],
    ]


def test_the_base_value_is_the_mean_prediction_for_the_background_frame(prices):
    model, frame = prices
    base = model.explain(frame.head(1)).base_values[0]
    assert model.predict(background_frame(model.model_)).mean() == pytest.approx(base)


def test_columns_too_many_to_walk_borrow_their_effects_and_still_add_up():
    random = np.random.default_rng(0)
    x = pd.DataFrame(random.normal(size=(300, 60))).add_prefix("x")
    model = automl.fit(x, x @ np.linspace(3, 0.5, 60), **quick("ridge")).model_
    rows, hurried = model.read(x[:40]).table, replace(FULL, most_for_one_round=20)
    assert len(pilot_of(model, hurried).skipped) == 50
    rough, exact = explain(model, rows, hurried), explain(model, rows)
    assert np.allclose(rough.values.sum(axis=1), exact.values.sum(axis=1), atol=1e-4)
    assert np.abs(rough.values - exact.values).mean() < 0.1 * np.abs(exact.values).mean()
