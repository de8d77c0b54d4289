"""The FTRL estimators, and the hashed columns that they read."""

import pickle
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import check_estimator
from synthetic import houses, labelled

from automl import AutoMLError, FTRLClassifier, FTRLRegressor
from automl.core.options import Options
from automl.data.hashed import HashedColumn
from automl.data.schema import Column
from automl.data.table import UNSEEN
from automl.data.traits import Traits
from automl.selection.selector import select


def textbook(x, y, alpha, beta, l1, l2):
    """Algorithm 1 of McMahan et al., on top of the log-odds of the labels so far."""
    x = np.column_stack([np.ones(len(x)), x])
    z, n, chances = np.zeros(x.shape[1]), np.zeros(x.shape[1]), []

    def weights():
        return np.where(abs(z) <= l1, 0, -(z - np.sign(z) * l1) / ((beta + n**0.5) / alpha + l2))

    for t, (row, label) in enumerate(zip(x, y, strict=True)):
        w, prior = weights(), np.log((y[:t].sum() + 0.5) / (t - y[:t].sum() + 0.5))
        chances.append(1 / (1 + np.exp(-prior - w @ row)))
        g = (chances[-1] - label) * row
        z += g - ((n + g**2) ** 0.5 - n**0.5) / alpha * w
        n += g**2
    return weights()[1:], log_loss(y, chances)


def test_it_is_the_published_algorithm():
    random = np.random.default_rng(0)
    x = random.normal(size=(400, 30)) * (random.random((400, 30)) < 0.3)
    y = (x[:, 0] - x[:, 1] + random.normal(0, 0.5, 400) > 0).astype(int)
    setting = {"alpha": 0.3, "beta": 0.7, "l1": 3.0, "l2": 2.0}
    model = FTRLClassifier(**setting, scale=False).fit(sparse.csr_array(x), y)
    weights, loss = textbook(x, y, **setting)
    assert_allclose(model.coef_[0], weights, atol=1e-4)
    assert model.running_loss_ == pytest.approx(loss, rel=1e-5)
    assert 5 < np.count_nonzero(model.coef_ == 0) == np.count_nonzero(weights == 0) < 29


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [FTRLClassifier, FTRLRegressor])
def test_scikit_learns_checks(kind):
    reason = "one step of twice the size is not two steps"
    expected = {f"check_sample_weight_equivalence_on_{x}_data": reason for x in ("dense", "sparse")}
    check_estimator(kind(bits=10), expected_failed_checks=expected)


def with_notes(table):
    random = np.random.default_rng(1)
    words = ["bright", "damp", "quiet", "large garden", "needs work", "near the station"]
    notes = [" and ".join(random.choice(words, 4)) for _ in table.index]
    return table.assign(note=notes, age=table.age.mask(table.index % 9 == 0))


@pytest.mark.parametrize("labels", [None, ["no", "yes"], ["a", "b", "c"]])
def test_batches_of_any_size_give_the_model_of_one_pass(labels):
    table = with_notes(labelled(labels) if labels else houses())
    y, kind = table.pop("grade" if labels else "price"), FTRLClassifier if labels else FTRLRegressor
    whole, pieces = (kind(crosses=[("district", "note")]) for _ in range(2))
    whole.fit(table, y)
    for start, stop in pairwise([0, 60, 61, 70, 299, 300]):
        pieces = pickle.loads(pickle.dumps(pieces.partial_fit(table[start:stop], y[start:stop])))
    method = "predict_proba" if labels else "predict"
    assert_array_equal(getattr(whole, method)(table), getattr(pieces, method)(table))
    assert whole.running_loss_ == pieces.running_loss_
    assert whole.score(table, y) > 0.75


def test_the_units_of_numbers_do_not_matter_and_coefficients_are_in_them():
    table = houses(3_000).drop(columns="district")
    y = 3 * table.area - table.age + 10 * table.pop("price") % 1
    plain = FTRLRegressor().fit(table, y)
    moved = table * [1e-9, 1e12, 1] + [0, 0, 9e9]
    scaled = FTRLRegressor().fit(moved, y * 1e8 + 1e13)
    assert_allclose((scaled.predict(moved) - 1e13) / 1e8, plain.predict(table), atol=0.05)
    assert_allclose(plain.coef_[:2], [3, -1], rtol=0.02)
    assert_allclose(table @ plain.coef_ + plain.intercept_, plain.predict(table), atol=0.01)


