import io
import json
import subprocess
import sys
import tomllib
import zipfile
from contextlib import redirect_stdout
from datetime import datetime
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from synthetic import ROOT, houses, labelled

import automl
from automl.cli import applying, fitting, main
from automl.cli.flags import given
from automl.cli.workbook import with_types
from automl.data.files import read_in_chunks
from automl.data.schema import Column, Schema

QUICK = ["--time", "none", "--max-trials", "1", "--cv", "3"]


def run(*arguments, code=0, **options):
    result = CliRunner().invoke(
        main, [str(a) for a in arguments], catch_exceptions=False, **options
    )
    assert result.exit_code == code, result.output
    return result


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The working folder, with a table and a model fitted to it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("cli"))
        patch.setattr(fitting, "dismiss_all", lambda: None)  # spares each test the workers' start
        table = labelled(["FALSE", "TRUE"]).assign(id=range(1, 301), site="here")
        table.to_csv("train.csv", index=False)
        labelled(["FALSE", "TRUE"], seed=2).to_csv("held.csv", index=False)
        flags = ["--models", "logistic", "--test", "held.csv", "--out-of-fold", "folds.csv"]
        said = run("fit", "train.csv", "--target", "grade", *flags, *QUICK)
        (folder / "said.txt").write_text(said.stderr + said.stdout, "utf-8")
        yield folder


pytestmark = pytest.mark.usefixtures("folder")


def test_fit_says_what_it_found_and_writes_the_model_and_the_report(folder):
    said = (folder / "said.txt").read_text("utf-8")
    assert all(word in said for word in ("binary", "'TRUE'", "'id'", "ROC AUC", "logistic_0"))
    assert "On 300 test rows" in said
    folds = pd.read_csv("folds.csv")
    assert folds.row.tolist() == list(range(1, 301))
    assert (folds.actual == pd.read_csv("train.csv").grade).all()
    assert "ROC AUC" in (folder / "model.html").read_text("utf-8")


def test_predict_gives_one_row_per_row_with_copies_and_warnings():
    new = labelled(["FALSE", "TRUE"], seed=1).astype({"area": str}).assign(note="=1+1")
    new.loc[2, "area"], new.loc[3, "district"] = "large", "moon"
    new.loc[4, "age"], new.loc[5, "age"] = 85, 800
    result = run("predict", "model.automl", "-", "--copy", "note", input=new.to_csv(index=False))
    rows = pd.read_csv(io.StringIO(result.stdout), dtype=str, keep_default_na=False)
    assert list(rows) == ["note", "prediction", "probability_FALSE", "probability_TRUE", "warning"]
    assert (rows.prediction == new.grade).mean() > 0.85
    assert rows.warning[rows.warning != ""].to_dict() == {
        2: "unreadable, so taken as missing: area",
        3: "a value that training never saw: district",
        5: "far outside the training range: age",
    }
    assert set(rows.note) == {"'=1+1"}


def test_predict_lists_the_top_rows_with_sets_and_reasons():
    flags = ["--top", 5, "--coverage", 0.9, "--reasons", 2, "--copy", "id", "--json"]
    rows = pd.DataFrame(json.loads(run("predict", "model.automl", "train.csv", *flags).stdout))
    chances = automl.load("model.automl").predict_proba("train.csv")[:, 1]
    assert rows.row.tolist() == (1 + np.argsort(-chances)[:5]).tolist()
    assert (rows.id.astype(int) == rows.row).all()
    assert set(rows.plausible) == {"TRUE"}
    assert all("area" in said for said in rows.reason_1 + rows.reason_2)


