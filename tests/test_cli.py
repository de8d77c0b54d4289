import io
import json
import subprocess
import sys
import tomllib

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from synthetic import ROOT, houses, labelled

import automl
from automl.cli import fitting, main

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
        said = run("fit", "train.csv", "--target", "grade", "--models", "logistic", *QUICK)
        (folder / "said.txt").write_text(said.stderr + said.stdout, "utf-8")
        yield folder


pytestmark = pytest.mark.usefixtures("folder")


def test_fit_says_what_it_found_and_writes_the_model_and_the_report(folder):
    said = (folder / "said.txt").read_text("utf-8")
    assert all(word in said for word in ("binary", "'TRUE'", "'id'", "ROC AUC", "logistic_0"))
    assert "ROC AUC" in (folder / "model.html").read_text("utf-8")


def test_predict_gives_one_row_per_row_with_copies_and_warnings():
    new = labelled(["FALSE", "TRUE"], seed=1).astype({"area": str}).assign(note="=1+1")
    new.loc[2, "area"], new.loc[3, "district"] = "large", "moon"
    result = run("predict", "model.automl", "-", "--copy", "note", input=new.to_csv(index=False))
    rows = pd.read_csv(io.StringIO(result.stdout), dtype=str, keep_default_na=False)
    assert list(rows) == ["note", "prediction", "probability_FALSE", "probability_TRUE", "warning"]
    assert (rows.prediction == new.grade).mean() > 0.85
    assert rows.warning[rows.warning != ""].to_dict() == {
        2: "unreadable, so taken as missing: area"
    }
    assert set(rows.note) == {"'=1+1"}


def test_explain_adds_up_to_the_log_odds():
    run("explain", "model.automl", "train.csv", "--out", "e.csv")
    chances = automl.load("model.automl").predict_proba("train.csv")
    np.testing.assert_allclose(
        pd.read_csv("e.csv").sum(axis=1), np.log(chances[:, 1] / chances[:, 0])
    )


def test_evaluate_scores_and_names_the_column_that_drifted():
    labelled(["FALSE", "TRUE"], seed=1).eval("noise = noise + 2").to_csv("later.csv", index=False)
    result = json.loads(run("evaluate", "model.automl", "later.csv", "--json").stdout)
    assert result["scores"]["roc_auc"] > 0.95
    assert [name for name, index in result["drift"].items() if index > 0.1] == ["noise"]
    assert "noise" in run("evaluate", "model.automl", "later.csv").stdout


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
