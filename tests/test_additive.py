"""The additive model: what it recovers, and the limits that it keeps."""

import numpy as np
import pandas as pd
import pytest
from readable_jobs import loans, refit

from automl.core.errors import OptionError


def labels_of(fitted):
    return {fitted.detail.terms[curve.feature].label for curve in fitted.detail.additive.curves}


@pytest.mark.parametrize("task", ["regression", "binary"])
def test_it_recovers_the_curves_and_leaves_out_noise(task):
    frame, risk, random = loans(3000)
    noisy = risk + random.logistic(size=3000)
    fitted = refit("additive", frame, noisy if task == "regression" else noisy > 0, max_bins=12)
    new, truth, _ = loans(1000, seed=1)
    found = fitted.predictions(new) if task == "regression" else fitted.scores(new)[:, 0]
    assert np.std(found - truth) < 0.27 * np.std(truth)
    assert {"age", "income", "job", "opened"} <= labels_of(fitted)
    assert "noise" not in labels_of(fitted)
    assert max(curve.bins.count for curve in fitted.detail.additive.curves) <= 12 + 1


def test_it_learns_a_class_that_lies_between_the_others():
    random = np.random.default_rng(0)
    x = random.uniform(0, 3, 900)
    fitted = refit(
        "additive", pd.DataFrame({"x": x}), (x + random.normal(0, 0.1, 900)).clip(0, 2).astype(int)
    )
    chances = fitted.predictions(pd.DataFrame({"x": [0.5, 1.5, 2.5]}))
    assert chances.diagonal().min() > 0.9


def test_missing_has_its_own_bin_and_the_unseen_count_as_average():
    frame, risk, _ = loans()
    fitted = refit("additive", frame, risk)
    base = frame.dropna().head(1)

    def predicted(column, values):
        return fitted.predictions(pd.concat([base] * len(values)).assign(**{column: values}))

    assert np.diff(predicted("income", [np.exp(10), np.nan])) == pytest.approx(1.5, abs=0.2)
    assert predicted("age", [np.nan]) == pytest.approx(predicted("age", frame.age.tolist()).mean())
    assert predicted("job", ["pilot"]) == pytest.approx(predicted("job", frame.job.tolist()).mean())


def test_the_cap_keeps_the_strongest_columns():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(800, 6)), columns=list("abcdef"))
    y = frame.to_numpy() @ [0.3, 2, 0.3, 0.3, 1, 0.3]
    assert len(labels_of(refit("additive", frame, y))) == 6
    assert labels_of(refit("additive", frame, y, max_columns=2)) == {"b", "e"}


@pytest.mark.parametrize("column", ["age", "opened"])
@pytest.mark.parametrize("direction", [1, -1])
def test_a_monotone_constraint_holds_even_against_the_data(column, direction):
    frame, risk, random = loans(800)
    y = risk + frame.opened.dt.day_of_week / 3 > 1 + random.logistic(size=800)
    fitted = refit("additive", frame, y, monotone={column: direction})
    sweep = pd.concat([frame.head(1)] * 800).assign(**{column: np.sort(frame[column])})
    assert (direction * np.diff(fitted.scores(sweep)[:, 0]) >= 0).all()


def test_weights_decide_between_rows_that_disagree():
    frame = pd.DataFrame({"x": np.tile(np.arange(10.0), 60)})
    signs = np.repeat([1, -1], 300)
    fitted = refit("additive", frame, signs * frame.x, weights=np.where(signs > 0, 9.0, 1.0))
    assert np.diff(fitted.predictions(frame.loc[[1, 8]])) == pytest.approx(0.8 * 7, rel=0.15)


def test_absolute_loss_follows_the_median():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.integers(0, 2, 1000) * 1.0})
    y = frame.x * (5 + 20 * (random.random(1000) < 0.2)) + random.normal(0, 0.5, 1000)
    one = pd.DataFrame({"x": [1.0]})
    assert refit("additive", frame, y).predictions(one) == pytest.approx(9, abs=1)
    assert refit("additive", frame, y, loss="absolute").predictions(one) == pytest.approx(
        5, abs=0.5
    )


def test_a_loss_for_counts_is_refused_rather_than_taken_for_squared():
    frame, risk, _ = loans(100)
    with pytest.raises(OptionError, match="no poisson loss"):
        refit("additive", frame, np.exp(risk), loss="poisson")
