import html
import json
import math
import re
from dataclasses import replace

import numpy as np
import pytest
from reported import (
    MARKUP,
    PRICE,
    TASKS,
    Page,
    calibrated,
    fitted,
    predicting,
    recorded,
    trial,
    with_everything,
)
from sklearn import metrics
from synthetic import houses, quick

import automl
from automl.core.findings import Finding
from automl.data.schema import Column
from automl.report import plots
from automl.report.page import compact_html, figures_as_json, write_report
from automl.report.sections.diagnostics import summarise_diagnostics
from automl.report.sections.flowchart import PickBox, QuestionBox, summarise_flowchart
from automl.report.sections.influence import Driver, explain_stored_rows, influence_of
from automl.report.sections.trials import summarise_search
from automl.report.sections.verdict import verdict
from automl.report.wording import number, percent
from automl.runtime.details import Detail, Diagnosis, ForestReport, InterpretabilityCost, NewIdScore
from automl.runtime.holdout import Holdout
from automl.runtime.record import Answer, Choice, Selection
from automl.runtime.running_loss import RunningLoss


@pytest.fixture(scope="module")
def models():
    return {task: fitted(task) for task in TASKS}


@pytest.fixture
def model(models):
    return models["binary"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("task", TASKS)
def test_page_is_offline_and_markup_stays_text(task, tmp_path):
    page = Page.of(with_everything(task), tmp_path)
    assert not page.tags & {"script", "img", "i", "u"}
    assert MARKUP in page.text and PRICE in page.text and "<b>a</b>" in page.text
    links = [value for name, value in page.attributes if name.endswith(("href", "src"))]
    ids = {f"#{value}" for name, value in page.attributes if name == "id"}
    assert set(links) <= ids | {"data:,"}
    assert not re.search(r"https?:|@import|url\((?!#)|\bnan\b", page.source)
    assert verdict(fitted(task))[0] in page.text


def test_verdict_gives_the_estimate_the_baseline_and_the_positive_class(model):
    estimate = replace(model.record.estimate, value=0.84, low=0.8, high=0.875, baseline=0.5)
    said = " ".join(verdict(recorded(model, estimate=estimate)))
    assert "better than a naive guess" in said
    assert "ROC AUC on new rows: 0.840 (90% interval 0.800 to 0.875), against 0.500" in said
    assert "about 84% of the time" in said
    assert "The positive class is '<i>late</i>'." in said


def test_verdict_claims_nothing_without_a_signal(model):
    said = verdict(recorded(model, estimate=replace(model.record.estimate, signal=False)))
    assert said[0].startswith("There is no clear sign")
    assert not any("picks out" in sentence for sentence in said)


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        (["mlp_1"], "The predictor is the best single model, mlp_1."),
        (["mlp_1", "ols_2"], "a blend of 2 models; the best single model is mlp_1."),
        (["ols_2"], "is ols_2 alone; the best single model is mlp_1."),
        ([], "gives that guess for every row; the best single model is mlp_1."),
    ],
)
def test_verdict_always_names_the_winner(model, members, expected):
    members = tuple(replace(model.predictor.members[0], name=name) for name in members)
    said = verdict(recorded(predicting(model, members=members), winner="mlp_1"))
    assert any(sentence.endswith(expected) for sentence in said)


def test_verdict_carries_cautions_but_not_other_findings(model):
    findings = (Finding("leak", "Too strong.", caution=True), Finding("row_id", "Left out."))
    details = (Detail("", NewIdScore("customer", known=0.9, new=0.6)),)
    said = verdict(recorded(model, findings=findings, details=details))
    assert "Too strong." in said and "Left out." not in said
    assert "0.900 on rows whose 'customer' was seen in training, and 0.600" in " ".join(said)


def test_verdict_warns_when_a_class_is_hardly_ever_named(model):
    assert not any("yes-or-no" in sentence for sentence in verdict(model))
    timid, bold = (predicting(model, tilt=np.array([1, tilt])) for tilt in (1e-30, 1e30))
    assert "find 0% of the '<i>late</i>' rows" in " ".join(verdict(timid))
    assert "find 0% of the 'paid' rows" in " ".join(verdict(bold))


def test_verdict_keeps_a_near_perfect_score_apart_from_its_interval(model):
    estimate = replace(model.record.estimate, value=0.9996, low=0.9991, high=0.9999)
    assert (
        "0.9996 (90% interval 0.9991 to 0.9999)" in verdict(recorded(model, estimate=estimate))[1]
    )


def lit(box):
    """The questions and picks that the drawing highlights."""
    if isinstance(box, QuestionBox):
        return [box.text] * bool(box.answer) + lit(box.yes) + lit(box.no)
    return [box.families] if isinstance(box, PickBox) and box.taken else []


