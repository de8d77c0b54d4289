"""Files that a release stored must open, and predict the same, in every later one.

Run this file as a script to store a model for a family that has none. Never replace one.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from synthetic import houses, quick

import automl
from automl.families.catalogue import all_families

STORED = Path(__file__).with_name("stored")
ROWS = STORED / "rows.csv"
JOURNAL_OPTIONS = quick("ridge", "lightgbm", cv=2, drop=["dear", "grade"])
BLENDS = {
    "blend_counts": ("price", quick("lightgbm", "mlp", "ridge", trials=9, cv=2)),
    "blend_classes": ("grade", quick("svm_rbf", "logistic", "extra_trees", trials=4, cv=2)),
}
NAMES = [*all_families(), *BLENDS]


def outputs(model):
    rows = pd.read_csv(ROWS, dtype=str).head(12)
    return model.predict_proba(rows) if hasattr(model, "classes_") else model.predict(rows)


@pytest.mark.parametrize("name", NAMES)
def test_a_stored_model_predicts_as_it_did(name):
    model = automl.load(STORED / f"{name}.automl")
    expected = json.loads((STORED / "expected.json").read_text("utf-8"))[name]
    np.testing.assert_allclose(outputs(model), expected, rtol=1e-4, atol=1e-5)
    assert np.ptp(expected, axis=0).max() > 0.01
    assert model.leaderboard_.weight.sum() == pytest.approx(1)


@pytest.mark.parametrize("name", ["blend_classes", "additive", "c45", "ols"])
def test_a_stored_model_still_gives_its_report(name, tmp_path):
    model = automl.load(STORED / f"{name}.automl")
    model.report(tmp_path / "report.html")
    assert model.model_.record.winner in (tmp_path / "report.html").read_text("utf-8")


def test_a_stored_journal_resumes(tmp_path):
    journal = shutil.copy(STORED / "run.journal", tmp_path)
    model = automl.fit(ROWS, "price", journal=journal, resume=True, **JOURNAL_OPTIONS)
    assert model.leaderboard_.status.tolist() == ["done", "done"]  # one more than max_trials allows
    assert model.estimate_.signal


def write_rows():
    table, random = houses(120), np.random.default_rng(0)
    table["price"] = (np.exp(table.price / 200) * 10).round()
    table["dear"] = np.where(table.price > table.price.median(), "yes", "no")
    table["grade"] = pd.qcut(table.price, 3, labels=["low", "middle", "high"])
    table["street"] = [f"s{number}" for number in random.integers(30, size=120)]
    table["sold"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(
        random.integers(900, size=120), "D"
    )
    words = ["bright", "damp", "quiet", "large garden", "needs work", "near the station"]
    table["note"] = [" and ".join(random.choice(words, 4)) for _ in range(120)]
    table.loc[::7, ["age", "district"]] = np.nan
    table.to_csv(ROWS, index=False)


def fit_for(name):
    if name in BLENDS:
        target, options = BLENDS[name]
    else:
        family = all_families()[name]
        target = "dear" if "binary" in family.tasks and not family.spread else "price"
        readable = "interpretable" in family.abilities
        options = quick(name, cv=2, ensemble=False, interpretable=readable)
    return automl.fit(ROWS, target, drop=[*{"price", "dear", "grade"} - {target}], **options)


def store_what_is_missing():
    STORED.mkdir(exist_ok=True)
    if not ROWS.exists():
        write_rows()
    listing = STORED / "expected.json"
    expected = json.loads(listing.read_text("utf-8")) if listing.exists() else {}
    for name in NAMES:
        if name not in expected:
            model = fit_for(name)
            model.save(STORED / f"{name}.automl")
            expected[name] = outputs(model).tolist()
    listing.write_text(json.dumps(expected), "utf-8")
    if not (STORED / "run.journal").exists():
        options = JOURNAL_OPTIONS | {"max_trials": 2, "journal": STORED / "run.journal"}
        automl.fit(ROWS, "price", **options)


if __name__ == "__main__":
    store_what_is_missing()
