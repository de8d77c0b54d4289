import os
import signal
import time
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import fbeta_score, get_scorer, make_scorer
from sklearn.model_selection import ShuffleSplit
from synthetic import houses, labelled, quick

import automl
from automl.families.catalogue import all_families
from automl.families.family import Start
from automl.search.tuner import N_STARTUP_TRIALS
from automl.search.workers import worker_count

RIDGE = all_families()["ridge"]


def broken(name, **changes):
    return replace(RIDGE, name=name, starts=lambda work: RIDGE.starts(work)[:1], **changes)


def outcome_of(model, family):
    return model.leaderboard_.set_index("family").loc[[family]].iloc[0]


def test_a_seed_gives_the_same_model_on_any_number_of_cores():
    table = labelled(["low", "high"], 200)
    options = quick("lightgbm", "svm_rbf", "logistic", trials=16, cv=2)
    one, three = (automl.fit(table, "grade", n_jobs=n, **options) for n in (1, 3))
    np.testing.assert_array_equal(one.predict_proba(table), three.predict_proba(table))
    assert one.leaderboard_.params.tolist() == three.leaderboard_.params.tolist()
    assert one.estimate_ == three.estimate_
    other = automl.fit(table, "grade", random_state=1, **options)
    assert other.estimate_ != one.estimate_


def test_the_default_search_blends_and_gives_the_surveys_picks_their_trial():
    model = automl.fit(houses(), "price", **quick(trials=9))
    board = model.leaderboard_
    assert len(board) == 9
    assert {"svm_rbf", "random_forest"} <= set(board.family)
    assert (board.weight > 0).sum() > 1
    assert board.weight.sum() == pytest.approx(1)
    fresh = houses(seed=1)
    assert model.score(fresh, fresh.price) > 0.95


def test_the_tuner_gets_past_its_start_up_trials_and_prunes():
    board = automl.fit(houses(), "price", **quick("svm_rbf", trials=24)).leaderboard_
    assert (board.origin == "tuned").sum() >= 24 - N_STARTUP_TRIALS - 4
    assert (board.status == "pruned").any()
    assert board.score[0] < board[board.origin == "portfolio"].score.min()
    assert len({params["prep.focus"] for params in board.params}) > 1


def test_without_the_ensemble_the_winner_is_refitted_alone():
    model = automl.fit(houses(), "price", ensemble=False, **quick("ridge", "lightgbm", trials=3))
    (member,) = model.model_.predictor.members
    assert (member.name, len(member.models)) == (model.leaderboard_.model[0], 1)
    assert model.model_.record.winner == member.name


@pytest.mark.parametrize(
    ("fit", "note"),
    [
        (lambda job: 1 / 0, "ZeroDivisionError"),
        (
            lambda job: os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM)),
            "worker died",
        ),
    ],
    ids=["raises", "killed"],
)
def test_a_candidate_that_crashes_is_recorded_and_passed_over(fit, note):
    model = automl.fit(
        houses(), "price", **quick(broken("crasher", fit=fit), "ols", trials=2, cv=0.3)
    )
    assert outcome_of(model, "crasher").status == "failed"
    assert note in outcome_of(model, "crasher").note
    assert outcome_of(model, "ols").weight == 1


def test_a_candidate_that_overruns_is_killed_and_a_stand_in_returned():
    table, sleeper = houses(), broken("sleeper", fit=lambda job: time.sleep(600))
    automl.fit(table, "price", **quick("ols"))  # so that the workers are up
    model = automl.fit(table, "price", models=[sleeper], time_budget=2)
    assert outcome_of(model, "sleeper").status == "timed_out"
    assert "safety_net" in [finding.topic for finding in model.model_.record.findings]
    assert model.score(table, table.price) > 0.9


def test_a_fold_that_fails_while_another_runs_does_not_spoil_the_refit():
    def fit(job):
        time.sleep(600 * (job.seed % 2))
        raise ZeroDivisionError

    last = replace(broken("uneven", fit=fit), starts=lambda work: [Start(200)])
    model = automl.fit(houses(), "price", **quick("ols", last, trials=2, cv=2) | {"n_jobs": 2})
    assert outcome_of(model, "ols").weight == 1


def test_when_every_candidate_fails_the_error_says_how():
    with pytest.raises(automl.AutoMLError, match=r"Every candidate failed.*ZeroDivisionError"):
        automl.fit(houses(), "price", **quick(broken("crasher", fit=lambda job: 1 / 0)))


