"""Against a real scheduler and workers on loopback. The later tests use the workers up."""

import os
import pickle
import socket
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import psutil
import pytest
from synthetic import houses, quick

import automl
from automl.core.options import Options
from automl.data.table import Table
from automl.families.catalogue import all_families
from automl.search.executor import executor_for
from automl.search.parcels import pack
from automl.search.recipe import Recipe
from automl.search.unit import Unit
from automl.training.plan import Inputs, make_plan

distributed = pytest.importorskip("distributed")

RIDGE = all_families()["ridge"]
LOOPBACK = "127.0.0.1"


def like_ridge(name, fit):
    return replace(RIDGE, name=name, fit=fit, starts=lambda work: RIDGE.starts(work)[:1])


def eventually(is_so, seconds=120):
    deadline = time.monotonic() + seconds
    while not is_so() and time.monotonic() < deadline:
        time.sleep(0.05)
    return is_so()


def is_dead(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def scheduler():
    web = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    return distributed.LocalCluster(
        n_workers=0, host=LOOPBACK, scheduler_port=0, dashboard_address=None, scheduler_kwargs=web
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("cluster")


@pytest.fixture(scope="module")
def client(folder):
    """Two workers: one under a nanny, which starts it again when it dies, and one without."""
    with scheduler() as cluster, distributed.Client(cluster, set_as_default=False) as client:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--host", LOOPBACK, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"]
        environment = os.environ | {"TMPDIR": str(folder)}
        started = [
            subprocess.Popen([*command, "--nthreads", "1", nanny], env=environment)
            for nanny in ("--nanny", "--no-nanny")
        ]
        try:
            client.wait_for_workers(2, timeout=120)
            yield client
        finally:
            for process in started:
                process.terminate()
            for process in started:
                process.wait(60)


def test_nothing_listens_beyond_loopback(client):
    processes = [psutil.Process(), *map(psutil.Process, client.run(os.getpid).values())]
    sockets = [each for process in processes for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {LOOPBACK}


def test_a_cluster_gives_the_local_model_from_one_upload_and_leaves_no_files(
    client, folder, monkeypatch
):
    table = houses(400).assign(sold=pd.date_range("2020-01-01", periods=400))
    table["price"] += np.arange(400) * 5.0  # a trend, for which the fit shares a second problem
    options = quick("decision_tree", "ridge", trials=5, cv="auto")
    uploads, scatter = [], distributed.Client.scatter

    def noting_scatter(self, values, **options):
        uploads.extend(values)
        return scatter(self, values, **options)

    monkeypatch.setattr(distributed.Client, "scatter", noting_scatter)
    remote = automl.fit(table, "price", cluster=client.scheduler.address, **options)
    local = automl.fit(table, "price", n_jobs=1, **options)

    np.testing.assert_array_equal(remote.predict(table), local.predict(table))
    assert remote.leaderboard_.params.tolist() == local.leaderboard_.params.tolist()
    assert remote.estimate_ == local.estimate_
    assert "time_order" in [finding.topic for finding in remote.model_.record.findings]
    assert [len(value) for value in uploads if isinstance(value, Table)] == [400]
    assert eventually(lambda: not list(folder.glob("automl-*")))


def test_a_unit_that_overruns_is_killed_and_its_dask_worker_spared(client, folder):
    def sleep(job):
        (folder / "sleeper").write_text(str(os.getpid()))
        time.sleep(600)

    before, table, options = client.run(os.getpid), houses(), Options(cluster=client)
    unit = Unit(Recipe(like_ridge("sleeper", sleep), {}), np.arange(200))
    with executor_for(options) as executor:
        executor.share(make_plan(Inputs(table[["area"]], table.price), options).problem)
        assert eventually(lambda: len(executor.free_workers()) == 2)
        executor.start(0, "late", replace(unit, latest=time.time() + 1))
        assert eventually(lambda: (folder / "sleeper").exists())
        while not (ended := executor.collect()):
            pass
        assert [(ticket, failure.status) for ticket, failure in ended] == [("late", "timed_out")]
        assert eventually(lambda: is_dead(int((folder / "sleeper").read_text())))
        assert eventually(lambda: len(executor.free_workers()) == 2)
    assert client.run(os.getpid) == before


def test_a_unit_that_crashes_costs_only_its_trial(client, folder):
    before, table = client.run(os.getpid), houses()
    options = quick(like_ridge("crasher", lambda job: os._exit(1)), "ols", trials=2, cv=0.3)
    model = automl.fit(table, "price", cluster=client, **options)
    assert "worker died" in model.leaderboard_.set_index("family").note["crasher"]
    assert client.run(os.getpid) == before
    model.save(folder / "model.automl")  # though one of its options is a live connection
    assert automl.load(folder / "model.automl").score(table, table.price) > 0.9


def test_workers_with_another_version_are_refused(client, monkeypatch):
    monkeypatch.setattr("automl.search.cluster_side.installed_version", lambda: "0.0.1")
    with pytest.raises(automl.AutoMLError, match=r"No worker .* can train.*and not 0\.0\.1"):
        automl.fit(houses(), "price", cluster=client, **quick("ridge"))


def test_an_upload_that_keeps_failing_is_reported(client, monkeypatch):
    def refuse(*values, **options):
        raise OSError("no room")

    monkeypatch.setattr(distributed.Client, "scatter", refuse)
    with pytest.raises(automl.AutoMLError, match=r"No worker .* can train.*no room"):
        automl.fit(houses(), "price", cluster=client, **quick("ridge"))


def killing(pids, marker):
    """A family whose first unit kills these Dask workers, its own among them."""

    def fit(job):
        if not marker.exists():
            marker.touch()
            for pid in pids:
                psutil.Process(pid).kill()
            time.sleep(600)
        return RIDGE.fit(job)

    return like_ridge("killer", fit)


def test_workers_that_die_lose_nothing_and_one_that_joins_takes_over(client, folder):
    before, table = set(client.run(os.getpid).values()), houses()
    options = quick(killing(before, folder / "first kill"), trials=2)
    model = automl.fit(table, "price", cluster=client, **options)
    (newcomer,) = client.run(os.getpid).values()
    assert newcomer not in before
    assert psutil.Process(newcomer).children()
    undisturbed = automl.fit(table, "price", n_jobs=1, **options)
    np.testing.assert_array_equal(model.predict(table), undisturbed.predict(table))
    assert "failed" not in set(model.leaderboard_.status)


def test_when_the_last_worker_is_gone_the_fit_goes_on_here(client, folder, monkeypatch, caplog):
    monkeypatch.setattr("automl.search.cluster.LONGEST_WAIT", 1.0)
    workers = [psutil.Process(pid) for pid in client.run(os.getpid).values()]
    nannies = [worker.ppid() for worker in workers if worker.ppid() != os.getpid()]
    family = killing([*nannies, *(worker.pid for worker in workers)], folder / "last kill")
    model = automl.fit(houses(), "price", cluster=client, n_jobs=1, **quick(family))
    assert model.leaderboard_.status.tolist() == ["done"]
    assert "no workers left" in caplog.text


def test_a_cluster_without_workers_or_an_address_without_a_scheduler_is_named(monkeypatch):
    monkeypatch.setattr("automl.search.cluster.LONGEST_WAIT", 0.5)
    with scheduler() as empty, pytest.raises(automl.AutoMLError, match="had no workers"):
        automl.fit(houses(), "price", cluster=empty, **quick("ridge"))
    with socket.socket() as deaf:
        deaf.bind((LOOPBACK, 0))
        for address in f"tcp://{LOOPBACK}:{deaf.getsockname()[1]}", f"tcp://{LOOPBACK}:port":
            with pytest.raises(automl.AutoMLError, match="Cannot reach a Dask scheduler"):
                automl.fit(houses(), "price", cluster=address, **quick("ridge"))


@pytest.mark.parametrize(
    "rows",
    [np.arange(3, 900), np.arange(900, dtype=np.int32), np.arange(900)[::-1], np.arange(900) // 2],
)
def test_rows_arrive_as_they_were_sent(rows):
    np.testing.assert_array_equal(pickle.loads(pack({"rows": rows}))["rows"], rows, strict=True)
