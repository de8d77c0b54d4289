"""`automl stream`, with a short opening and small chunks so that few rows reach every path."""

import io
import json
import shutil
import signal
import subprocess
import sys
import threading
from functools import cache

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal
from synthetic import ROOT

import automl
from automl.cli import main
from automl.core.plain import flatten
from automl.data.files import delimited
from automl.runtime.file import load_model
from automl.runtime.running_loss import RunningLoss
from automl.runtime.stream_state import state_of
from automl.training.streaming import opening, source
from automl.training.streaming import run as running
from automl.training.streaming.stream import Stream

N_ROWS, OPENING = 2_400, 600
TARGETS = ("clicked", "spent", "action")


@pytest.fixture(autouse=True, scope="module")
def small_sizes():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(opening, "_MOST_ROWS", OPENING)
        patch.setattr(delimited, "HEAD_BYTES", 2**12)
        patch.setattr(source, "CHUNK_BYTES", 2**16)
        yield


@cache
def visits(seed=0):
    """A shop, a word, a class and two columns' values all appear only in the second half."""
    random, is_late = np.random.default_rng(seed), np.arange(N_ROWS) >= N_ROWS // 2

    def one_of(early, late):
        return np.where(is_late, random.choice(early + late, N_ROWS), random.choice(early, N_ROWS))

    word = one_of(["cheap", "plain"], ["superb"])
    fillers = random.choice(["the", "box", "was", "sent", "to", "us", "on", "time"], (N_ROWS, 5))
    table = pd.DataFrame(
        {
            "shop": one_of(["north", "south"], ["outlet", "depot"]),
            "price": random.normal(50, 10, N_ROWS).round(2),
            "day": pd.Timestamp("2024") + pd.to_timedelta(random.integers(99, size=N_ROWS), "D"),
            "note": [" ".join([*rest, last]) for rest, last in zip(fillers, word, strict=True)],
            "sale": one_of([0], [1]),
            "coupon": one_of([""], ["gift"]),
        }
    )
    effect = table.shop.map({"north": 0, "south": 1, "outlet": 3, "depot": -3}) + 2 * table.sale
    effect += 3 * (word == "superb") - (table.price - 50) / 10 - 2 * (table.coupon == "gift")
    table["clicked"] = np.where(effect + random.logistic(0, 0.5, N_ROWS) > 0.8, "yes", "no")
    table["spent"] = (1000 + 100 * effect + random.normal(0, 30, N_ROWS)).round(1)
    table["action"] = np.where(table.shop == "outlet", "bargain", table.clicked)
    table["price"] = table.price.mask(random.random(N_ROWS) < 0.03)
    return table


def table_for(target, seed=0):
    return visits(seed).drop(columns=[other for other in TARGETS if other != target])


