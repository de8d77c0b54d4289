"""ID3 and C4.5 against cases worked out by hand, and every tree's story against its predictions."""

from math import log2

import numpy as np
import pandas as pd
import pytest
from readable_jobs import loans, refit

from automl.families.readable.own_units import OwnUnits
from automl.learners.readable.c45 import C45, pessimistic_errors
from automl.learners.readable.id3 import grow_id3
from automl.learners.readable.information import Contingency, flatten_tree

SUNNY, OVERCAST, RAIN = range(3)
OUTLOOK, TEMPERATURE, HUMIDITY, WINDY = range(4)
# Quinlan (1986), table 1; then the degrees and percentages of his 1993 book.
WEATHER = np.array(
    [
        [int(digit) for digit in column]
        for column in ("00122210020112", "00012221211101", "00001110111010", "01000110001101")
    ]
).T
PLAY = np.array([int(digit) for digit in "00111010111110"])
MEASURED = WEATHER.astype(float)
MEASURED[:, TEMPERATURE] = [85, 80, 83, 70, 68, 65, 64, 72, 69, 75, 75, 72, 81, 71]
MEASURED[:, HUMIDITY] = [85, 90, 78, 96, 80, 70, 65, 95, 70, 80, 70, 90, 75, 80]
CODED = np.array([True, False, False, True])


def entropy(*counts):
    return -sum(count / sum(counts) * log2(count / sum(counts)) for count in counts if count)


def c45(x, y, coded, **settings):
    x = np.array(x, float).reshape(len(y), -1)
    return C45(x, np.array(y), np.ones(len(y)), np.array(coded), **settings)


def test_id3_gains_are_quinlans():
    gains = Contingency(WEATHER, PLAY, np.ones((14, 1)), 2).information() / 14
    assert gains == pytest.approx([0.246, 0.029, 0.151, 0.048], abs=1e-3)


def test_id3_grows_quinlans_tree():
    root = grow_id3(WEATHER.astype(float), PLAY, np.ones(14), [None] * 4)
    assert root.feature == OUTLOOK
    assert {key: child.feature for key, child in root.children.items()} == {
        SUNNY: HUMIDITY,
        OVERCAST: -1,
        RAIN: WINDY,
    }
    assert (flatten_tree(root, np.ones(4, bool))(WEATHER).argmax(axis=1) == PLAY).all()


def test_id3_stops_at_attributes_that_fail_the_chi_square_test():
    # Outlook's statistic is 3.55 on 2 degrees of freedom (p = 0.17); humidity's 2.8 on 1 (0.094).
    def root(significance):
        x = WEATHER.astype(float)
        return grow_id3(x, PLAY, np.ones(14), [None] * 4, significance=significance).feature

    assert [root(0.2), root(0.1), root(0.05)] == [OUTLOOK, HUMIDITY, -1]


def test_id3_bins_numbers_and_gives_missing_a_branch():
    x = np.array([[1], [2], [8], [9], [np.nan]])
    y = np.array([0, 0, 1, 1, 2])
    tree = flatten_tree(grow_id3(x, y, np.ones(5), [np.array([5.0])]), np.array([False]))
    assert tree(np.array([[5], [5.1], [np.nan]])).argmax(axis=1).tolist() == [0, 1, 2]


def test_c45_grows_the_books_tree_with_a_threshold_from_the_data():
    root = c45(MEASURED, PLAY, CODED).fit()
    sunny, rain = root.children[SUNNY], root.children[RAIN]
    assert (root.feature, sunny.feature, rain.feature) == (OUTLOOK, HUMIDITY, WINDY)
    # Sunny days part between 70 and 85; the last humidity of any day up to 77.5 is 75.
    assert sunny.edges.tolist() == [75]


def test_c45_charges_a_threshold_for_the_choice():
    learner = c45(range(1, 9), [0, 0, 0, 1, 1, 1, 1, 1], [False])
    tests = learner.tests(learner.cases)
    # Five thresholds leave two rows on each side.
    assert tests.gains == pytest.approx([entropy(3, 5) - log2(5) / 8])
    assert tests.split_information == pytest.approx([entropy(3, 5)])
    assert tests.midpoints == [3.5]


def test_c45_threshold_gain_counts_only_the_rows_that_have_the_value():
    learner = c45([1, 2, 3, 4, 5, 6, np.nan, np.nan], [0, 0, 2, 1, 1, 1, 0, 2], [False])
    tests = learner.tests(learner.cases)
    gain = 6 / 8 * (entropy(2, 3, 1) - entropy(2, 1) / 2) - log2(3) / 8
    assert tests.gains == pytest.approx([gain])
    assert tests.split_information == pytest.approx([entropy(3, 3, 2)])


def test_c45_prefers_gain_ratio_to_gain():
    y = [0] * 8 + [1] * 8
    pairs = np.repeat(range(8), 2)  # gain 1, ratio 1/3
    halves = [0] * 7 + [1] * 9  # gain 0.72, ratio 0.73
    weak = [0] * 5 + [1] * 3 + [0] * 3 + [1] * 5  # brings the average gain down
    x = np.column_stack([pairs, halves, weak]).astype(float)
    assert grow_id3(x, np.array(y), np.ones(16), [None] * 3).feature == 0
    learner = c45(x, y, [True] * 3)
    assert learner.grow(learner.cases).feature == 1


