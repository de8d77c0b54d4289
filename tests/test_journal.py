"""Nothing is lost to Ctrl-C or a kill."""

import os
import signal
import subprocess
import sys

import psutil
import pytest
from sklearn.linear_model import Ridge
from synthetic import houses, quick

import automl
from automl.core.metrics import METRICS
from automl.search.journal import Journal
from automl.search.results import Results

posix_only = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


@pytest.fixture
def running_fit(tmp_path):
    """A long fit that has finished its first trial."""
    houses().to_csv(tmp_path / "houses.csv", index=False)
    command = [
        sys.executable,
        "-m",
        "automl",
        "fit",
        "houses.csv",
        "--target",
        "price",
        "--time",
        "600",
    ]
    with psutil.Popen(
        command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        process.first_trial = next(line for line in process.stderr if "RMSE" in line)
        yield process
        if process.poll() is None:
            process.kill()


@posix_only
def test_ctrl_c_returns_the_best_model_so_far(running_fit, tmp_path):
    os.killpg(running_fit.pid, signal.SIGINT)
    assert "Traceback" not in running_fit.stderr.read()
    assert running_fit.wait() == 0
    model, table = automl.load(tmp_path / "model.automl"), houses(seed=1)
    assert model.model_.record.stopped_because == "it was interrupted"
    assert model.score(table, table.price) > 0.9

    n_ended = (model.leaderboard_.status != "timed_out").sum()
    options = {"journal": tmp_path / "model.journal", "resume": True, "max_trials": n_ended + 1}
    resumed = automl.fit(tmp_path / "houses.csv", "price", **options)
    assert resumed.leaderboard_.status.tolist() == ["done"] * (n_ended + 1)


@posix_only
def test_after_a_kill_no_worker_lives_on_and_the_run_resumes(running_fit, tmp_path):
    children = running_fit.children(recursive=True)
    running_fit.kill()
    survivors = psutil.wait_procs(children, timeout=5)[1]
    assert children
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in survivors)

    # Forgetting to resume sets the unfinished journal aside; it does not destroy it.
    data, journal = tmp_path / "houses.csv", tmp_path / "model.journal"
    automl.fit(data, "price", **quick("ridge", journal=journal))
    model = automl.fit(data, "price", journal=f"{journal}.previous", resume=True, max_trials=1)
    assert model.estimate_.signal
    assert any(
        f"{t.name}: RMSE {t.score:.5g}" in running_fit.first_trial
        for t in model.model_.record.trials
    )


def test_resuming_extends_a_finished_run_without_repeating_it(tmp_path):
    options = quick("lightgbm", "ridge", journal=tmp_path / "run.journal")
    first = automl.fit(houses(), "price", **options | {"max_trials": 9}).model_.record.trials
    second = automl.fit(houses(), "price", **options | {"max_trials": 14, "resume": True})
    trials = second.model_.record.trials
    assert [(t.name, t.seconds) for t in trials[:9]] == [(t.name, t.seconds) for t in first]
    assert len({str(trial.params) for trial in trials}) == len(trials) == 14


@pytest.mark.parametrize(
    ("table", "changes", "message"),
    [
        (houses(seed=1), {}, "other data"),
        (houses(), {"metric": "mae"}, "made with metric=None"),
        (houses(), {"journal": "nowhere.journal"}, "no run journal"),
    ],
)
def test_a_journal_of_another_run_is_refused(tmp_path, table, changes, message):
    options = quick("ridge", journal=tmp_path / "run.journal")
    automl.fit(houses(), "price", **options)
    with pytest.raises(automl.AutoMLError, match=message):
        automl.fit(table, "price", resume=True, **options | changes)


def test_a_file_that_is_not_a_journal_is_never_overwritten(tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("my notes")
    with pytest.raises(automl.AutoMLError, match="journal"):
        automl.fit(houses(), "price", **quick("ridge", journal=notes))
    assert notes.read_text() == "my notes"


def test_a_journal_s_pickles_open_only_beside_an_estimator_of_the_user_s(tmp_path):
    journal = tmp_path / "run.journal"
    own = automl.custom_family("mine", Ridge())
    settings = {"journal": journal, "time_budget": None, "max_trials": 1, "n_jobs": 1}
    automl.fit(houses(), "price", models=[own], **settings)
    resumed = automl.fit(houses(), "price", models=[own], resume=True, **settings)
    assert list(resumed.leaderboard_.family) == ["mine"]
    with pytest.raises(automl.AutoMLError, match="pickled estimator"):
        Journal(journal).read_trials(Results(METRICS["rmse"]), ["mine"])