def run(*words, code=0, input=None):
    result = CliRunner().invoke(main, list(map(str, words)), input, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def learn(table, out, *flags, **options):
    data = out.with_suffix(".csv")
    table.to_csv(data, index=False)
    return run("stream", data, "--out", out, "--bits", 14, "--no-report", *flags, **options)


@pytest.fixture(scope="module")
def streamed(tmp_path_factory):
    @cache
    def path_for(target):
        path = tmp_path_factory.mktemp(target) / "whole.automl"
        learn(table_for(target), path, "--target", target)
        return path

    return path_for


def assert_same_model(path, other):
    def content(model):
        record = model.record
        parts = (model.predictor, model.profile, model.sample, record.estimate, record.holdout)
        return flatten(
            (
                *parts,
                record.examples,
                record.findings,
                model.uncertainty,
                state_of(model).ftrl,
                curve(model),
            )
        )

    (tree, arrays), (other_tree, other_arrays) = (content(load_model(p)) for p in (path, other))
    assert tree == other_tree
    for array, other_array in zip(arrays, other_arrays, strict=True):
        assert_array_equal(array, other_array)


def curve(model):
    return next(d.content for d in model.record.details if isinstance(d.content, RunningLoss))


@pytest.mark.parametrize("target", TARGETS)
def test_what_comes_late_is_learnt_and_the_estimate_holds(streamed, target):
    model, new = automl.load(streamed(target)), table_for(target, seed=1)[N_ROWS // 2 :]
    assert model.score(new, new[target]) > 0.87
    scores = json.loads(run("evaluate", streamed(target), "-", "--json", input=new.to_csv()).stdout)
    estimate = model.estimate_
    assert estimate.signal and scores["scores"][estimate.metric] < estimate.high
    assert model.leaderboard_.weight.tolist() == [1, 0, 0, 0]
    assert ("late_classes" in {f.topic for f in model.model_.record.findings}) == (
        target == "action"
    )


@pytest.mark.parametrize(
    ("target", "cuts"), [("clicked", [100, 350]), ("spent", [OPENING]), ("action", [900, 2_399])]
)
def test_updates_give_the_model_of_one_longer_pass(streamed, tmp_path, target, cuts):
    table, out = table_for(target), tmp_path / "m.automl"
    learn(table[: cuts[0]], out, "--target", target)
    for start, stop in zip(cuts, [*cuts[1:], N_ROWS], strict=True):
        learn(table[start:stop].iloc[:, ::-1], out, "--update", out)
    assert_same_model(out, streamed(target))


def test_standard_input_in_one_chunk_gives_the_same_model(streamed, tmp_path):
    out, text = tmp_path / "m.automl", table_for("clicked").to_csv(index=False)
    words = ["stream", "-", "--target", "clicked", "--out", out, "--bits", 14, "--json"]
    result = json.loads(run(*words, input=text).stdout)
    assert_same_model(out, streamed("clicked"))
    assert (result["rows"], result["running_loss"]) == (N_ROWS, curve(load_model(out)).served[-1])
    assert "The running loss" in out.with_suffix(".html").read_text("utf-8")


@pytest.mark.parametrize("target", TARGETS)
def test_a_row_is_scored_by_the_model_as_it_was_before_that_row(streamed, tmp_path, target):
    out, row = tmp_path / "m.automl", table_for(target, seed=1)[-1:]
    before = load_model(streamed(target))
    learn(row, out, "--update", streamed(target))
    after, table = load_model(out), before.read(row).table
    assert_allclose(after.record.holdout.values[-1:], before.values(table), rtol=1e-4, atol=1e-6)
    assert not np.array_equal(after.values(table), before.values(table))


def test_explanations_add_up_and_credit_a_late_level(streamed):
    model, rows = automl.load(streamed("spent")), table_for("spent")[-40:].drop(columns="spent")
    explained = model.explain(rows)
    assert_allclose(explained.base_values + explained.values.sum(1), model.predict(rows), rtol=1e-5)
    by_shop = pd.Series(explained.values[:, 0]).groupby(rows.shop.to_numpy()).mean()
    assert by_shop["outlet"] - by_shop["depot"] == pytest.approx(600, rel=0.15)


def test_intervals_and_sets_hold_their_coverage_and_late_levels_are_not_strange(streamed):
    for target in ("spent", "action"):
        model, new = load_model(streamed(target)), table_for(target, seed=1)[N_ROWS // 2 :]
        table, truth = model.read(new).table, model.predictor.target.encode(new[target])
        if target == "spent":
            low, high = model.intervals(table, model.values(table), 0.9).T
            is_held = (low <= truth) & (truth <= high)
        else:
            is_held = model.sets(model.values(table), 0.9)[np.arange(len(new)), truth.astype(int)]
        assert 0.88 < is_held.mean() < 0.995
        assert not model.profile.strange(table.values).any()


def test_python_streams_a_frame(tmp_path):
    table, out = table_for("clicked").drop(columns="note"), tmp_path / "m.automl"
    whole = automl.stream(table, "clicked", bits=14, crosses="all", alpha=0.1)
    automl.stream(table[:300], "clicked", bits=14, crosses="all", alpha=0.1, out=out)
    updated = automl.stream(table[300:], update=out, bits=14)
    assert_array_equal(updated.predict_proba(table), whole.predict_proba(table))


def test_a_short_stream_keeps_its_targets_even_if_told_to_drop_them(tmp_path):
    table, out = table_for("clicked")[["price", "clicked"]], tmp_path / "m.automl"
    automl.stream(table[:50], "clicked", bits=8, drop=["clicked"], out=out)
    assert automl.stream(table[50:80], update=out).model_.record.n_rows == 80


def test_numbers_bend_only_where_that_helps():
    x = np.random.default_rng(0).normal(size=(3_000, 8))
    noise = np.random.default_rng(1).normal(0, 0.3, len(x))
    for y, needs_bins in [(x.sum(axis=1), False), (np.abs(x[:, 0]) * 3, True)]:
        table = pd.DataFrame(x).add_prefix("x").assign(y=y + noise)
        model = automl.stream(table, "y", bits=10)
        assert ("without bins" not in model.leaderboard_.note[0]) == needs_bins
        assert model.score(table, table.y) > (0.3 if needs_bins else 0.98)


def test_noise_is_not_taken_for_signal(tmp_path):
    table = table_for("clicked").assign(clicked=np.random.default_rng(7).integers(2, size=N_ROWS))
    result = json.loads(learn(table, tmp_path / "m", "--target", "clicked", "--json").stdout)
    assert not result["estimate"]["signal"] and result["running_loss"] > np.log(2)


@pytest.mark.parametrize("stop", ["bad row", "interrupt", "crash"])
def test_a_stopped_run_resumes_to_the_same_model(streamed, tmp_path, monkeypatch, stop):
    out, data = tmp_path / "m.automl", tmp_path / "data.csv"
    lines = table_for("clicked").to_csv(index=False).splitlines(keepends=True)
    words = ["stream", data, "--target", "clicked", "--out", out, "--bits", 14, "--no-report"]
    read = Stream.read

    def read_or_stop(stream, chunk):
        if chunk.place.n_rows > 2_000:
            raise KeyboardInterrupt if stop == "interrupt" else MemoryError
        return read(stream, chunk)

    with monkeypatch.context() as patch:
        patch.setattr(source, "CHUNK_BYTES", 2**14)
        if stop == "bad row":
            data.write_text("".join([*lines[:2_300], "1,2,3,4,5,6,7,8,9\n", *lines[2_300:]]))
            assert "line 2,301" in run(*words, code=2).stderr
        data.write_text("".join(lines))
        patch.setattr(Stream, "read", read_or_stop)
        if stop == "interrupt":
            assert "--resume" in run(*words, code=130).stderr
        elif stop == "crash":
            with pytest.raises(MemoryError):
                run(*words, "--checkpoint", 0)
    assert OPENING <= load_model(out).record.n_rows < N_ROWS
    run(*words, "--resume")
    assert_same_model(out, streamed("clicked"))


def test_a_run_that_stopped_before_any_checkpoint_resumes_from_the_top(streamed, tmp_path):
    out = tmp_path / "m.automl"
    learn(table_for("clicked"), out, "--target", "clicked", "--resume")
    assert_same_model(out, streamed("clicked"))


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="it needs POSIX signals")
def test_an_interrupt_after_the_last_row_does_not_cut_the_saving_short(tmp_path, monkeypatch):
    out, save = tmp_path / "m.automl", running.save_model

    def interrupt_and_save(model, path):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGTERM)
        save(model, path)

    monkeypatch.setattr(running, "save_model", interrupt_and_save)
    learn(table_for("clicked")[:50], out, "--target", "clicked", code=130)
    assert load_model(out).record.n_rows == 50


class StoppedPipe(io.RawIOBase):
    """Gives its content, and is then stopped while its reader waits for more."""

    def __init__(self, content):
        self.content = io.BytesIO(content)

    def readable(self):
        return True

    def readinto(self, buffer):
        if not (count := self.content.readinto(memoryview(buffer)[: 2**12])):
            signal.raise_signal(signal.SIGTERM)
        return count


@pytest.mark.parametrize("unfinished", ["", "north,4", 'north,4,,"two\nli'])
def test_a_stopped_pipe_learns_every_whole_row_that_had_come(streamed, tmp_path, unfinished):
    out, text = tmp_path / "m.automl", table_for("clicked").to_csv(index=False) + unfinished
    words = ["stream", "-", "--target", "clicked", "--out", out, "--bits", 14]
    pipe = io.BufferedReader(StoppedPipe(text.encode()))
    assert "2,400 rows" in run(*words, input=pipe, code=130).stderr
    assert_same_model(out, streamed("clicked"))


@pytest.mark.parametrize(
    ("target", "change", "sign"),
    [
        ("clicked", {"clicked": lambda t: t.shop}, "'clicked' has values such as"),
        ("clicked", {"price": lambda t: t.shop}, "'price' should hold numbers"),
        ("clicked", {"clicked": lambda t: t.clicked == "no"}, "far from what the model predicts"),
        ("spent", {"spent": lambda t: 100 * t.spent}, "far from what the model predicts"),
    ],
)
def test_the_wrong_file_does_not_overwrite_the_model(streamed, tmp_path, target, change, sign):
    out, wrong = tmp_path / "m.automl", table_for(target, seed=1)[-60:].assign(**change)
    shutil.copy(streamed(target), out)
    assert sign in learn(wrong, out, "--update", out, code=2).stderr
    assert out.read_bytes() == streamed(target).read_bytes()
    assert automl.stream(wrong, update=out).model_.record.n_rows == N_ROWS + 60


def test_genotypes_stay_apart():
    table = pd.DataFrame({"gene": ["AA", "Aa", "aa"] * 100, "height": [9.5, 5.0, 1.5] * 100})
    predicted = automl.stream(table, "height", bits=8).predict(table[:3])
    assert_allclose(predicted, table.height[:3], atol=1)


def test_each_update_tells_of_the_rows_that_its_own_file_left_out(streamed, tmp_path):
    out, rows = tmp_path / "m.automl", table_for("clicked", seed=1)[:40].to_csv(index=False)
    shutil.copy(streamed("clicked"), out)
    for count in (2, 5):
        text = rows + ",,,,,,\n" * count
        said = run("stream", "-", "--update", out, "--no-report", input=text).stderr
        assert f"Left out {count} rows with no values" in said
    assert [f.topic for f in load_model(out).record.findings].count("empty_rows") == 1


def test_the_wait_for_a_second_class_and_the_warning_about_sorted_rows(tmp_path):
    table = table_for("clicked").sort_values("clicked")
    result = json.loads(learn(table, tmp_path / "m", "--target", "clicked", "--json").stdout)
    assert (table.clicked[:OPENING] == "no").all() and result["task"] == "binary"
    assert "shuffle" in next(
        f["text"] for f in result["findings"] if f["topic"] == "shifted_target"
    )


def test_rows_that_cannot_count_are_left_out_and_weights_decide(tmp_path):
    table, out = table_for("action").assign(w=1.0), tmp_path / "m.automl"
    lies = table.assign(action=table.action.replace({"yes": "no", "no": "yes"}), w=1e-3)
    table = pd.concat([table, lies]).sort_index(kind="stable").reset_index(drop=True)
    table.loc[1_000:1_004, "action"], table.loc[1_010:1_012, "w"] = None, [0, -1, np.nan]
    said = learn(table, out, "--target", "action", "--weight", "w", "--task", "binary").stderr
    assert "5 rows for a blank" in said and "3 rows for a weight" in said
    assert f"{(table.action == 'bargain').sum()} rows for a class other" in said
    new = table_for("action", seed=1).query("action != 'bargain'")
    assert automl.load(out).score(new, new.action) > 0.75  # unweighted, it would be a coin


def test_a_stored_stream_predicts_and_goes_on_as_it_did():
    """Never regenerate these files: how cells are hashed is part of the format."""
    stored, rows = ROOT / "tests/stored/stream.automl", pd.read_csv(ROOT / "tests/stored/rows.csv")
    expected = json.loads(stored.with_suffix(".json").read_text("utf-8"))
    assert_allclose(automl.load(stored).predict_proba(rows[:8]), expected["stored"], atol=1e-5)
    updated = automl.stream(rows, update=stored)
    assert_allclose(updated.predict_proba(rows[:8]), expected["updated"], atol=1e-4)


def test_a_class_in_the_very_last_row_stays_rare(streamed, tmp_path):
    table, out = table_for("clicked"), tmp_path / "m.automl"
    learn(table[-1:].assign(clicked="typo"), out, "--update", streamed("clicked"))
    model, before = automl.load(out), automl.load(streamed("clicked"))
    assert model.classes_.tolist() == ["no", "typo", "yes"]
    assert np.mean(model.predict(table) == before.predict(table)) > 0.95
    assert model.predict_proba(table)[:, 1].mean() < 0.02


@pytest.mark.parametrize(
    ("flags", "columns", "message"),
    [
        (["--alpha", "0.5"], slice(None), "not started with alpha"),
        (["--resume"], slice(None), "does not begin with the 2,400 rows"),
        ([], slice(1, None), "needs the column 'shop'"),
        ([], slice(-1), "target column 'clicked' is not in the table"),
    ],
)
def test_a_refused_update_leaves_the_model_alone(streamed, tmp_path, flags, columns, message):
    out, table = tmp_path / "m.automl", table_for("clicked", seed=1).iloc[:, columns]
    shutil.copy(streamed("clicked"), out)
    assert message in learn(table, out, "--update", out, *flags, code=2).stderr
    assert out.read_bytes() == streamed("clicked").read_bytes()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "--target"),
        (["--target", "clickd"], "Did you mean 'clicked'"),
        (["--target", "clicked", "--alpha", "fast"], "alpha must be"),
        (["--target", "clicked", "--cross", "shop,pirce"], "Did you mean 'price'"),
        (["--update", ROOT / "tests/stored/ridge.automl"], "automl refit"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(tmp_path, flags, message):
    out = tmp_path / "m.automl"
    assert message in learn(table_for("clicked")[:50], out, *flags, code=2).stderr
    assert not out.exists()


def test_the_command_does_not_pay_for_the_search():
    code = "import sys, automl.cli, automl.training.streaming.run, automl.report.page"
    code += "; sys.exit(any(name.startswith('automl.search') for name in sys.modules))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_path_that_the_system_rejects_gets_a_message():
    with pytest.raises(automl.AutoMLError, match="Cannot read"):
        automl.stream("x" * 300, "clicked")