def test_flowchart_highlights_the_path_taken(model):
    answers = {"interpretable": False, "small": False, "medium": True, "categorical": True}
    path = tuple(Answer(key, "", yes, "why") for key, yes in answers.items())
    record = replace(model.record, selection=Selection(path, ()))
    main, sequel = summarise_flowchart(record, "binary").charts
    assert lit(main)[2:] == ["Under 100,000 rows?", ("xgboost", "random_forest")]
    assert lit(sequel) == ["Many categorical columns?", ("catboost",)]


@pytest.mark.parametrize(
    ("folds", "expected"),
    [
        ((0.70, 0.71, 0.72), "The flowchart won"),
        ((0.90, 0.91, 0.92), "A challenger won"),
        ((0.83, 0.78, 0.83), "Too close to call"),
    ],
)
def test_flowchart_picks_are_compared_with_challengers(model, folds, expected):
    choices = (Choice("svm_rbf", "survey", ""), Choice("mlp", "challenger", ""))
    trials = (
        trial(0, 0.81, "svm_rbf", folds=(0.80, 0.81, 0.82)),
        trial(1, np.mean(folds), folds=folds),
    )
    record = replace(model.record, selection=Selection((), choices), trials=trials)
    assert summarise_flowchart(record, "binary").outcome.startswith(expected)


def test_search_ranks_finished_trials_and_keeps_members_in_view(models):
    trials = (
        trial(0, 3.0, origin="portfolio", weight=0.3),
        trial(1, 0.5, status="pruned"),
        trial(2, math.nan, status="failed"),
        trial(3, 1.0, weight=0.9),
        trial(4, 2.0, origin="random"),
    )
    record = replace(models["regression"].record, trials=trials, winner="mlp_3")
    search = summarise_search(record, n_leaders=1)
    assert [(row.trial.number, row.rank) for row in search.leaders] == [(3, 1), (0, 3)]
    assert [(row.trial.number, row.rank) for row in search.others] == [(4, 2), (1, None)]
    assert search.unfinished == [trials[2]]
    assert search.best_so_far == {0: 3.0, 3: 1.0, 4: 1.0}


def test_diagnostics_agree_with_scikit_learn(models):
    holdout = models["multiclass"].record.holdout
    found = summarise_diagnostics(models["multiclass"], holdout)
    called = holdout.values.argmax(axis=1)
    assert found.confusion == pytest.approx(metrics.confusion_matrix(holdout.truth, called))
    expected = metrics.precision_recall_fscore_support(holdout.truth, called)
    rows = [(row.precision, row.recall, row.f1, row.rows) for row in found.classes]
    assert np.array(rows) == pytest.approx(np.transpose(expected))
    assert found.curves[0].label == min(found.classes, key=lambda row: row.f1).label


def test_curves_of_a_calibrated_classifier(model):
    holdout = calibrated(chances := np.random.default_rng(0).random(20_000))
    truth, found = holdout.truth, summarise_diagnostics(model, holdout)
    (curve,) = found.curves
    area = np.trapezoid(curve.recall, curve.false_alarms)
    assert area == pytest.approx(metrics.roc_auc_score(truth, chances), abs=1e-3)
    assert curve.precision[-1] == pytest.approx(truth.mean())
    assert found.calibration.observed == pytest.approx(found.calibration.stated, abs=0.03)


@pytest.mark.parametrize("task", TASKS)
def test_the_strongest_column_leads_and_the_pushes_add_up(models, task):
    influence = influence_of(models[task], 0)
    assert influence.shares[0][0] == PRICE
    assert sum(share for _, share in influence.shares) == pytest.approx(1, abs=1e-4)
    force = influence.force
    assert force.base + sum(push.effect for push in force.pushes) == pytest.approx(force.result)


def test_a_batch_of_rows_is_explained_however_short_the_time(model):
    few, all_ = explain_stored_rows(model, seconds=0), explain_stored_rows(model, seconds=1000)
    assert (len(few.table), len(all_.table)) == (50, 150)
    scores = model.predictor.scores(model.sample)
    assert all_.base + all_.values.sum(axis=1) == pytest.approx(scores, abs=1e-4)


@pytest.mark.parametrize("values", [[np.nan] * 3, [1e200, np.inf, -1e200], [5.0, 5.0, np.nan]])
@pytest.mark.filterwarnings("error")
def test_dependence_plot_takes_any_values(values):
    chart = plots.dependence(
        Driver(Column("x", "number"), 1.0, None, np.array(values), np.arange(3.0))
    )
    points = np.array([point for marks in chart.marks[1:] for point in chart.points(marks)])
    assert len(points) == 3 and points.min() >= 0 and points.max() <= 100


def test_a_point_is_drawn_where_the_ticks_say():
    chart = plots.learning_curve(Diagnosis((100, 200, 400), (0.6, 0.7, 0.8), 0, 0, True), "AUC")
    across, up = (
        {label: s.axis.place(at) for at, label in s.ticks.items()} for s in (chart.across, chart.up)
    )
    expected = [100 * across["400"], 100 - 100 * up["0.8"]]
    assert chart.points(chart.marks[0])[-1] == pytest.approx(expected, abs=0.06)
    assert across["100"] < across["400"] and up["0.65"] < up["0.8"]


