"""What the report says about acting on a model: lists, thresholds, weak spots, groups, new rows."""

from dataclasses import replace

import numpy as np
import pytest
from reported import (
    MARKUP,
    PRICE,
    Page,
    calibrated,
    evaluation,
    fitted,
    groups,
    predicting,
    recorded,
    with_everything,
)
from sklearn import metrics

from automl.data.schema import Column
from automl.report.page import write_evaluation_report
from automl.report.sections.acting import rank, trade_off
from automl.report.sections.evaluation import check
from automl.report.sections.segments import weakest_segments
from automl.report.sections.verdict import verdict
from automl.runtime.decisions import Costs, Coverage, Protected, Threshold
from automl.runtime.evaluation import Evaluation
from automl.runtime.holdout import Holdout
from automl.runtime.profile import profile_of

RARE = calibrated(np.random.default_rng(0).beta(0.3, 8, 4000))


def test_the_top_of_the_list_is_what_sorting_gives():
    ranking = rank(fitted("binary"), RARE)
    in_order = RARE.truth[np.argsort(-RARE.values[:, 1])]
    for top in ranking.tops:
        taken = in_order[: round(top.share * 4000)]
        expected = (taken.mean(), taken.sum() / in_order.sum(), taken.mean() / in_order.mean())
        assert (top.precision, top.recall, top.lift) == pytest.approx(expected)
    assert ranking.is_rare and ranking.headline.share == 0.05


def test_tied_rows_give_no_lift_whatever_their_order():
    tied = Holdout(np.repeat([1, 0], [50, 950]), np.full((1000, 2), 0.5), np.ones(1000))
    assert [top.lift for top in rank(fitted("binary"), tied).tops] == pytest.approx([1] * 6)


def test_a_rare_negative_class_is_the_one_listed():
    flipped = Holdout(1 - RARE.truth, RARE.values[:, ::-1], RARE.weights)
    ranking = rank(fitted("binary"), flipped)
    assert ranking.label == "paid" and ranking.tops == rank(fitted("binary"), RARE).tops


def test_the_page_leads_with_the_list_only_when_a_class_is_rare(tmp_path):
    model = recorded(fitted("binary"), holdout=RARE)
    top = rank(model, RARE).headline
    first_screen = Page.of(model, tmp_path).text.partition("How good")[0]
    assert f"Precision in the top 5% {top.precision:.0%}" in first_screen
    assert f"Lift in the top 5% {top.lift:.1f}×" in first_screen
    assert not any("ranks highest" in sentence for sentence in verdict(fitted("binary")))


def test_a_list_that_rests_on_few_rare_rows_is_called_rough():
    few = RARE.take(slice(500))
    many, rough = (verdict(recorded(fitted("binary"), holdout=rows)) for rows in (RARE, few))
    assert f"only {few.truth.sum()} '<i>late</i>' rows" in rough[-1] and "rough" not in many[-1]


def test_each_threshold_agrees_with_scikit_learn_and_prices_its_mistakes(tmp_path):
    rows = replace(RARE, weights=np.random.default_rng(2).uniform(0.5, 2, 4000))
    threshold = Threshold(0.1, "costs", Costs(1, 9, expected=0.26, at_half=0.31, naive=0.33))
    model = recorded(fitted("binary"), threshold=threshold, holdout=rows)
    trade = trade_off(model, rows)
    assert trade.chosen.threshold == 0.1 and len(trade.cuts) > 3
    for cut in trade.cuts:
        calls = rows.values[:, 1] > cut.threshold
        (_, alarms), (misses, hits) = metrics.confusion_matrix(
            rows.truth, calls, sample_weight=rows.weights, normalize="all"
        )
        expected = (hits / (hits + alarms), hits / (hits + misses), alarms + 9 * misses)
        assert (cut.precision, cut.recall, cut.cost) == pytest.approx(expected)
    assert "1 for a false alarm and 9 for a miss" in Page.of(model, tmp_path).text


def test_an_older_file_has_its_threshold_read_from_its_rule():
    model = predicting(recorded(fitted("binary"), threshold=None), tilt=np.array([1.0, 3.0]))
    assert trade_off(model, RARE).chosen.threshold == 0.25


def erring(task, is_hard, seed=0, n_rows=1500, n_numbers=2):
    """A model whose errors are four times as large where `is_hard(cells)`."""
    random, model = np.random.default_rng(seed), fitted(task)
    cells = random.integers(0, 100, (n_rows, 1 + n_numbers)).astype(float)
    cells[:, 0] %= 3
    cells[random.random(n_rows) < 0.1, 2] = np.nan
    numbers = (Column(f"x{n}", "number") for n in range(n_numbers))
    columns = (Column("town", "category", ("a", "b", "c")), *numbers)
    schema, size = replace(model.predictor.schema, columns=columns), 1 + 3 * is_hard(cells)
    if task == "regression":
        truth, values = random.standard_t(2, n_rows) * size, np.zeros(n_rows)
    else:
        truth = (random.random(n_rows) < 0.05 * size).astype(int)
        values = np.tile([0.9, 0.1], (n_rows, 1))
    model = predicting(replace(model, profile=profile_of(cells, schema)), schema=schema)
    return recorded(model, examples=Holdout(truth, values, np.ones(n_rows), cells=cells))