@pytest.mark.parametrize("out", ["p.csv.gz", "p.parquet"])
def test_predict_streams_and_a_late_fault_leaves_the_old_file(folder, monkeypatch, out):
    monkeypatch.setattr(applying, "read_in_chunks", partial(read_in_chunks, chunk_bytes=2**18))
    new = houses(6000, seed=1).assign(padding="x" * 300)
    new.to_csv("long.csv", index=False)
    assert len(list(applying.read_in_chunks("long.csv"))) > 3
    run("predict", "model.automl", "long.csv", "--out", out)
    written = pd.read_parquet(out) if out.endswith("parquet") else pd.read_csv(out)
    chances = automl.load("model.automl").predict_proba(new)[:, 1]
    np.testing.assert_allclose(written.probability_TRUE, chances)

    with (folder / "long.csv").open("a") as file:
        file.write("1,2,3,4,5,6,7,8,9\n")
    before = (folder / out).read_bytes(), set(folder.iterdir())
    run("predict", "model.automl", "long.csv", "--out", out, code=2)
    assert ((folder / out).read_bytes(), set(folder.iterdir())) == before


def test_a_workbook_has_the_users_columns_in_their_types_and_no_formulas():
    new = houses(4, seed=1).drop(columns="price")
    new = new.assign(note="=1+1", zip="02134", sold="2024-03-01", rooms=3)
    run("predict", "model.automl", "-", "--out", "p.xlsx", input=new.to_csv(index=False))
    names, first, *_ = openpyxl.load_workbook("p.xlsx").active.iter_rows()
    cells = {name.value: cell for name, cell in zip(names, first, strict=True)}
    assert list(cells)[:9] == [*new.columns, "prediction"]
    assert list(cells)[-5:] == ["plausible", "reason_1", "reason_2", "reason_3", "warning"]
    values = [cells[name].value for name in ("area", "note", "zip", "sold", "rooms")]
    assert values == [new.area[0], "=1+1", "02134", datetime(2024, 3, 1), 3]
    assert cells["note"].data_type == "s"


def test_text_that_looks_like_a_workbooks_own_markup_stays_text():
    markup = "<r><t>a</t> & b</r>"
    new = houses(2, seed=1).assign(**{markup: markup}).to_csv(index=False)
    run("predict", "model.automl", "-", "--out", "p.xlsx", "--reasons", 0, input=new)
    names, first, _ = openpyxl.load_workbook("p.xlsx").active.values
    assert first[names.index(markup)] == markup


def test_a_workbook_keeps_the_users_numbers_where_the_model_reads_them_otherwise():
    columns = Column("code", "number"), Column("rate", "number", percent="points")
    schema = Schema(columns, ("code", "rate"))
    given = pd.DataFrame({"code": ["02134", "12345678901234567891", "7"], "rate": "0.07"})
    given.attrs["separator"] = ","
    typed = with_types(given, schema, schema.parse(given).table)
    assert typed.code.tolist() == ["02134", "12345678901234567891", 7]
    assert typed.rate.tolist() == [0.07] * 3


def test_a_zip_holds_a_file_named_after_it():
    run("predict", "model.automl", "held.csv", "--out", "p.csv.zip")
    with zipfile.ZipFile("p.csv.zip") as archive:
        assert archive.namelist() == ["p.csv"]


@pytest.mark.parametrize(
    ("command", "flag", "out"),
    [
        ("predict", "--out", "p.csv.zst"),
        ("evaluate", "--out", "-"),
        ("refit", "--out-of-fold", "model.automl"),
    ],
)
def test_a_destination_that_would_not_do_is_refused(folder, command, flag, out):
    before = set(folder.iterdir())
    run(command, "model.automl", "held.csv", flag, out, code=2)
    assert set(folder.iterdir()) == before


def test_explain_adds_up_to_the_log_odds():
    run("explain", "model.automl", "train.csv", "--out", "e.csv")
    chances = automl.load("model.automl").predict_proba("train.csv")
    np.testing.assert_allclose(
        pd.read_csv("e.csv").sum(axis=1), np.log(chances[:, 1] / chances[:, 0])
    )