def test_a_wild_cell_does_not_flatten_its_column():
    table = houses(2_000)
    y = table.pop("price")
    wild = table.assign(area=table.area.mask(table.index == 500, 1e30))
    wild.loc[600, "area"] = np.inf
    assert FTRLRegressor().fit(wild, y).score(table, y) > 0.95


def test_crosses_learn_what_no_column_says_alone():
    table = pd.DataFrame(np.random.default_rng(0).choice(["u", "v"], (600, 2)), columns=["a", "b"])
    y = table.a == table.b
    assert FTRLClassifier().fit(table, y).score(table, y) < 0.8
    for crosses in ([("a", "b")], "all"):
        assert FTRLClassifier(crosses=crosses).fit(table, y).score(table, y) == 1


def test_late_levels_words_and_classes_are_learnt():
    def batch(*cases):
        rows = [
            (level, f"this is number {i}, {word}", y)
            for i in range(150)
            for level, word, y in cases
        ]
        table = pd.DataFrame(rows, columns=["level", "note", "y"])
        return table, table.pop("y")

    model = FTRLClassifier(kinds={"note": "text"})
    model.partial_fit(*batch(("p", "fine", "keep"), ("q", "fine", "send")))
    late = batch(("p", "fine", "keep"), ("new", "fine", "bin"), ("p", "awful", "send"))
    assert model.partial_fit(*late).score(*late) == 1
    assert model.classes_.tolist() == ["bin", "keep", "send"]


def test_the_best_of_several_settings_predicts():
    table = houses()
    y = table.pop("price")
    both, alone = (FTRLRegressor(alpha=alpha).fit(table, y) for alpha in ([1e-4, 0.2], 0.2))
    assert both.setting_["alpha"] == 0.2
    assert_array_equal(both.predict(table), alone.predict(table))


def test_a_refused_batch_changes_nothing():
    table = labelled(["no", "yes"])
    y = table.pop("grade")
    model = FTRLClassifier().partial_fit(table, y, classes=["no", "yes"])
    before = model.predict_proba(table)
    for bad in [(table, y.replace("no", "maybe")), (table.drop(columns="age"), y)]:
        with pytest.raises(AutoMLError, match=r"maybe|age"):
            model.partial_fit(*bad)
    assert_array_equal(model.predict_proba(table), before)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 0}, "alpha must be"),
        ({"l1": [1, -1]}, "l1 must be"),
        ({"bits": 40}, "bits must be"),
        ({"crosses": [("age", "distrct")]}, "Did you mean 'district'"),
        ({"crosses": ["age"]}, "two or more columns"),
    ],
)
def test_bad_options_are_named(options, message):
    table = houses(20)
    with pytest.raises(AutoMLError, match=message):
        FTRLRegressor(**options).fit(table, table.pop("price"))


def test_a_hashed_column_reads_listed_levels_as_any_category_and_tells_the_rest_apart():
    ordinary = Column("c", "category", ("02134", "New York", "yes", "Zürich"), missing=("-9",))
    listed = ["new  york", " NEW YORK.", "ZÜRICH", "2134", "02134", "YES", None, "n/a", "-9.0"]
    alike = [["Oslo", " oslo ", "OSLO."], ["12", "12.0", "12,00"], ["Ås", "ås"], ["1.20"], ["1.2"]]
    cells = pd.Series(listed + [cell for group in alike for cell in group], dtype="str")
    hashed = HashedColumn.like(ordinary)
    values = hashed.read(cells, {})[0]
    assert_array_equal(values, hashed.read_each(cells.tolist(), {}))
    assert_array_equal(values[3:], hashed.read(cells[3:], {})[0])
    assert_array_equal(values[: len(listed)], ordinary.read_each(listed, {}))
    late = values[len(listed) :]
    assert (late < UNSEEN).all()
    assert pd.factorize(late)[0].tolist() == [i for i, group in enumerate(alike) for _ in group]
    assert hashed.read(pd.Series([12.0]), {})[0] == late[3]


@pytest.mark.parametrize(
    ("traits", "is_offered"),
    [
        ({"n_rows": 2_000_000}, True),
        ({"n_rows": 30_000, "level_counts": (9_000,)}, True),
        ({"n_rows": 30_000, "n_texts": 1}, True),
        ({"n_rows": 30_000, "level_counts": (40,)}, False),
        ({"n_rows": 900, "n_texts": 1}, False),
    ],
)
def test_the_selector_offers_it_for_very_large_or_very_sparse_tables(traits, is_offered):
    candidates = select(Traits(task="binary", n_numbers=5, **traits), Options()).candidates
    assert ("ftrl" in candidates) == is_offered