def test_details_and_troubled_trials_are_shown(model, tmp_path):
    details = (
        Detail("forest_7", ForestReport(64, 0.25, {"age": 0.7, "town": 0.3})),
        Detail("extra_8", ForestReport(32, math.nan, {"age": 1.0})),
        Detail("", InterpretabilityCost(readable=0.8123, boosted=0.8456)),
        Detail("", Diagnosis((30, 60, 120), (0.7, 0.75, 0.8), 0.15, 0.05, more_rows_help=True)),
    )
    trials = (
        trial(1, 0.8, note="approximated with 500 landmarks"),
        trial(2, math.nan, status="timed_out", note="killed after 9 s"),
    )
    estimate = replace(model.record.estimate, metric="my_scorer")
    text = Page.of(
        recorded(model, details=details, trials=trials, estimate=estimate), tmp_path
    ).text
    for expected in [
        "64 trees; out-of-bag error 25%",
        "there is no out-of-bag error",
        "my_scorer 0.8123, and a quick boosted model 0.8456",
        "Variance (0.0500)",
        "mlp_1: approximated with 500 landmarks",
        "timed out killed after 9 s",
    ]:
        assert expected in text


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_a_model_with_no_members_gets_a_report(models, task, tmp_path):
    holdout = models[task].record.holdout
    constant = np.zeros_like(holdout.values) + holdout.values.mean(axis=0)
    empty = recorded(
        predicting(models[task], members=()),
        trials=(trial(0, math.nan, status="failed"),),
        holdout=replace(holdout, values=constant),
        winner="",
    )
    text = Page.of(empty, tmp_path).text
    assert "No model beat the naive guess" in text
    assert "What drives" not in text


def test_a_streamed_model_shows_its_running_loss_and_no_search(model, tmp_path):
    rows, served = np.array([10, 100, 1000, 12_345]), np.array([0.7, 0.6, 0.5, 0.4321])
    loss = RunningLoss("log_loss", rows, served, served - 0.1, served + 0.2, {"ftrl_0": served})
    streamed = recorded(model, details=(Detail("", loss),), selection=Selection((), ()))
    text = Page.of(streamed, tmp_path).text
    assert "After 12,345 rows log loss The latest rows 0.3321 All rows 0.4321" in text
    assert "Rows learnt from" in text
    assert "automl.stream(" in text and "flowchart picks" not in text and "Optuna" not in text
    assert figures_as_json(streamed)["running_loss"]["served"] == served.tolist()


@pytest.mark.parametrize("task", TASKS)
def test_json_is_strict_and_has_the_pages_figures(task, tmp_path):
    model = with_everything(task)
    figures, text = figures_as_json(model), Page.of(model, tmp_path).text
    assert json.loads(json.dumps(figures, allow_nan=False)) == figures
    assert figures["estimate"]["value"] == model.record.estimate.value
    assert figures["leaderboard"][0]["name"] == model.record.winner
    assert figures["test"]["coverage"][0]["by_third"] == [0.8, None, 0.6]
    strongest = figures["influence"]["columns"][0]
    assert f"{strongest['name']} {percent(strongest['share'])}" in text
    assert f"this row {number(figures['influence']['example']['result'])}" in text
    assert all(sentence in text for sentence in figures["verdict"]["cautions"])


def test_the_printed_call_repeats_the_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    houses(90).to_csv("your_table.csv", index=False)
    houses(30, seed=1).to_csv("it's held.csv", index=False)
    options = quick("ridge", n_jobs=1, protected=["district"], test="it's held.csv")
    first = automl.fit("your_table.csv", "price", sample_weight="age", **options).model_
    (call,) = re.findall("<pre>(.*)</pre>", Page.of(first, tmp_path).source, re.DOTALL)
    exec(html.unescape(call), names := {})
    again = names["model"].model_.record
    assert (again.estimate, again.test.score) == (first.record.estimate, first.record.test.score)


def test_the_notebook_card_is_the_first_screen_alone(model):
    card = Page(compact_html(model))
    assert verdict(model)[0] in card.text and "What drives the predictions" in card.text
    assert not card.tags & {"html", "body", "table", "script", "img"}
    assert len(card.source) < 20_000


def test_a_failure_leaves_the_old_report_whole(model, tmp_path, monkeypatch):
    (path := tmp_path / "report.html").write_text("old")
    monkeypatch.setattr("automl.report.page.readable_sections", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        write_report(predicting(model, members=()), path)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_plots_draw_both_halves_of_a_table_that_alternates():
    truth = np.arange(2000.0) % 2
    predicted, actual = plots.drawn_rows(Holdout(truth, truth + 1, np.ones(2000)))
    assert len(actual) == 1000 and 0.4 < actual.mean() < 0.6
    assert (predicted == actual + 1).all()