def test_c45_sends_a_missing_value_down_every_branch_in_fractions():
    x = MEASURED.copy()
    x[11, OUTLOOK] = np.nan  # the book's example: an overcast day of play
    learner = c45(x, PLAY, CODED)
    tests = learner.tests(learner.cases)
    assert tests.gains[OUTLOOK] == pytest.approx(
        13 / 14 * (entropy(8, 5) - 10 / 13 * entropy(2, 3))
    )
    assert tests.split_information[OUTLOOK] == pytest.approx(entropy(5, 3, 5, 1))
    root = learner.grow(learner.cases)
    counts = np.array([child.counts for child in root.children.values()])
    assert counts == pytest.approx(np.array([[3, 2 + 5 / 13], [0, 3 + 3 / 13], [2, 3 + 5 / 13]]))

    tree = flatten_tree(root, CODED)
    blank, unseen, *known = tree(np.array([[code, 70, 90, 1] for code in (-2, -1, 0, 1, 2)]))
    assert blank == pytest.approx(np.array([5, 3, 5]) / 13 @ known)
    assert unseen == pytest.approx([5 / 14, 9 / 14])


def test_c45_prunes_a_test_that_is_expected_to_cost_more_errors_than_it_saves():
    # The book's example: pure leaves of 6, 9 and 1 rows against one leaf that errs once in 16.
    as_tree = sum(pessimistic_errors(n, 0, 0.25) for n in (6, 9, 1))
    assert as_tree == pytest.approx(sum(n * (1 - 0.25 ** (1 / n)) for n in (6, 9, 1)))
    rate = pessimistic_errors(16, 1, 0.25) / 16
    assert (1 - rate) ** 16 + 16 * rate * (1 - rate) ** 15 == pytest.approx(0.25)
    assert (as_tree, 16 * rate) == pytest.approx((3.273, 2.554), abs=1e-3)

    x, y = [0] * 6 + [1] * 9 + [2], [0] * 15 + [1]
    learner = c45(x, y, [True])
    grown = learner.grow(learner.cases)
    pruned, errors = learner.prune(grown, learner.cases)
    assert (len(grown.children), len(pruned.children)) == (3, 0)
    assert errors == pytest.approx(16 * rate)
    assert len(c45(x, y, [True], confidence=0.9).fit().children) == 3


def test_c45_raises_the_largest_branch_over_a_needless_test():
    x = np.array([[0, 0]] * 10 + [[0, 1]] * 10 + [[1, 1]] * 2, float)
    learner = c45(x, x[:, 1].astype(int), [True, True])
    useful = learner.grow(learner.cases)
    needless = type(useful)(useful.counts, 0, None, {0: useful})
    raised, errors = learner.prune(needless, learner.cases)
    assert raised.feature == 1
    assert errors == pytest.approx(sum(pessimistic_errors(n, 0, 0.25) for n in (10, 12)))


@pytest.mark.parametrize("algorithm", ["id3", "c45"])
def test_a_weight_counts_as_that_many_rows(algorithm):
    random = np.random.default_rng(0)
    x, repeats = random.integers(0, 5, (200, 3)).astype(float), random.integers(1, 4, 200)
    y = (x[:, 0] + x[:, 1] + random.normal(size=200) > 4).astype(int)
    coded = np.array([True, False, False])

    def predictions(rows, weights):
        if algorithm == "id3":
            root = grow_id3(x[rows], y[rows], weights, [None] * 3, significance=0.1)
        else:
            root = C45(x[rows], y[rows], weights, coded).fit()
        return flatten_tree(root, coded)(x)

    copies = np.repeat(np.arange(200), repeats)
    assert predictions(np.arange(200), repeats * 1.0) == pytest.approx(
        predictions(copies, np.ones(len(copies)))
    )


@pytest.mark.parametrize(
    ("family", "params"),
    [("decision_tree", {"max_leaf_nodes": 20}), ("id3", {"bins": 4}), ("c45", {})],
)
def test_the_tree_that_is_told_is_the_tree_that_predicts(family, params):
    frame, risk, random = loans(600)
    fitted = refit(family, frame, np.where(risk > random.logistic(size=600), "yes", "no"), **params)
    told = fitted.detail.tree(OwnUnits(fitted.job).values)
    assert told == pytest.approx(fitted.predictions(frame), abs=0.01)


def test_thresholds_are_round_and_in_the_columns_own_units():
    days = pd.date_range("2020-03-15", periods=200, freq="2D")
    amounts = 9e9 + np.random.default_rng(0).integers(0, 20, 200) * 7
    frame = pd.DataFrame({"day": days, "amount": amounts})
    y = 100.0 * (days > "2021-03-15") + 10.0 * (amounts > 9e9 + 100)
    fitted = refit("decision_tree", frame, y, max_leaf_nodes=4)
    tree = fitted.detail.tree
    assert fitted.detail.terms[tree.features[0]].kind == "date"
    assert tree.highs[[1, 3]].tolist() == [pd.Timestamp("2021-03-15").timestamp(), 9e9 + 100]
    assert tree.values[3:, 0] == pytest.approx([0, 10, 100, 110], abs=1e-6)
    on_the_edge = pd.DataFrame({"day": ["2021-03-15"] * 2, "amount": [9e9 + 100, 9e9 + 100.01]})
    assert fitted.predictions(on_the_edge) == pytest.approx([0, 10], abs=1e-4)
