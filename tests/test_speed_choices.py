"""What makes a fit and its predictions quick. Nothing here is timed: prices are given."""

import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

import numpy as np
import pandas as pd
import pytest
from synthetic import houses, quick
from threadpoolctl import threadpool_info, threadpool_limits

import automl
from automl.core.options import Options
from automl.data.traits import Traits
from automl.ensemble import prices
from automl.ensemble.refits import Order
from automl.families.catalogue import all_families
from automl.families.family import Workload
from automl.features import views
from automl.learners.networks.schedule import Schedule
from automl.runtime.holdout import Holdout
from automl.runtime.record import TrialRecord
from automl.runtime.threads import in_threads
from automl.search import workers
from automl.search.menu import Entry
from automl.search.portfolio import group_of, learnt_order
from automl.search.recipe import Recipe
from automl.search.sizing import Sizing
from automl.search.trial import Outcome

BLEND = quick("quick_boosting", "kernel_ridge", trials=3, cv=3)


def families_in(model):
    return {member.family for member in model.model_.predictor.members}


def topics_of(model):
    return [finding.topic for finding in model.model_.record.findings]


def price_kernels_at(monkeypatch, price):
    def price_of(model, rows, corpus):
        return price if "Kernel" in repr(model.form) else prices.Price(one_row_seconds=0.001)

    monkeypatch.setattr(prices, "price_of", price_of)


def test_members_are_refitted_on_all_rows_and_share_their_views():
    model = automl.fit(houses(), "price", **quick("ridge", "ols", "quick_boosting", trials=6))
    members = model.model_.predictor.members
    assert len(members) > 1
    assert [len(member.models) for member in members] == [1] * len(members)


def test_a_member_must_earn_its_prediction_time(monkeypatch):
    assert families_in(automl.fit(houses(), "price", **BLEND)) == {"quick_boosting", "kernel_ridge"}
    price_kernels_at(monkeypatch, prices.Price(seconds_per_row=0.1))
    assert families_in(automl.fit(houses(), "price", **BLEND)) == {"quick_boosting"}


@pytest.mark.parametrize("ensemble", [True, False])
def test_max_latency_leaves_out_what_is_too_slow(monkeypatch, ensemble):
    price_kernels_at(monkeypatch, prices.Price(one_row_seconds=1.0))
    model = automl.fit(houses(), "price", max_latency_ms=500, ensemble=ensemble, **BLEND)
    assert families_in(model) == {"quick_boosting"}
    assert "latency" not in topics_of(model)


def test_a_latency_that_nothing_meets_gives_the_quickest_model_and_says_so():
    model = automl.fit(houses(), "price", max_latency_ms=1e-6, **BLEND)
    assert len(model.model_.predictor.members) == 1
    assert "latency" in topics_of(model)


def test_nearby_targets_map_what_trees_cannot_and_do_not_leak():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(0, 1, (3000, 4)), columns=["east", "north", "a", "b"])
    table["y"] = np.sin(25 * table.east) * np.sin(25 * table.north)

    def estimate(rows, nearby):
        space = {"quick_boosting": {"prep.nearby": nearby, "rounds": 100, "learning_rate": 0.1}}
        model = automl.fit(rows[:2500], "y", spaces=space, **quick("quick_boosting"))
        error = np.sqrt(np.mean((model.predict(rows[2500:]) - rows.y[2500:]) ** 2))
        assert error < 1.1 * model.estimate_.value
        return error

    assert estimate(table, True) < 0.7 * estimate(table, False)


def test_common_words_let_a_word_interact_with_a_number():
    random = np.random.default_rng(0)
    words = ["the", "a", "parcel", "box", "came", "went", "late", "early", "again", "today"]
    notes = [" ".join(random.choice(words, 7)) for _ in range(900)]
    table = pd.DataFrame({"note": notes, "x": random.normal(size=900)})
    table["y"] = np.where(table.note.str.contains("late"), table.x, -table.x)

    def score(n_words):
        space = {"quick_boosting": {"prep.words": n_words, "rounds": 100, "learning_rate": 0.2}}
        model = automl.fit(table[:600], "y", spaces=space, **quick("quick_boosting"))
        return model.score(table[600:], table.y[600:])

    assert score(30) > 0.8 > score(0)


def test_a_huge_table_is_searched_on_a_sample_and_the_winner_sees_more(monkeypatch):
    def workload(self, n_folds, rows):
        return Workload(self.traits, 100, 1, is_sample=True)

    monkeypatch.setattr(Sizing, "workload", workload)
    model = automl.fit(houses(), "price", **quick("kernel_ridge"))
    assert "trained on 100 rows" in model.leaderboard_.note[0]
    machine = model.model_.predictor.members[0].models[0].form.steps[0]
    assert len(machine.kernel.support) == len(houses())


def test_sizing_moves_from_many_folds_to_one_and_then_to_a_sample():
    def sized(n_rows):
        return Sizing(Traits(task="regression", n_rows=n_rows, n_numbers=30), 60, 2, 8)

    assert sized(1000).n_affordable >= 10 and sized(1000).plans_refit
    assert sized(300_000).n_affordable == 1 and not sized(300_000).plans_refit
    assert sized(5_000_000).workload(1, 4_950_000).rows < 500_000


