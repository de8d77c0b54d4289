"""Intervals, sets, thresholds, groups, evaluation and refits, through the Python front."""

import json
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import get_scorer
from synthetic import ROOT, houses, labelled, quick

import automl
from automl.core.metrics import METRICS
from automl.core.options import Options
from automl.data.files import delimited, read_in_chunks
from automl.ensemble.threshold import choose_threshold
from automl.report.results import Wanted, predict_batches
from automl.runtime.holdout import Holdout
from automl.training import evaluating, new_rows
from automl.training.plan import make_plan
from automl.training.source import inputs_from


def parcels(n_rows, seed):
    """The noise is lopsided, and four times as large by sea, which does not move the mean."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "distance": random.uniform(0, 100, n_rows),
            "route": random.choice(["air", "sea"], n_rows),
            "noise": random.normal(size=n_rows),
        }
    )
    delay = (random.exponential(size=n_rows) - 1) * np.where(table.route == "sea", 8, 2)
    return table.assign(days=20 + table.distance / 2 + delay)


def loans(n_rows, seed):
    """Defaults are rare. Men default more, and height gives their sex away."""
    random = np.random.default_rng(seed)
    is_man, debt = random.random(n_rows) < 0.5, random.normal(size=n_rows)
    chance = 1 / (1 + np.exp(3.5 - 1.5 * debt - 1.5 * is_man))
    return pd.DataFrame(
        {
            "debt": debt,
            "height": random.normal(165 + 14 * is_man, 5),
            "branch": random.choice([f"b{number}" for number in range(60)], n_rows),
            "sex": np.where(is_man, "man", "woman"),
            "age": random.integers(18, 80, n_rows),
            "default": np.where(random.random(n_rows) < chance, "yes", "no"),
        }
    )


@pytest.fixture(scope="module")
def shipper():
    return automl.fit(parcels(3000, 0), "days", **quick("ridge", "decision_tree", trials=4))


@pytest.fixture(scope="module")
def lender():
    table = loans(3000, 0)
    table.loc[:99, "default"] = None
    options = quick("logistic", metric="recall", miss_cost=9, protected=["sex", "AGE"])
    return automl.fit(table, "default", test=loans(4000, 1), **options)


@pytest.fixture(scope="module")
def grader():
    table = labelled(list("abcdefgh"), 1500)
    return automl.fit(table, "grade", test=table.head(200), **quick("logistic"))


@pytest.mark.parametrize("claim", [0.5, 0.8, 0.95])
def test_intervals_hold_their_claim_in_calm_and_noisy_rows_alike(shipper, claim):
    new = parcels(8000, 1)
    low, high = shipper.predict_interval(new, claim).T
    predicted, is_held = shipper.predict(new), new.days.between(low, high)
    assert is_held.mean() == pytest.approx(claim, abs=0.03)
    for parts in (new.route, pd.qcut(predicted, 3)):
        assert is_held.groupby(parts).mean().to_numpy() == pytest.approx(claim, abs=0.06)
    widths = pd.Series(high - low).groupby(new.route).mean()
    assert 3 < widths["sea"] / widths["air"] < 5
    assert ((low <= predicted) & (predicted <= high)).all()
    assert np.mean(high - predicted) > 1.4 * np.mean(predicted - low)


def test_intervals_survive_the_file_and_report_what_was_measured(shipper, tmp_path):
    new = parcels(50, 1)
    new.loc[0], new.loc[1, "route"], new.loc[2, "noise"] = np.nan, "rail", np.inf
    shipper.save(tmp_path / "m.automl")
    loaded = automl.load(tmp_path / "m.automl")
    assert np.isfinite(loaded.predict_interval(new)).all()
    np.testing.assert_array_equal(loaded.predict_interval(new), shipper.predict_interval(new))
    assert loaded.predict_interval(new.head(0)).shape == (0, 2)
    measured = {each.claimed: each.measured for each in loaded.coverage_}
    assert measured == pytest.approx({0.8: 0.8, 0.9: 0.9, 0.95: 0.95}, abs=0.01)


@pytest.mark.parametrize(("coverage", "message"), [(90, "such as 0.9"), (0.9999, "too few")])
def test_a_coverage_that_cannot_be_given_is_refused(shipper, coverage, message):
    with pytest.raises(automl.AutoMLError, match=message):
        shipper.predict_interval(parcels(5, 1), coverage)


def test_a_model_from_before_intervals_says_how_to_get_them():
    model = automl.load(ROOT / "tests/stored/ridge.automl")
    with pytest.raises(automl.AutoMLError, match="automl refit"):
        model.predict_interval(ROOT / "tests/stored/rows.csv")


def test_sets_reach_their_claim_with_few_classes(grader):
    new = labelled(list("abcdefgh"), 1500, seed=0).sample(frac=1, random_state=0)
    new = new.assign(noise=np.random.default_rng(1).normal(size=len(new)))
    sets, wider = grader.predict_set(new), grader.predict_set(new, 0.99)
    assert (
        0.9 <= np.mean([grade in each for grade, each in zip(new.grade, sets, strict=True)]) < 0.96
    )
    assert [each[0] for each in sets] == grader.predict(new).tolist()
    assert 1 < np.mean([*map(len, sets)]) < np.mean([*map(len, wider)]) < 4


def test_costs_set_the_threshold_that_predict_and_the_estimate_use(lender):
    new = loans(4000, 1)
    said, is_default = lender.predict(new) == "yes", new.default == "yes"
    assert lender.threshold_ == pytest.approx(0.1)
    assert (said == (lender.predict_proba(new)[:, 1] > 0.1)).all()
    costs = lender.model_.record.threshold.costs
    paid = np.mean(np.where(is_default, 9, 1) * (said != is_default))
    assert paid == pytest.approx(costs.expected, rel=0.2)
    assert costs.expected < 0.7 * min(costs.at_half, costs.naive)
    assert lender.estimate_.value == pytest.approx(said[is_default].mean(), abs=0.07)


@pytest.mark.parametrize(("distortion", "threshold"), [(1, 0.2), (3, 0.2**3)])
def test_the_threshold_leaves_theory_only_for_miscalibrated_probabilities(distortion, threshold):
    random = np.random.default_rng(0)
    chances = random.random(20_000)
    truth, stated = (random.random(20_000) < chances).astype(int), chances**distortion
    made = Holdout(truth, np.column_stack([1 - stated, stated]), np.ones(20_000))
    chosen = choose_threshold(made, METRICS["roc_auc"], None, Options(miss_cost=4))
    assert chosen.value == pytest.approx(threshold, rel=0 if distortion == 1 else 0.4)


def test_protected_columns_stay_out_and_are_reported_with_their_proxies(lender):
    assert [c.name for c in lender.model_.predictor.schema.columns] == ["debt", "height", "branch"]
    sex, age = lender.protected_
    assert [proxy.column for proxy in sex.proxies] == ["height"]
    assert (age.proxies, len(age.groups)) == ((), 4)
    rows = lender.out_of_fold_.join(loans(3000, 0).sex)
    for group in sex.groups:
        own = rows[rows.sex == group.name]
        assert group.n_rows == len(own)
        assert group.predicted[1] == pytest.approx((own.prediction == "yes").mean())
        missed = (own.prediction == "no")[own.actual == "yes"].mean()
        assert group.scores["miss_rate"] == pytest.approx(missed)
    assert [g.name for g in lender.test_.protected[1].groups] == [g.name for g in age.groups]


def test_out_of_fold_rows_line_up_with_the_table(lender):
    rows = lender.out_of_fold_
    assert rows.index.tolist() == list(range(100, 3000))
    assert (rows.actual == loans(3000, 0).default[100:]).all()
    assert rows.fold.value_counts().to_dict() == pytest.approx(dict.fromkeys(range(3), 967), abs=2)
    examples = lender.model_.record.examples
    np.testing.assert_array_equal(examples.cells[:, 0], loans(3000, 0).debt[examples.rows])


def test_the_test_rows_are_scored_and_copies_of_training_rows_are_noticed(lender, grader):
    new = loans(4000, 1)
    recall = (lender.predict(new) == "yes")[new.default == "yes"].mean()
    assert lender.test_.score.value == pytest.approx(recall)
    assert "test_overlap" not in [finding.topic for finding in lender.test_.findings]
    assert "test_overlap" in [finding.topic for finding in grader.test_.findings]


def test_evaluate_is_quiet_on_rows_like_trainings(shipper):
    results = [shipper.evaluate(parcels(40, seed), max_drift=0.1) for seed in range(1, 21)]
    assert not any(result.drifted or result.breaches for result in results)
    assert sum(result.score.standing == "as_expected" for result in results) >= 14


def test_evaluate_ranks_drift_by_weight_and_notices_a_worse_score(shipper):
    new = parcels(1000, 1).eval("noise = noise + 5").eval("distance = distance + 30")
    result = shipper.evaluate(new, max_drift=0.25, worst_score=10)
    assert list(result.drift)[:2] == ["noise", "distance"]
    assert [each.column for each in result.drifted] == ["distance", "noise"]
    assert result.score.standing == "worse"
    assert result.coverage.measured < 0.5
    assert ["'distance'" in text for text in result.breaches] == [True, False]
    unlabelled = shipper.evaluate(new.drop(columns="days"), max_drift=0.25, ignore_drift="distance")
    assert (unlabelled.score, unlabelled.breaches, len(unlabelled.drifted)) == (None, (), 2)
    (lost,) = shipper.evaluate(parcels(100, 1).assign(distance=np.nan)).drifted
    assert lost.change == "blank in 0% of training rows, 100% now"


def test_evaluate_warns_of_classes_that_it_leaves_out(grader):
    new = labelled(list("abcdefgh"), 100, seed=1)
    new.loc[:29, "grade"] = "z"
    result = grader.evaluate(new, ignore_drift=None)
    (caution,) = [finding.text for finding in result.findings if finding.caution]
    assert (result.n_scored, "30 of 100" in caution, "'z'" in caution) == (70, True, True)


def test_a_scorer_of_your_own_scores_new_rows_while_it_is_at_hand(tmp_path):
    scorer, new = get_scorer("neg_median_absolute_error"), houses(100, 1)
    model = automl.fit(houses(), "price", test=new, **quick("ridge", metric=scorer))
    expected = -np.median(np.abs(model.predict(new) - new.price))
    assert model.test_.score.value == pytest.approx(expected)
    model.save(tmp_path / "m.automl")
    loaded = automl.load(tmp_path / "m.automl")
    assert loaded.evaluate(new, report=tmp_path / "e.html").score is None
    assert "a model file does not hold it" in (tmp_path / "e.html").read_text("utf-8")
    with pytest.raises(automl.AutoMLError, match="set_params"):
        loaded.evaluate(new, worst_score=-1)
    result = loaded.set_params(metric=scorer).evaluate(new, worst_score=-1)
    assert (result.score.value, len(result.breaches)) == (pytest.approx(expected), 1)


def test_a_feature_called_weight_does_not_weigh_new_rows_and_text_is_not_vouched_for():
    table = houses().rename(columns={"area": "Weight"})
    table["notes"] = [f"plot {number} by the {place}" for number, place in table.district.items()]
    options = quick("ridge", kinds={"notes": "text"})
    model = automl.fit(table, "price", sample_weight=1 + np.arange(300) % 2, **options)
    result = model.evaluate(table)
    assert result.scores["mae"] == pytest.approx(np.abs(model.predict(table) - table.price).mean())
    assert [each.columns for each in result.findings if each.topic == "text_drift"] == [("notes",)]


@pytest.mark.parametrize("weight", [np.nan, 0])
def test_test_rows_with_bad_weights_are_refused_before_the_search(weight):
    table = houses().assign(w=1.0)
    inputs = inputs_from(table, "price", sample_weight="w", test=table.assign(w=weight))
    with pytest.raises(automl.AutoMLError, match="test rows cannot be scored"):
        make_plan(inputs, Options())


def test_refit_protects_a_new_column_or_does_without_an_old_one(lender):
    model, new = pickle.loads(pickle.dumps(lender)), loans(600, 2).rename(columns={"sex": "gender"})
    with pytest.raises(automl.AutoMLError, match="lack the protected column 'sex'"):
        model.refit(new)
    model.refit(new, protected=["gender"])
    assert [each.column for each in model.protected_] == ["gender"]
    assert [c.name for c in model.model_.predictor.schema.columns] == ["debt", "height", "branch"]


@pytest.mark.parametrize("protected", [["branch"], []])
def test_refit_finds_a_column_that_was_also_the_groups(protected):
    old, new = loans(300, 0), loans(300, 1)
    model = automl.AutoMLClassifier(**quick("logistic", protected=protected, n_jobs=1))
    model.fit(old.drop(columns="default"), old.default, groups=old.branch)
    columns = [column.name for column in model.model_.predictor.schema.columns]
    record = model.refit(new).model_.record
    assert [column.name for column in model.model_.predictor.schema.columns] == columns
    assert [each.column for each in record.protected] == protected
    assert record.roles == {"groups": "branch"}


def test_a_file_is_evaluated_in_chunks_as_it_would_be_whole(shipper, lender, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "HEAD_BYTES", 2**12)
    monkeypatch.setattr(evaluating, "read_in_chunks", partial(read_in_chunks, chunk_bytes=2**12))
    monkeypatch.setattr(new_rows, "_SAMPLED_CELLS", 0)
    monkeypatch.setattr(new_rows, "_FEWEST_SAMPLED", 300)
    for model, new in (shipper, parcels(900, 1)), (lender, loans(900, 1)):
        new = new.round(3)
        new.iloc[450:, 0] += 1_000
        new.to_csv(tmp_path / "new.csv", index=False)
        cut = evaluating.evaluate_file(
            model.model_, tmp_path / "new.csv", None, evaluating.Limits()
        )
        whole = model.evaluate(new)
        assert (cut.drift, cut.findings) == (whole.drift, whole.findings)
        assert (cut.n_scored, cut.coverage.measured) == (900, whole.coverage.measured)
        assert cut.scores == pytest.approx(whole.scores)
        assert [each.column for each in cut.drifted] == [new.columns[0]]
        assert len(cut.protected) == len(model.protected_)


def test_results_do_not_depend_on_how_the_rows_are_cut(lender):
    new = loans(300, 2)
    new.loc[100:199, "debt"] = np.nan  # a whole piece, which alone would be refused
    pieces = [new[start : start + 100] for start in (0, 100, 200)]
    for wanted in [Wanted(coverage=0.9), Wanted(top=120, reasons=1)]:
        cut = pd.concat(each.results for each in predict_batches(lender.model_, pieces, wanted))
        pd.testing.assert_frame_equal(cut, lender.predict_table(new, **vars(wanted)))
    assert cut.index.tolist() == np.argsort(-lender.predict_proba(new)[:, 1])[:120].tolist()
    with pytest.raises(automl.AutoMLError, match="relies on 'debt'"):
        list(predict_batches(lender.model_, [pieces[1]] * 2, Wanted()))


def test_the_top_of_several_classes_needs_one_named(grader):
    new = houses(50, 1)
    assert set(grader.predict_table(new, top=3, top_class="h").prediction) == {"h"}
    with pytest.raises(automl.AutoMLError, match="top_class"):
        grader.predict_table(new, top=3)


def test_refit_keeps_the_recipes_and_measures_everything_again(shipper):
    model = pickle.loads(pickle.dumps(shipper))
    new = parcels(600, 1).eval("days = 3 * days")
    model.refit(new.drop(columns="days").assign(late=1.0 * (new.days > 150)), new.days.to_numpy())
    recipes = {t.name: t.params for t in shipper.model_.record.trials if t.weight}
    assert {trial.name: trial.params for trial in model.model_.record.trials} == recipes
    assert list(model.feature_names_in_) == ["distance", "route", "noise"]
    assert model.estimate_.value == pytest.approx(3 * shipper.estimate_.value, rel=0.2)
    later = parcels(2000, 2)
    is_held = (3 * later.days).between(*model.predict_interval(later).T)
    assert is_held.mean() == pytest.approx(0.9, abs=0.04)


def test_any_leaderboard_row_can_take_over(shipper):
    board = shipper.leaderboard_
    row = board[board.family == "decision_tree"].iloc[0]
    tree = shipper.using(row.model)
    assert [member.name for member in tree.model_.predictor.members] == [row.model]
    assert tree.estimate_.value == pytest.approx(row.score, rel=0.02)
    assert sorted(tree.leaderboard_.model) == sorted(board.model)
    assert shipper.model_.predictor.members[0].family == "ridge"
    with pytest.raises(automl.AutoMLError, match="Did you mean"):
        shipper.using("ridge")
    with pytest.raises(automl.AutoMLError, match="leaderboard has no 3"):
        shipper.using(3)
    with pytest.raises(automl.AutoMLError, match="does not hold its training rows"):
        pickle.loads(pickle.dumps(shipper)).using(row.model)


def test_a_notebook_shows_the_compact_report_once_fitted(shipper):
    assert "days" in shipper._repr_mimebundle_()["text/html"]
    assert "AutoMLRegressor" in automl.AutoMLRegressor()._repr_html_()
    assert "days" in json.dumps(shipper.figures(), allow_nan=False)
