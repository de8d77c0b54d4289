"""Least squares, ridge and logistic regression against theory, statsmodels and NIST."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from readable_jobs import loans, refit
from statsmodels.stats.diagnostic import het_breuschpagan, linear_reset
from statsmodels.stats.outliers_influence import variance_inflation_factor

from automl.learners.readable.least_squares import Design, check_residuals, least_squares, ridge
from automl.report.readable.assumptions import assumption_checks

# NIST's Statistical Reference Datasets: each estimate and its standard deviation.
LONGLEY = np.array(
    [
        [-3482258.63459582, 890420.383607373],
        [15.0618722713733, 84.9149257747669],
        [-0.358191792925910e-01, 0.334910077722432e-01],
        [-2.02022980381683, 0.488399681651699],
        [-1.03322686717359, 0.214274163161675],
        [-0.511041056535807e-01, 0.226073200069370],
        [1829.15146461355, 455.478499142212],
    ]
)


@pytest.fixture
def sample():
    random = np.random.default_rng(1)
    x = random.normal(size=(300, 3)) * [1, 50, 0.01] + [5, 1000, 0]
    y = 3 + x @ [2, -0.05, 100] + random.normal(size=300)
    return pd.DataFrame(x, columns=list("abc")), y, random


def failures(equation):
    return [check.title for check in assumption_checks(equation) if check.holds is False]


def test_longley_matches_the_certified_values():
    data = sm.datasets.longley.load_pandas()
    found = refit("ols", data.exog, data.endog).detail
    assert found.coefficients.estimates[:, 0] == pytest.approx(LONGLEY[:, 0], rel=1e-10)
    assert found.coefficients.errors[:, 0] == pytest.approx(LONGLEY[:, 1], rel=1e-10)
    assert failures(found) == ["No term nearly does"]


def test_least_squares_is_a_projection_and_the_likeliest_fit(sample):
    frame, y, _ = sample
    solution = least_squares(Design(frame.to_numpy(), np.ones(300)), y)
    x, w = sm.add_constant(frame.to_numpy()), np.append(solution.intercept_, solution.coef_)
    assert x.T @ x @ w == pytest.approx(x.T @ y)
    assert x.T @ (y - x @ w) == pytest.approx(0, abs=1e-6)
    likelihood = sm.OLS(y, x).loglike
    assert all(likelihood(w) > likelihood(w + step) for step in 1e-3 * np.r_[np.eye(4), -np.eye(4)])


def test_ridge_solves_its_equations_and_is_the_posterior_mode(sample):
    frame, y, _ = sample
    noise_variance, prior_variance = 2.0, 0.25
    penalty = noise_variance / prior_variance
    w = ridge(Design(frame.to_numpy(), np.ones(300)), y, penalty).coef_
    x, y = (frame - frame.mean()).to_numpy(), y - y.mean()
    assert (x.T @ x + penalty * np.eye(3)) @ w == pytest.approx(x.T @ y)
    # The mean of w given y, from their joint Gaussian.
    y_covariance = prior_variance * x @ x.T + noise_variance * np.eye(300)
    assert w == pytest.approx(prior_variance * x.T @ np.linalg.solve(y_covariance, y))


@pytest.mark.parametrize("weighted", [False, True])
def test_errors_and_intervals_agree_with_statsmodels(sample, weighted):
    frame, y, random = sample
    weights = random.uniform(0.2, 3, 300) if weighted else np.ones(300)
    found = refit("ols", frame, y, weights=weights).detail.coefficients
    theirs = sm.WLS(y, sm.add_constant(frame.to_numpy()), weights).fit()
    assert found.estimates[:, 0] == pytest.approx(theirs.params)
    assert found.errors[:, 0] == pytest.approx(theirs.bse)
    assert found.robust_errors[:, 0] == pytest.approx(theirs.HC1_se)
    assert np.c_[found.lows, found.highs] == pytest.approx(theirs.conf_int())


def test_checks_agree_with_statsmodels(sample):
    frame, y, _ = sample
    design, x = Design(frame.to_numpy(), np.ones(300)), sm.add_constant(frame.to_numpy())
    found, theirs = check_residuals(design, y), sm.OLS(y, x).fit()
    assert found.unequal_variance_p == pytest.approx(het_breuschpagan(theirs.resid, x)[1])
    assert found.curvature_p == pytest.approx(linear_reset(theirs, 3, use_f=True).pvalue, rel=1e-4)
    inflation = [variance_inflation_factor(x, column) for column in (1, 2, 3)]
    assert design.collinearity().inflation == pytest.approx(inflation)


def test_each_broken_assumption_is_named_and_no_other(sample):
    frame, y, random = sample
    assert failures(refit("ols", frame, y).detail) == []
    uneven = y + np.exp(frame.a - 5) * random.normal(size=300)
    assert failures(refit("ols", frame, uneven).detail) == ["Errors are equally large throughout"]
    assert "The relation is straight" in failures(
        refit("ols", frame, y + (frame.a - 5) ** 2).detail
    )


def test_a_redundant_column_is_named_and_left_out(sample):
    frame, y, _ = sample
    wider = frame.assign(total=frame.a + frame.b)
    fitted, plain = refit("ols", wider, y), refit("ols", frame, y)
    assert fitted.predictions(wider) == pytest.approx(plain.predictions(frame), abs=1e-4)
    errors = fitted.detail.coefficients.errors[:, 0]
    assert errors == pytest.approx([*plain.detail.coefficients.errors[:, 0], np.nan], nan_ok=True)
    rank = assumption_checks(fitted.detail)[0]
    assert not rank.holds
    assert "“total”" in rank.text


def test_fewer_rows_than_columns_get_a_penalty():
    random = np.random.default_rng(0)
    cause = random.normal(size=230)
    frame = pd.DataFrame(cause[:, None] + random.normal(size=(230, 60))).add_prefix("x")
    fitted = refit("ols", frame[:30], cause[:30])
    assert fitted.detail.collinearity.too_few_rows
    assert fitted.detail.prior.penalty > 0
    assert np.std(fitted.predictions(frame[30:]) - cause[30:]) < 0.3


@pytest.mark.parametrize(("family", "params"), [("ols", {}), ("ridge", {"alpha": 30.0})])
def test_the_equation_in_own_units_gives_the_predictions(family, params):
    frame, risk, random = loans(400)
    fitted = refit(family, frame, 1000 * risk + random.normal(size=400), **params)
    found, dates = fitted.detail, frame.opened.dt
    own = {
        **frame[["age", "noise"]],
        "income": frame.income.fillna(frame.income.median()),
        "income is missing": frame.income.isna(),
        "job is missing": frame.job.isna(),
        **{f"job = {job}": frame.job == job for job in frame.job.dropna().unique()},
        "opened": (frame.opened - pd.Timestamp(0)).dt.total_seconds(),
        "opened (day of year)": dates.day_of_year,
        "opened (weekday)": dates.day_of_week,
        "opened (day of month)": dates.day,
    }
    intercept, *slopes = found.coefficients.estimates[:, 0]
    total = intercept + sum(
        s * own[term.label] for s, term in zip(slopes, found.terms, strict=True)
    )
    assert total.to_numpy() == pytest.approx(fitted.predictions(frame), abs=0.01)
    assert found.references == {"job": frame.job.mode()[0]}
    assert found.fills[1] == pytest.approx(frame.income.median())


def test_ridges_penalty_is_noise_over_prior_variance(sample):
    frame, y, _ = sample
    prior = refit("ridge", frame, y, alpha=4.0).detail.prior
    assert prior.penalty == 4 == pytest.approx(prior.noise**2 / prior.spread**2)
    assert prior.noise == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_log_odds_and_their_errors_agree_with_statsmodels(sample, n_classes):
    frame, y, random = sample
    noisy = y + 3 * random.logistic(size=300)
    classes = np.digitize(noisy, np.quantile(noisy, [0.6, 0.8][: n_classes - 1]))
    found = refit("logistic", frame, classes, C=1e9, l1_ratio=0.0).detail.coefficients
    theirs = sm.MNLogit(classes, sm.add_constant(frame.to_numpy())).fit(disp=False)
    assert found.estimates == pytest.approx(theirs.params, rel=1e-4)
    assert found.errors == pytest.approx(theirs.bse, rel=1e-4)


def test_a_term_that_l1_drops_has_no_error(sample):
    frame, y, random = sample
    frame = frame.assign(noise=random.normal(size=300))
    found = refit("logistic", frame, y > np.median(y), C=0.03, l1_ratio=1.0).detail.coefficients
    assert found.estimates[-1] == 0
    assert np.isnan(found.errors[-1])
    assert found.errors[1] > 0


def test_a_view_that_bends_the_columns_is_not_told(sample):
    frame, y, _ = sample
    assert refit("ridge", frame, y, prep={"numbers": "robust"}, alpha=1.0).details == []
