"""What differs on Windows and macOS, as far as any one machine can show it."""

import io
import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import numba
import pandas as pd
import pytest
from click.testing import CliRunner
from synthetic import labelled

from automl.cli import main
from automl.cli.runs import Run, run_file_text
from automl.core.compiling import njit
from automl.search import crew

# It has no __main__ guard, which new interpreters as workers would usually need.
SCRIPT = """
import logging, warnings
import automl
from automl.search import workers

workers.can_fork = lambda: False
warnings.filterwarnings("error", category=EncodingWarning, module="automl")
model = automl.fit(
    "table.csv", "等级", time_budget=None, max_trials=4, cv=2, n_jobs=1, journal="run.journal",
    models=["lightgbm", "xgboost", "catboost", "logistic"],
)
model.save("model.automl")
model.report("model.html")
assert not logging.root.handlers and logging.root.level == logging.WARNING
assert not logging.root.manager.disable
assert ("ignore", None, Warning, None, 0) not in warnings.filters
"""


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """A folder where a script has fitted a table in other scripts, under an ASCII locale."""
    folder = tmp_path_factory.mktemp("portability")
    table = labelled(["低", "высокий"], 120).rename(columns={"grade": "等级", "area": "площадь"})
    table.to_csv(folder / "table.csv", index=False)
    (folder / "script.py").write_text(SCRIPT, "utf-8")
    said = subprocess.run(
        [sys.executable, "-X", "warn_default_encoding", "-Wignore::EncodingWarning", "script.py"],
        cwd=folder,
        env=os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"},
        capture_output=True,
    )
    assert said.returncode == 0, said.stderr.decode()
    return folder, said


def test_a_fit_in_new_interpreters_prints_nothing_and_writes_utf8(fitted):
    folder, said = fitted
    assert (said.stdout, said.stderr) == (b"", b"")
    assert "площадь" in (folder / "model.html").read_text("utf-8")


def test_a_western_console_gets_escapes_and_data_stays_exact(fitted, monkeypatch):
    monkeypatch.chdir(fitted[0])

    def printed(command):
        result = CliRunner(charset="cp1252").invoke(main, command, catch_exceptions=False)
        assert result.exit_code == 0
        return result.stdout_bytes

    assert "площадь".encode("ascii", "backslashreplace") in printed("plan table.csv --target 等级")
    rows = pd.read_csv(io.BytesIO(printed("predict model.automl table.csv")))
    listed = json.loads(printed("predict model.automl table.csv --json"))
    assert set(rows.prediction) == {row["prediction"] for row in listed} == {"低", "высокий"}


def test_a_run_file_can_name_a_table_on_another_drive(monkeypatch):
    def refuse(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    monkeypatch.setattr(os.path, "relpath", refuse)
    text = run_file_text(Run(data="table.csv", target="y"), {}, Path("run.toml"))
    assert Path(tomllib.loads(text)["data"]) == Path.cwd() / "table.csv"


def test_a_shared_table_that_is_still_mapped_is_removed_later(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError("it is being used by another process")

    (shared := tmp_path / "table").touch()
    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", refuse)
        crew._remove([str(shared)])
    assert shared.exists()
    crew._remove()
    assert not shared.exists()


def test_code_compiles_where_no_folder_can_hold_it(monkeypatch):
    def refuse(*_, **__):
        raise PermissionError("read-only file system")

    def double(number):
        return 2 * number

    with monkeypatch.context() as patch:
        patch.setattr(os, "makedirs", refuse)
        with pytest.raises(RuntimeError, match="cannot cache"):
            numba.njit(cache=True)(double)
        compiled = njit(cache=True)(double)
    assert compiled(4) == 8
