import copy
import logging

import numpy as np
import optuna
import pytest
from optuna import visualization
from optuna.distributions import FloatDistribution
from optuna.trial import TrialState
from synthetic import ROOT, labelled, quick

import automl


@pytest.fixture(scope="module")
def model():
    options = quick("lightgbm", "logistic", trials=16, cv=2, n_jobs=1)
    return automl.fit(labelled(["no", "yes"], 150), "grade", **options)


def test_the_studies_hold_the_leaderboards_trials(model):
    board, studies = model.leaderboard_.set_index("model"), model.studies_
    trials = {t.user_attrs["model"]: t for study in studies.values() for t in study.trials}
    assert sorted(trials) == sorted(board.index)
    for name, row in board.iterrows():
        trial = trials[name]
        assert trial.state == {"done": TrialState.COMPLETE, "pruned": TrialState.PRUNED}[row.status]
        assert trial.value == row.score
        assert all(row.params.get(key, value) == value for key, value in trial.params.items())
        assert trial.duration.total_seconds() > 0
    leader = next(iter(studies.values()))
    assert isinstance(leader, optuna.Study)
    assert leader.best_value == board.score[board.status == "done"].max()
    folds = list(leader.best_trial.intermediate_values.values())
    assert np.mean(folds) == pytest.approx(board.fold_mean[leader.best_trial.user_attrs["model"]])
    strength = studies["logistic"].best_trial.distributions["C"]
    assert isinstance(strength, FloatDistribution) and strength.log


@pytest.mark.parametrize(
    "plot",
    [
        "optimization_history",
        "param_importances",
        "slice",
        "parallel_coordinate",
        "intermediate_values",
        "timeline",
    ],
)
def test_optuna_draws_them(model, plot):
    assert getattr(visualization, f"plot_{plot}")(model.studies_["logistic"]).data


def test_a_stored_model_has_the_same_studies(model, tmp_path):
    model.save(tmp_path / "model.automl")
    loaded = automl.load(tmp_path / "model.automl").studies_
    assert {n: s.trials for n, s in loaded.items()} == {
        n: s.trials for n, s in model.studies_.items()
    }


def test_a_file_that_holds_no_search_spaces_still_has_studies():
    model = automl.load(ROOT / "tests/stored/blend_counts.automl")
    assert min(study.best_value for study in model.studies_.values()) == model.leaderboard_.score[0]


def test_trials_are_logged_and_optuna_stays_silent(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("optuna"), "propagate", True)
    with caplog.at_level(logging.INFO, "automl"):
        model = automl.fit(labelled(["no", "yes"], 60), "grade", **quick("logistic", n_jobs=1))
        assert list(model.studies_) == ["logistic"]
    assert {record.name for record in caplog.records} == {"automl"}
    assert "logistic_0: ROC AUC" in caplog.text
    assert optuna.logging.get_verbosity() == logging.INFO


def test_a_grid_keeps_its_settings_and_its_failures():
    spaces = {"logistic": {"C": [-1.0, 0.1, 10.0]}}
    options = quick("logistic", trials=3, n_jobs=1, metric="log_loss", spaces=spaces)
    model = automl.fit(labelled(["no", "yes"], 60), "grade", **options)
    study = model.studies_["logistic"]
    states = {trial.params["C"]: trial.state for trial in study.trials}
    assert states[-1.0] == TrialState.FAIL and len(states) == 3
    assert study.best_params == {"C": model.leaderboard_.params[0]["C"]}


def test_a_refit_keeps_the_settings_in_its_studies(model):
    name = model.studies_["logistic"].best_trial.user_attrs["model"]
    refitted = copy.deepcopy(model).refit(labelled(["no", "yes"], 100), use=name)
    assert "C" in refitted.studies_["logistic"].best_params
