"""The scorecard file and the report's sections on readable models, from whole fits."""

import csv
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from readable_jobs import loans, refit
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score

import automl
from automl.report.readable.equation import equation_lines
from automl.report.readable.forms import readable_sections
from automl.report.readable.scorecard import scorecard_of, separation
from automl.report.readable.tree import TreeTeller
from automl.report.readable.wording import readable_content
from automl.report.scorecard import write_scorecard
from automl.runtime.details import Detail
from automl.runtime.file import load_model, save_model
from automl.runtime.predictor import FoldModel, Member
from automl.runtime.readable import ReadableEquation, ReadableTree

FRAME, RISK, RANDOM = loans(900)
NOISY = RISK + RANDOM.logistic(size=900)
TARGETS = {
    "binary": np.where(NOISY > 1, "+bad", "good"),
    "multiclass": np.array(["low", "<b>mid</b>", "high"])[np.digitize(NOISY, [-1, 1])],
    "regression": 100 * NOISY,
}
PARAMS = {
    "logistic": {"C": 1.0, "l1_ratio": 0.0},
    "ridge": {"alpha": 1.0},
    "id3": {"bins": 4},
}


@cache
def fitted(family, task="binary", **options):
    settings = {"interpretable": True, "time_budget": None, "max_trials": 1, "cv": 3, "n_jobs": 1}
    return automl.fit(FRAME.assign(y=TARGETS[task]), "y", models=[family], **settings | options)


def refitted(family, task):
    """A whole model without a search of its own: it borrows another's record."""
    model, found = (
        fitted("additive").model_,
        refit(family, FRAME, TARGETS[task], **PARAMS.get(family, {})),
    )
    encoded = found.job.encoded
    predictor = replace(
        model.predictor,
        target=encoded.fold.dataset.target,
        link=encoded.fold.link,
        members=(Member("only", family, 1.0, (FoldModel(encoded.view, found.form),)),),
        bias=np.zeros(found.job.n_outputs),
    )
    record = replace(model.record, details=(Detail("only", found.detail),))
    return replace(model, predictor=predictor, record=record)


