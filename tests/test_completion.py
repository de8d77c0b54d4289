import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.shell_completion import ShellComplete

from automl.cli import main
from automl.families import catalogue


@pytest.fixture(autouse=True)
def settings_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(click, "get_app_dir", lambda name: tmp_path / name)
    return tmp_path / "flowchart-automl"


def offered(line):
    *words, begun = line.split(" ")
    items = ShellComplete(main, {}, "automl", "").get_completions(words, begun)
    return [item.value if item.type == "plain" else f"<{item.type}>" for item in items]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("p", ["plan", "predict"]),
        ("fit a.csv --max-t", ["--max-trials"]),
        ("fit a.csv --metric rms", ["rmse", "rmsle"]),
        ("plan a.csv --selector ", ["extended", "survey"]),
        ("run a.toml --task b", ["binary"]),
        ("fit a.csv --models ridge,svm_r", ["ridge,svm_rbf"]),
        ("fit ", ["<file>"]),
        ("predict m.automl ", ["<file>"]),
        ("stream a.csv --update ", ["<file>"]),
        ("fit a.csv --time ", []),
    ],
)
def test_tab_offers(line, expected):
    assert offered(line) == expected


def test_the_families_are_imported_only_when_their_names_are_out_of_date(
    settings_folder, monkeypatch
):
    names = sorted(catalogue.all_families())
    settings_folder.mkdir()
    (settings_folder / "families.txt").write_text("0\nremoved_since", "utf-8")
    assert offered("fit a.csv --models ") == names
    monkeypatch.delattr(catalogue, "all_families")
    assert offered("fit a.csv --models ") == names


@pytest.mark.skipif(sys.platform != "linux", reason="click needs bash 4.4")
def test_bash_completes_with_the_printed_script():
    program = shutil.which("automl", path=Path(sys.executable).parent)
    script = """
        eval "$("$1" completion bash)"
        COMP_WORDS=(automl evalu) COMP_CWORD=1
        _automl_completion "$1"
        echo "${COMPREPLY[@]}"
    """
    said = subprocess.run(["bash", "-c", script, "bash", program], capture_output=True, check=True)
    assert said.stdout == b"evaluate\n"