@pytest.mark.parametrize("task", ["binary", "regression"])
@pytest.mark.parametrize(
    ("is_hard", "expected"),
    [
        (lambda cells: cells[:, 0] == 1, "town is 'b'"),
        (lambda cells: cells[:, 1] > np.quantile(cells[:, 1], 0.7), "x0 is 7"),
        (lambda cells: np.isnan(cells[:, 2]), "x1 is missing"),
    ],
)
def test_a_planted_weak_segment_is_found_and_measured(task, is_hard, expected):
    model = erring(task, is_hard)
    (found,), rows = weakest_segments(model).weakest, model.record.examples
    hard = is_hard(rows.cells)
    assert f"{found.column} {found.condition}".startswith(expected)
    assert (found.n_rows, found.error) == pytest.approx((hard.sum(), abs(rows.truth[hard]).mean()))
    assert any(f"worse where '{found.column}'" in sentence for sentence in verdict(model))


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_even_errors_seldom_give_a_segment(task):
    models = (erring(task, lambda _: 0, seed, n_rows=500, n_numbers=40) for seed in range(40))
    assert sum(bool(weakest_segments(model).weakest) for model in models) <= 3


def test_groups_are_compared_without_the_small_ones_and_proxies_are_named(tmp_path):
    model = recorded(fitted("binary"), protected=(groups(fitted("binary")),))
    said, text = " ".join(verdict(model)), Page.of(model, tmp_path).text
    assert "from 20% for '<i>f</i>' to 60% for 'm'; the actual figures are 25% and 50%" in said
    assert "largely gives it away" in said
    assert "m 400 rows 400 50% 60% 7% 41%" in text and f"{MARKUP} 0.81" in text


def test_groups_that_are_treated_alike_are_no_caution():
    model = fitted("binary")
    first, second, small = groups(model).groups
    alike = (first, replace(second, predicted=(0.78, 0.22)), small)
    said = verdict(recorded(model, protected=(Protected("sex", alike),)))
    assert not any("sex" in sentence for sentence in said)


@pytest.mark.parametrize(("n_rows", "is_warned"), [(50, False), (5000, True)])
def test_low_coverage_is_a_caution_unless_it_could_be_luck(n_rows, is_warned):
    coverage = (Coverage(0.9, 0.85, (0.8, 0.85, 0.9), 12.5, n_rows),)
    said = " ".join(verdict(recorded(fitted("regression"), coverage=coverage)))
    assert "12.5 wide on average, held the true value for 85% of rows" in said
    assert ("for only 85% of rows" in said) == is_warned


def test_the_test_rows_results_are_on_the_first_screen(tmp_path):
    first_screen, _, rest = Page.of(with_everything("binary"), tmp_path).text.partition(
        "no part in the fit"
    )
    assert "On 150 test rows that the fit never saw, it scored ROC AUC 0.612" in first_screen
    assert "clearly worse than the estimate" in first_screen
    assert "In the test: Unreadable" in first_screen
    assert "above <i>1</i> now" in rest


def evaluation_page(model, result, folder):
    write_evaluation_report(model, result, folder / "evaluation.html")
    return Page((folder / "evaluation.html").read_text("utf-8"))


def test_an_evaluation_sets_the_score_against_the_estimate_and_ranks_the_drift(tmp_path):
    model = fitted("regression")
    text = evaluation_page(model, evaluation(model), tmp_path).text
    assert "does worse on these rows than expected" in text
    assert f"RMSE is 0.612, against an expected {model.record.estimate.value:.3f}" in text
    assert "2 of 3 columns have drifted, which together have 80%" in text
    assert f"Past your limits {MARKUP} is past the limit." in text
    table = text.partition("its largest change")[2]
    assert table.index(PRICE) < table.index(MARKUP)
    truth = model.record.holdout.truth
    shifted = evaluation(model, holdout=replace(model.record.holdout, truth=truth + 3))
    assert check(model, shifted).baseline == pytest.approx(np.hypot(truth.std(), 3))


def test_an_evaluation_without_labels_claims_no_score(tmp_path):
    text = evaluation_page(fitted("binary"), Evaluation(9, 0, {}, {"day": 0.0}), tmp_path).text
    assert "These rows look like the training data." in text and "no labels" in text
    assert "ROC" not in text


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_an_evaluation_of_one_row_has_a_page(task, tmp_path):
    model = fitted(task)
    result = Evaluation(1, 1, {}, {}, holdout=model.record.holdout.take(slice(1)))
    page = evaluation_page(model, result, tmp_path)
    assert "undefined" in page.text and "nan" not in page.source