def test_evaluate_scores_and_names_the_column_that_drifted(folder):
    labelled(["FALSE", "TRUE"], seed=1).eval("noise = noise + 2").to_csv("later.csv", index=False)
    result = json.loads(run("evaluate", "model.automl", "later.csv", "--json").stdout)
    assert result["scores"]["roc_auc"] > 0.95
    assert [name for name, index in result["drift"].items() if index > 0.1] == ["noise"]
    assert "noise" in (folder / "model.evaluation.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("change", "limit", "code"),
    [
        ("age = age", "--max-drift 0.25 --worst-score 0.9", 0),
        ("area = area + 60", "--max-drift 0.25", 3),
        ("area = area + 60", "--max-drift 0.25 --ignore-drift area", 0),
        ("area = 230 - area", "--worst-score 0.9", 3),
    ],
)
def test_evaluate_has_its_own_exit_code_past_a_limit(change, limit, code):
    rows = labelled(["FALSE", "TRUE"], seed=1).eval(change).to_csv(index=False)
    said = run(
        "evaluate", "model.automl", "-", "--no-report", *limit.split(), input=rows, code=code
    )
    assert ("limit" in said.stderr) == bool(code)


def test_refit_reads_the_new_rows_as_the_old_and_takes_new_costs():
    flags = ["--miss-cost", 3, "--protected", "district", "--json"]
    result = json.loads(run("refit", "model.automl", "held.csv", *flags).stdout)
    assert (result["model"], result["trials"]) == ("model.refit.automl", 1)
    assert result["threshold"]["value"] == 0.25
    assert [g["name"] for g in result["protected"][0]["groups"]] == ["harbour", "north", "south"]


def test_plan_names_the_columns_that_will_not_be_there(folder):
    future = houses(20).rename(columns={"district": "districts"}).assign(age=np.nan, noise=0)
    future.to_csv("future.csv", index=False)
    flags = ["--target", "grade", "--new", "future.csv", "--out", "safe.toml", "--json"]
    assert json.loads(run("plan", "train.csv", *flags).stdout)["unavailable"] == {
        "age": "is blank in every row",
        "district": "is absent. Did you mean 'districts'?",
        "noise": "is 0 in every row, which may be a placeholder",
    }
    dropped = tomllib.loads((folder / "safe.toml").read_text("utf-8"))["drop"]
    assert dropped == ["age", "district", "noise", "id", "site"]


def test_plan_writes_a_run_file_whose_edits_take_effect(folder):
    shown = run("plan", "train.csv", "--target", "grade", "--out", "run.toml").stdout
    assert all(word in shown for word in ("Under 10,000 rows?", "svm_rbf", "district", "category"))
    text = (folder / "run.toml").read_text("utf-8")
    guesses = tomllib.loads(text)
    assert (guesses["task"], guesses["positive_class"], guesses["drop"]) == (
        "binary",
        "TRUE",
        ["id", "site"],
    )
    (folder / "run.toml").write_text(
        text.replace('"TRUE"', '"FALSE"').replace('"site"', '"noise"'), "utf-8"
    )
    run("run", "run.toml", "--models", "logistic", *QUICK)
    predictor = automl.load("run.automl").model_.predictor
    assert predictor.target.labels[-1] == "FALSE"
    assert [column.name for column in predictor.schema.columns] == ["area", "age", "district"]


def test_roles_and_constraints_are_column_names():
    table = houses().assign(street=np.arange(300) % 30, trust=np.arange(300) % 3 + 1)
    table.to_csv("houses.csv", index=False)
    flags = [
        "--group",
        "street",
        "--weight",
        "trust",
        "--monotone",
        "area=1,age=-1",
        "--out",
        "h.automl",
    ]
    result = json.loads(
        run("fit", "houses.csv", "--target", "price", "--json", *flags, *QUICK).stdout
    )
    model = automl.load(result["model"])
    assert list(model.feature_names_in_) == ["area", "age", "district", "noise"]
    assert model.monotone == {"area": 1, "age": -1}
    assert model.model_.record.roles == {"sample_weight": "trust", "groups": "street"}
    assert "group" in model.model_.record.validation


@pytest.mark.parametrize(
    "pipeline", sorted((ROOT / "pipelines").glob("*.toml")), ids=lambda p: p.stem
)
def test_the_shipped_pipelines_run(pipeline):
    results = json.loads(
        run("run", pipeline, "--time", "none", "--max-trials", "1", "--json").stdout
    )
    for result in results if isinstance(results, list) else [results]:
        assert result["estimate"]["value"] > 0.78
        assert ("scorecard" in result) == (pipeline.stem == "scorecard")