def test_a_candidate_too_large_for_memory_is_skipped_with_the_reason():
    model = automl.fit(
        houses(), "price", **quick(broken("hog", memory=lambda work: 1e15), "ols", trials=2)
    )
    assert outcome_of(model, "hog").status == "skipped"
    assert "GB of memory" in outcome_of(model, "hog").note


def test_the_search_stops_when_more_cannot_help():
    table = houses(120)
    exhausted = automl.fit(table, "price", models=["ols"], time_budget=600)
    assert exhausted.model_.record.stopped_because == "nothing was left to try"
    stale = automl.fit(table, "price", models=["lasso"], time_budget=600, cv=0.3)
    assert "no real gain" in stale.model_.record.stopped_because


def test_a_kernel_machine_past_its_size_approximates_and_says_so():
    table, small = houses(), replace(all_families()["svm_rbf"], name="small_svm", exact_rows=50)
    model = automl.fit(table, "price", **quick(small))
    assert "approximated" in model.leaderboard_.note[0]
    assert model.score(table, table.price) > 0.9


def test_lists_in_a_users_space_make_a_grid():
    space = {"ridge": {"alpha": [0.1, 1e4], "prep.numbers": ["standard", "robust"]}}
    board = automl.fit(houses(), "price", spaces=space, **quick("ridge", trials=50)).leaderboard_
    tried = {(params["alpha"], params["prep.numbers"]) for params in board.params}
    assert tried == {(0.1, "standard"), (0.1, "robust"), (1e4, "standard"), (1e4, "robust")}
    assert board.params[0]["alpha"] == 0.1


def test_a_users_scorer_and_splitter_plug_in():
    table, scorer = labelled(["low", "top"]), make_scorer(fbeta_score, beta=2, pos_label="top")
    options = quick("logistic", cv=ShuffleSplit(2, test_size=0.4, random_state=0))
    model = automl.fit(table, "grade", metric=scorer, **options)
    assert len(model.model_.record.trials[0].fold_scores) == 2
    assert model.estimate_.value == pytest.approx(scorer(model, table, table.grade), abs=0.06)


def test_a_scorer_may_be_undefined_on_folds_that_lack_a_rare_class():
    table = labelled(["low", "top"])
    table.loc[:1, "grade"] = "rare"
    model = automl.fit(table, "grade", metric=get_scorer("neg_log_loss"), **quick("logistic"))
    assert model.estimate_.value == pytest.approx(-model.model_.record.scores["log_loss"], abs=0.05)
    with pytest.raises(automl.AutoMLError, match="cannot score this target"):
        automl.fit(table, "grade", metric=get_scorer("f1"), **quick("logistic"))


def test_a_refit_that_is_cut_short_does_not_replace_the_validated_model():
    lightgbm = all_families()["lightgbm"]

    def fit_with_no_time_for_a_refit(job):
        if job.valid is None:
            object.__setattr__(job, "deadline", 0)
        return lightgbm.fit(job)

    table, hurried = houses(), replace(lightgbm, name="hurried", fit=fit_with_no_time_for_a_refit)
    model = automl.fit(table, "price", ensemble=False, **quick(hurried))
    assert "no_refit" in [finding.topic for finding in model.model_.record.findings]
    assert model.score(table, table.price) > 0.9


def test_worker_counts_follow_the_usable_cores(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert [worker_count(n) for n in (None, -1, -5, 3)] == [1, 1, 1, 3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time_budget": -1}, "time_budget must be a positive number"),
        ({"time_budget": None}, "needs max_trials"),
        ({"time_bugdet": 5}, "Did you mean 'time_budget'"),
        ({"models": "ridge"}, "models must be a list"),
        ({"monotone": {"district": 1}}, "'district' was read as category"),
        ({"spaces": {"ridge": {"prep.number": "robust"}}}, "Did you mean 'numbers'"),
        ({"models": ["lightgbm"], "spaces": {"lightgbm": {"num_leafs": [7]}}}, "'num_leaves'"),
        ({"time_budget": True}, "time_budget must be a positive number"),
        ({"ensemble": houses().area > 0}, "ensemble must be true or false"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(automl.AutoMLError, match=message):
        automl.fit(houses(), "price", **options)