def test_a_large_fold_is_encoded_from_a_sample_without_its_own_targets(monkeypatch):
    from automl.features.fold import Fold
    from automl.features.spec import TREES
    from automl.runtime.words import Corpus
    from automl.training.plan import Inputs, make_plan

    monkeypatch.setattr(views, "_FEWEST_FITTED_ROWS", 1500)
    monkeypatch.setattr(views, "_MOST_FITTED_CELLS", 0)
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"shop": [f"s{i}" for i in random.integers(500, size=4000)]})
    y = pd.Series(random.normal(size=4000), name="y")
    problem = make_plan(Inputs(frame, y), Options(keep=["shop"])).problem
    fold = Fold(problem.dataset, problem.link, Corpus(()), np.arange(4000), seed=0)
    means = views.encode(TREES, fold).x[:, 0]
    assert means.std() > 0 and abs(np.corrcoef(means, y)[0, 1]) < 0.07


@pytest.mark.parametrize("n_rows", [1000, 50_000])
def test_the_learnt_portfolio_names_recipes_that_exist(n_rows):
    keys = {"quick_boosting/log", "quick_boosting/poisson", "quick_boosting/tweedie", "mlp/log"}
    for rows in (n_rows, 4000):
        traits = Traits(task="binary", n_rows=rows, n_classes=2, n_numbers=9)
        work = Workload(traits, rows, 1)
        for family in all_families().values():
            entry = Entry(family, work, False, {}, [], {})
            keys |= {entry.key_of(start) for start in family.starts(work)}
    order = learnt_order(group_of(replace(traits, n_rows=n_rows)))
    assert len(order) > 5 and set(order) <= keys


FORKING = """
import contextlib, io, numpy as np, psutil, automl
from sklearn.ensemble import HistGradientBoostingRegressor
from automl.search import workers

x = np.random.default_rng(0).normal(size=(2000, 5))
HistGradientBoostingRegressor(max_iter=5).fit(x, x[:, 0])  # starts OpenMP's threads
assert workers.can_fork()
families = ["lightgbm", "hist_gradient_boosting", "xgboost"]
model = automl.AutoMLRegressor(models=families, max_trials=3, cv=0.3, n_jobs=2, time_budget=100)
with contextlib.redirect_stderr(io.StringIO()):  # as in a notebook, it has no descriptor
    model.fit(x[:300], x[:300, 0])
assert (model.leaderboard_.status == "done").sum() == 3
assert not workers._spare[psutil.Process().pid]
import lightgbm
assert not workers.can_fork()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_forked_workers_survive_a_parent_that_has_used_openmp():
    subprocess.run([sys.executable, "-c", FORKING], check=True, timeout=120)


def test_a_refit_is_not_charged_for_the_rounds_past_the_stop():
    record = TrialRecord(0, "quick_boosting", {}, "portfolio", "done", 1.0, (1.0, 1.0), 8.0, 8.0)
    recipe = Recipe(all_families()["quick_boosting"], {})

    def seconds(kept_share):
        return Order(recipe, Outcome(record, kept_share=kept_share), 1, 1000, 1000).seconds(1000)

    assert 4 < seconds(1.0) < 5
    assert 1 < seconds(0.25) < 2


def test_predictions_that_overlap_give_the_process_its_blas_threads_back():
    def n_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    first_in, second_in, first_out = Event(), Event(), Event()
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as pool:
        before = n_threads()
        first = pool.submit(in_threads, lambda _: first_in.set() or second_in.wait(), [0])
        first.add_done_callback(lambda _: first_out.set())
        first_in.wait()
        in_threads(lambda _: second_in.set() or first_out.wait(), [0])
        assert n_threads() == before


def test_loading_a_model_does_not_import_the_search():
    script = (
        "import sys, automl; automl.load; assert 'optuna' not in sys.modules;"
        "assert 'automl.training.train' not in sys.modules;"
        "automl.fit; assert 'automl.training.train' in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_stored_rows_of_a_table_that_alternates_have_both_classes():
    truth = np.arange(1000) % 2
    kept = Holdout(truth, np.zeros((1000, 2)), np.ones(1000)).thinned(most_values=1500)
    assert len(kept.truth) == 500
    assert 0.4 < kept.truth.mean() < 0.6


def test_a_network_that_the_clock_hurried_is_refitted_with_the_epochs_that_it_got(monkeypatch):
    began, asked = Schedule.__init__, []

    def hurried_in_validation(self, n_rows, batch_size, epochs, deadline):
        asked.append(epochs)
        began(self, n_rows, batch_size, min(epochs, 4), deadline)

    monkeypatch.setattr(Schedule, "__init__", hurried_in_validation)
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)  # so no workers start
    monkeypatch.setattr(workers, "_spare", {})  # and none from an earlier test serves
    options = quick("mlp", trials=1, cv=2, n_jobs=1, spaces={"mlp": {"epochs": 40}})
    model = automl.fit(houses(), "price", **options)
    assert asked[-3:] == [40, 40, 4]
    assert model.leaderboard_.params[0]["epochs"] == 4
