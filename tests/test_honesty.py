"""The estimate, and the kinds of table on which a careless one would be wrong."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, f1_score, root_mean_squared_error
from synthetic import houses, labelled, quick

import automl
from automl.runtime.details import Diagnosis, InterpretabilityCost, NewIdScore


@pytest.fixture
def random():
    return np.random.default_rng(0)


def topics(model):
    return [finding.topic for finding in model.model_.record.findings]


def detail(model, kind):
    return next((d.content for d in model.model_.record.details if type(d.content) is kind), None)


def test_the_interval_covers_the_score_on_new_rows():
    model, fresh = (
        automl.fit(houses(), "price", **quick("ridge", "lightgbm", trials=4)),
        houses(3000, 1),
    )
    estimate = model.estimate_
    assert estimate.low < root_mean_squared_error(fresh.price, model.predict(fresh)) < estimate.high
    assert estimate.signal
    assert estimate.baseline == pytest.approx(fresh.price.std(), rel=0.1)


def test_the_luck_of_many_trials_is_taken_off_the_estimate():
    best_scores, estimates = [], []
    for seed in range(1, 7):
        random = np.random.default_rng(seed)
        table = pd.DataFrame(random.normal(size=(120, 8))).assign(y=random.integers(2, size=120))
        model = automl.fit(table, "y", **quick("knn", "svm_rbf", trials=16))
        best_scores.append(model.leaderboard_.score[0])
        estimates.append(model.estimate_)
    assert np.mean(best_scores) > 0.54
    assert np.median([estimate.value for estimate in estimates]) == pytest.approx(0.5, abs=0.01)
    assert sum(estimate.signal for estimate in estimates) <= 1


@pytest.fixture
def visits(random):
    """Each patient has a level of their own, which nothing but their id reveals."""
    ids = random.integers(60, size=600)
    dose = random.normal(size=600)
    result = 3 * random.normal(size=60)[ids] + dose + random.normal(0, 0.5, 600)
    return pd.DataFrame({"patient": [f"p{i}" for i in ids], "dose": dose, "result": result})


def test_an_id_that_matters_gets_a_score_for_known_and_for_new_ids(visits):
    scores = detail(automl.fit(visits, "result", **quick("lightgbm")), NewIdScore)
    assert scores.column == "patient"
    assert scores.known < 1.6 < 2.2 < scores.new


def test_with_groups_the_estimate_is_for_new_groups(visits):
    model = automl.fit(
        visits, "result", groups=visits.patient, **quick("lightgbm", "catboost", trials=2)
    )
    assert model.estimate_.value > 2.2


def test_copies_of_rows_do_not_flatter_the_score(random):
    once = pd.DataFrame(random.normal(size=(100, 4)).round(3), columns=[*"abcy"])
    model = automl.fit(pd.concat([once] * 3), "y", **quick("extra_trees"))
    assert "duplicates" in topics(model)
    assert model.model_.record.n_rows == 300
    assert not model.estimate_.signal


def daily(random, wander):
    table = pd.DataFrame(
        {"day": pd.date_range("2020-01-01", periods=500), "x": random.normal(size=500)}
    )
    return table.assign(y=table.x + wander * np.arange(500) / 60 + random.normal(0, 0.4, 500))


def test_rows_in_time_order_get_forward_splits_when_that_matters(random):
    table, options = daily(random, wander=3), quick("lightgbm", cv="auto")
    model = automl.fit(table, "y", **options)
    overruled = automl.fit(table, "y", **options | {"cv": "shuffled"})
    assert "time_order" in topics(model)
    assert "forward" in model.model_.record.validation
    assert model.estimate_.value > 2 * overruled.estimate_.value
    assert len(model.model_.predictor.members[0].models) == 1  # refitted, to see the latest rows
    assert "time_order" not in topics(automl.fit(daily(random, wander=0), "y", **options))


def test_forward_validation_finds_no_signal_in_noise_beside_a_wandering_target():
    claims = []
    for seed in range(10):
        random = np.random.default_rng(seed)
        table = pd.DataFrame(random.normal(size=(300, 3))).assign(
            y=random.normal(size=300).cumsum()
        )
        claims.append(automl.fit(table, "y", times=range(300), **quick("ridge")).estimate_.signal)
    assert sum(claims) <= 1


def test_weights_steer_the_model_and_the_estimate(random):
    x, is_trusted = random.normal(size=400), np.arange(400) % 2 == 0
    table = pd.DataFrame({"x": x, "y": np.where(is_trusted, x, -x) + random.normal(0, 0.3, 400)})
    model = automl.fit(table, "y", sample_weight=np.where(is_trusted, 1, 1e-3), **quick("lightgbm"))
    assert model.predict(pd.DataFrame({"x": [1.0]}))[0] == pytest.approx(1, abs=0.3)
    assert model.estimate_.value < 0.5


def test_a_count_target_gets_log_poisson_and_tweedie_forms_and_no_negative_prediction(random):
    table = pd.DataFrame({"x": random.normal(size=400), "z": random.normal(size=400)})
    table["claims"] = random.poisson(np.exp(1.2 * table.x))
    model = automl.fit(table, "claims", **quick("lightgbm", "ridge", trials=11))
    done = model.leaderboard_.query("status == 'done' and score < 0.85 * @table.claims.std()")
    assert {params.get("target") for params in done.params} >= {"log", "poisson", "tweedie"}
    linear = automl.fit(table, "claims", **quick("ols"))
    assert linear.predict(pd.DataFrame({"x": [-50.0], "z": [0.0]}))[0] == 0


@pytest.mark.parametrize(("metric", "centre"), [("rmse", np.mean), ("mae", np.median)])
def test_the_training_loss_follows_the_metric(metric, centre, random):
    table = pd.DataFrame({"x": random.uniform(size=1500)})
    noise = random.exponential(size=1500) ** 2 - 5
    table["y"] = table.x + noise
    model = automl.fit(table, "y", metric=metric, **quick("lightgbm"))
    assert (model.predict(table) - table.x).mean() == pytest.approx(centre(noise), abs=0.3)


@pytest.mark.parametrize("metric", ["rmsle", "mape", "r2", "adjusted_r2", "mse"])
def test_the_other_regression_metrics_can_be_optimised(metric):
    table = houses()
    table.loc[:2, "price"] *= metric != "mape"
    model = automl.fit(table, "price", metric=metric, **quick("ridge", trials=2))
    assert model.estimate_.signal
    assert model.estimate_.value == pytest.approx(model.model_.record.scores[metric], rel=0.1)
    assert ("mape_zeros" in topics(model)) == (metric == "mape")


@pytest.mark.parametrize(
    ("metric", "score"), [("f1", f1_score), ("balanced_accuracy", balanced_accuracy_score)]
)
def test_under_imbalance_the_threshold_suits_the_metric(metric, score, random):
    table = pd.DataFrame({"x": random.normal(size=4000)})
    table["y"] = (table.x + random.normal(0, 1.5, 4000) > 3).astype(int)
    tuned, plain = (automl.fit(table, "y", metric=m, **quick("logistic")) for m in (metric, None))
    assert score(table.y, tuned.predict(table)) > score(table.y, plain.predict(table)) + 0.1


def test_twenty_rows_and_a_class_of_one_give_a_sensible_model():
    table = labelled(["low", "high"], 20)
    table.loc[0, "grade"] = "odd"
    model, fresh = automl.fit(table, "grade", **quick(trials=9)), labelled(["low", "high"], seed=1)
    assert set(model.leaderboard_.status) == {"done"}
    assert list(model.classes_) == ["high", "low", "odd"]
    assert model.score(fresh, fresh.grade) > 0.65


def test_more_columns_than_rows_give_a_sensible_model(random):
    table = pd.DataFrame(random.normal(size=(260, 120)))
    table["y"] = 3 * table[100] - 2 * table[110] + random.normal(0, 0.5, 260)
    model = automl.fit(table[:60], "y", **quick(trials=10))
    assert model.score(table[60:], table.y[60:]) > 0.85


@pytest.mark.parametrize(("factor", "offset"), [(1e51, 0), (1e-48, 0), (1e-2, 9e9)])
def test_extreme_numbers_keep_their_information(factor, offset):
    table = houses()
    table[["area", "price"]] = table[["area", "price"]] * factor + offset
    board = automl.fit(
        table, "price", **quick("xgboost", "extra_trees", "mlp", trials=3)
    ).leaderboard_
    assert (board.score < 0.35 * table.price.std()).all()


def test_infinities_keep_their_information(random):
    ratio = random.choice([np.inf, -np.inf, np.nan, 1, 2, 3], 300)
    table = pd.DataFrame({"ratio": ratio, "y": np.nan_to_num(ratio, nan=2, posinf=9, neginf=-5)})
    model = automl.fit(table, "y", task="regression", keep=["ratio"], **quick("xgboost"))
    np.testing.assert_allclose(model.predict(table), table.y, atol=0.3)


def test_diagnosis_tells_a_hungry_model_from_a_sated_one():
    hungry = detail(automl.fit(houses(), "price", diagnose=True, **quick("extra_trees")), Diagnosis)
    sated = detail(automl.fit(houses(4000), "price", diagnose=True, **quick("ols")), Diagnosis)
    assert (hungry.more_rows_help, sated.more_rows_help) == (True, False)
    assert hungry.scores[0] > hungry.scores[-1]
    assert sated.bias_and_noise == pytest.approx(25**2, rel=0.15)
    assert sated.variance < 0.01 * sated.bias_and_noise


def test_the_cost_of_interpretability_is_measured(random):
    table = pd.DataFrame(random.normal(size=(800, 2)), columns=["a", "b"])
    table["y"] = table.a * table.b + random.normal(0, 0.2, 800)
    cost = detail(automl.fit(table, "y", interpretable=True, **quick("ols")), InterpretabilityCost)
    assert cost.boosted < 0.6 * cost.readable


def test_among_near_ties_the_simplest_readable_model_wins(random):
    table = pd.DataFrame(random.normal(size=(600, 3)), columns=[*"abc"])
    table["y"] = 10 * (table.a > 0) + 0.3 * table.b + random.normal(0, 0.5, 600)
    space = {"decision_tree": {"max_leaf_nodes": [2, 4, 6]}}
    model = automl.fit(
        table, "y", interpretable=True, spaces=space, **quick("decision_tree", trials=3)
    )
    board = model.leaderboard_
    assert board.params[0]["max_leaf_nodes"] > 2
    assert board[board.weight == 1].params.item()["max_leaf_nodes"] == 2