def test_models_lists_the_families():
    families = {each["name"]: each for each in json.loads(run("models", "--json").stdout)}
    assert families["lightgbm"]["tasks"] == ["binary", "multiclass", "regression"]
    assert families["ols"]["tasks"] == ["regression"]
    assert all(name in run("models").stdout for name in families)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit trian.csv --target grade", "trian.csv"),
        ("fit train.csv --target garde", "Did you mean 'grade'"),
        ("fit train.csv --target site", "'site'"),
        ("fit train.csv --target grade --time soon", "time_budget must be"),
        ("fit train.csv --target grade --out nowhere/m.automl", "Cannot write"),
        ("fit train.csv --target grade --out train.csv", "would replace"),
        ("fit train.csv --target grade --test narrow.csv", "test rows need a column 'grade'"),
        ("fit train.csv --target area --miss-cost 5", "need two classes"),
        ("fit train.csv --target grade --protected age --keep age", "cannot be protected"),
        ("refit model.automl train.csv --use lightgbm_9", "leaderboard has no"),
        ("evaluate model.automl train.csv --max-drift lots", "max_drift must be"),
        ("predict model.automl train.csv --coverage 90", "such as 0.9"),
        ("predict model.automl train.csv --top 0", "top must be"),
        ("predict model.automl narrow.csv", "'area'"),
        ("predict train.csv model.automl", "not a model"),
        ("predict model.automl train.csv --out train.csv", "would replace"),
        ("run train.csv", "not valid TOML"),
    ],
)
def test_a_mistake_gives_one_message_and_exit_code_2(command, message):
    houses().drop(columns="area").to_csv("narrow.csv", index=False)
    (line,) = run(*command.split(), code=2).stderr.splitlines()
    assert line.startswith("Error: ")
    assert message in line


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [("--help", ["numpy", "pandas"]), ("predict model.automl train.csv", ["sklearn", "optuna"])],
)
def test_commands_import_only_what_they_need(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "automl", *arguments.split()]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.split("|")[-1].strip() for line in lines}
    assert "click" in imported
    assert not imported & set(unwanted)


def test_models_that_differ_in_their_ending_keep_their_own_files(folder):
    flags = ["--target", "grade", "--models", "logistic", "--n-jobs", 1, *QUICK]
    run("fit", "train.csv", *flags, "--out", "loans.v1")
    (folder / "loans.v2").write_bytes((folder / "loans.v1").read_bytes())
    run("report", "loans.v2")
    endings = {path.name.removeprefix("loans.") for path in folder.glob("loans.*")}
    assert endings == {"v1", "v1.html", "v1.journal", "v2", "v2.html"}


def test_a_command_writes_to_a_replaced_stdout():
    with redirect_stdout(io.StringIO()) as stdout:
        main(["predict", "model.automl", "held.csv"], standalone_mode=False)
    assert len(pd.read_csv(io.StringIO(stdout.getvalue())).prediction) == 300


def test_a_pair_may_have_spaces_around_its_sign():
    assert given({"monotone": ("area = 1",)}) == {"monotone": {"area": 1}}


def test_a_tsv_ending_may_be_in_capitals():
    run("predict", "model.automl", "held.csv", "--out", "P.TSV")
    assert "prediction" in pd.read_csv("P.TSV", sep="\t")


INTERRUPTED_COLLECTION = """
import _thread, gc
from automl.__main__ import _spare_imports_from_collection

_spare_imports_from_collection()
import json
assert gc.get_freeze_count() > 5000
cycle = [type("Interrupter", (), {"__del__": _thread.interrupt_main})()]
cycle.append(cycle)
try:
    del cycle
    gc.collect()
    print("lost")
except KeyboardInterrupt:
    print("heard")
"""


def test_ctrl_c_during_a_collection_is_heard():
    said = subprocess.check_output([sys.executable, "-c", INTERRUPTED_COLLECTION], text=True)
    assert said.strip() == "heard"