def score_from_csv(path, frame):
    """What someone with only the file and the manual would do."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = [{k: v.removeprefix("'") for k, v in line.items()} for line in csv.DictReader(file)]
    parts = {"day of year": "day_of_year", "weekday": "day_of_week", "day of month": "day"}
    totals, listed, constants = np.zeros(len(frame)), {}, {}
    for line in lines:
        if line["column"] == "y":
            constants[line["rule"]] = line
            continue
        cells = frame[line["column"]]
        cells = getattr(cells.dt, parts[line["part"]]) if line["part"] else cells
        if line["rule"] == "range":
            read = pd.Timestamp if cells.dtype.kind == "M" else float
            meets = cells > read(line["above"]) if line["above"] else cells.notna()
            meets &= cells <= read(line["up_to"]) if line["up_to"] else True
        elif line["rule"] == "equals":
            meets = cells == line["value"]
            listed.setdefault(line["column"], []).append(line["value"])
        elif line["rule"] == "other":
            meets = cells.notna() & ~cells.isin(listed[line["column"]])
        else:
            meets = cells.isna()
        totals += int(line["points"]) * meets.to_numpy()
    even, doubling, cutoff = (
        float(constants[rule]["points"]) for rule in ("even_odds", "doubling", "predict_above")
    )
    calls = [constants[rule]["value"] for rule in ("predict_above", "predict_otherwise")]
    return 1 / (1 + 2 ** ((even - totals) / doubling)), np.where(totals > cutoff, *calls)


@pytest.mark.parametrize(
    "options", [{}, {"interpretable": False, "ensemble": False, "metric": "f1"}]
)
def test_the_scorecard_file_alone_reproduces_predict(tmp_path, options):
    model, new = fitted("additive", **options), loans(500, seed=1)[0]
    new.loc[:9, "job"], new.loc[5:14, "age"], new.loc[12:20, "opened"] = "pilot", np.nan, pd.NaT
    card = scorecard_of(model.model_)
    (edges,) = (c.bins.edges for c in card.curves if card.terms[c.feature].label == "income")
    new.loc[: len(edges) - 1, "income"] = edges
    write_scorecard(model.model_, tmp_path / "card.csv")
    chances, calls = score_from_csv(tmp_path / "card.csv", new)
    positive = model.classes_.tolist().index("+bad")
    assert chances == pytest.approx(model.predict_proba(new)[:, positive], abs=1e-12)
    assert (calls == model.predict(new)).all()


def test_users_text_stays_text_in_the_scorecard(tmp_path):
    write_scorecard(fitted("additive").model_, tmp_path / "card.csv")
    assert {"'=cmd()", "'+bad"} <= set(pd.read_csv(tmp_path / "card.csv").value)


def test_only_a_binary_additive_model_is_a_scorecard(tmp_path):
    for model in (fitted("logistic").model_, refitted("additive", "regression")):
        with pytest.raises(automl.AutoMLError, match="additive model of a binary target"):
            write_scorecard(model, tmp_path / "card.csv")
    assert not list(tmp_path.iterdir())


def test_gini_ks_and_bands_describe_the_held_out_rows():
    model = fitted("additive").model_
    truth, chances = model.record.holdout.truth, model.record.holdout.values[:, 1]
    found = separation(scorecard_of(model), model.record.holdout)
    assert found.gini == pytest.approx(2 * roc_auc_score(truth, chances) - 1)
    assert found.ks == pytest.approx(ks_2samp(chances[truth == 1], chances[truth == 0]).statistic)
    assert sum(band.share * band.rate for band in found.bands) == pytest.approx(truth.mean())
    assert found.bands[0].rate < 0.15 < 0.7 < found.bands[-1].rate


def test_every_row_meets_the_one_rule_that_predicts_it():
    model, frame = fitted("decision_tree", "regression"), loans(300, seed=1)[0]

    def meets(condition):
        if condition.endswith(" or missing"):
            blank = frame[next(name for name in frame if name in condition)].isna()
            return blank | meets(condition.removesuffix(" or missing"))
        name, sign, rest = condition.split(" ", 2)
        if sign == "is":
            return frame[name].isna() == (rest == "missing")
        if sign in "=≠":
            return (frame[name] == rest) == (sign == "=")
        words = [f"'{word}'" if word.count("-") == 2 else word for word in condition.split()]
        return frame.eval(" ".join(words).replace("≤", "<="))

    rules = TreeTeller(readable_content(model.model_, ReadableTree), model.model_).rules()
    met = np.array([np.all([meets(c) for c in rule.conditions], axis=0) for rule in rules])
    outcomes = np.array([float(rule.outcome.replace("−", "-")) for rule in rules])
    assert (met.sum(axis=0) == 1).all()
    assert outcomes @ met == pytest.approx(model.predict(frame), rel=1e-3)


def test_an_odds_ratio_is_what_its_stated_change_does_to_the_odds():
    model, row = fitted("logistic"), loans(50)[0].dropna().head(1)
    lines = equation_lines(readable_content(model.model_, ReadableEquation), model.model_, 0)
    (income,) = (line for line in lines if line.label == "income")
    assert income.note.startswith("per 10,000; missing counts as")
    chances = model.predict_proba(pd.concat([row, row.assign(income=row.income + 10_000)]))
    assert np.diff(np.log(chances[:, 0] / chances[:, 1])) == pytest.approx(
        income.estimate, rel=1e-4
    )


@pytest.mark.parametrize(
    ("family", "task", "heading"),
    [
        ("additive", "binary", "A scorecard"),
        ("additive", "multiclass", "An additive model"),
        ("additive", "regression", "An additive model"),
        ("logistic", "binary", "odds ratios"),
        ("logistic", "multiclass", "odds ratios"),
        ("ols", "regression", "Least squares"),
        ("ridge", "regression", "λ = noise variance / prior variance"),
        ("decision_tree", "regression", "(CART)"),
        ("id3", "binary", "(ID3)"),
        ("c45", "multiclass", "(C4.5)"),
    ],
)
def test_a_stored_model_prints_itself_with_users_text_escaped(tmp_path, family, task, heading):
    save_model(refitted(family, task), tmp_path / "model.automl")
    (section,) = readable_sections(load_model(tmp_path / "model.automl"))
    assert heading in section
    assert "<b>chef" not in section
    assert "<b>mid" not in section


def test_a_member_of_a_blend_is_not_printed_as_the_model():
    model = fitted("logistic").model_
    blend = replace(model.predictor, members=2 * model.predictor.members)
    assert readable_sections(replace(model, predictor=blend)) == []
