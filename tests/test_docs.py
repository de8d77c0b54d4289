"""The examples run, and the manual's generated tables are current."""

import re
import runpy
import sys

import pytest
from synthetic import ROOT

from automl.core.options import SPECS
from automl.families.listing import family_rows


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.stem)
def test_an_example_runs(script, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [str(script), "3"])
    runpy.run_path(str(script), run_name="__main__")
    printed = capsys.readouterr().out
    if script.stem == "regret":
        leader, regularised, bound = map(float, re.findall(r": ([\d.]+)", printed)[:3])
        assert regularised <= bound < leader
    else:
        assert float(re.search(r"Expected ROC AUC: (0\.\d+)", printed)[1]) > 0.7
    assert list(tmp_path.iterdir())


def test_the_manuals_table_of_families_is_the_declarations():
    header, *rows = (f"| {' | '.join(row)} |" for row in family_rows())
    table = "\n".join([header, "|---|---|---|---|", *rows])
    assert table in (ROOT / "docs/families.md").read_text("utf-8"), f"It should be:\n{table}"


def test_the_reference_lists_every_option():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    assert [name for name in SPECS if f"| `{name}`" not in reference] == []
