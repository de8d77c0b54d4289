"""One contract for every family. What a family declares decides which cases it must pass."""

import pickle
import subprocess
import sys
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from itertools import combinations
from typing import get_args

import numpy as np
import optuna
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.ensemble import BaggingRegressor
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import automl
from automl.core.metrics import find_metric
from automl.core.options import Options
from automl.core.plain import flatten, rebuild
from automl.core.tasks import to_probabilities
from automl.data.preparation import prepare
from automl.data.traits import Traits, traits_of
from automl.families.catalogue import all_families
from automl.families.distributions import log_between, whole
from automl.families.family import Ability, Workload
from automl.families.stages import Snapshots, Stages
from automl.learners.kernels.metric import quietest_alpha
from automl.runtime.forms import catboost_pool
from automl.runtime.outputs import LogOdds, Pairwise
from automl.runtime.steps import Chain
from automl.search.problem import problem_for
from automl.search.recipe import Recipe
from automl.search.unit import Cache, Unit, job_for, run_unit
from automl.selection.selector import select

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

FAMILIES = all_families()
TASKS = ("binary", "multiclass", "regression")
N_ROWS = 360
TRAIN, VALID = np.arange(240), np.arange(240, N_ROWS)
QUICK = {"time_budget": None, "max_trials": 1, "cv": 2, "n_jobs": 1}


def cases(ability=None, *, tasks=TASKS, only=lambda family: True, one_task=False):
    """Parametrise a test by family and task."""
    params = []
    for name, family in FAMILIES.items():
        is_absent = bool(family.extra) and find_spec(family.extra.module) is None
        skip = pytest.mark.skipif(is_absent, reason=f"needs {family.extra}")
        served = [task for task in tasks if task in family.tasks][: 1 if one_task else None]
        if only(family) and ability in {None, *family.abilities}:
            params += [pytest.param(family, t, id=f"{name}-{t}", marks=skip) for t in served]
    return pytest.mark.parametrize(("family", "task"), params)


def named(*names):
    return lambda family: family.name in names


def target_from(signal, task):
    if task == "regression":
        return pd.Series(10 + signal, name="y")
    labels = ["no", "yes"] if task == "binary" else ["low", "middle", "top"]
    return pd.Series(pd.qcut(signal, len(labels), labels), name="y").astype(str)


def numbers():
    return pd.DataFrame(np.random.default_rng(1).normal(size=(N_ROWS, 3)), columns=list("abc"))


def noise(size):
    return np.random.default_rng(2).normal(0, size, N_ROWS)


def mixed_table(task):
    random, frame = np.random.default_rng(0), numbers()
    frame["colour"] = random.choice(["red", "green", "blue"], N_ROWS)
    frame["member"] = random.random(N_ROWS) < 0.4
    frame["day"] = pd.Timestamp("2024") + pd.to_timedelta(random.integers(99, size=N_ROWS), "D")
    words = ["the", "a", "parcel", "box", "came", "went", "late", "early", "again", "today"]
    frame["note"] = [" ".join(random.choice(words, 7)) for _ in range(N_ROWS)]
    y = target_from(2 * frame["a"] + (frame["colour"] == "red") + noise(0.8), task)
    for name in ("a", "b", "colour", "day", "note"):
        frame[name] = frame[name].mask(random.random(N_ROWS) < 0.06)
    return frame, y


def problem_of(frame, y, task, weights=None, metric=None):
    options = Options(keep=list(frame))
    dataset = prepare(frame, y, options, task=task, weights=weights)
    return problem_for(dataset, find_metric(metric, task), options)


@cache
def mixed_problem(task):
    return problem_of(*mixed_table(task), task)


cache_of = cache(lambda task: Cache(mixed_problem(task)))


def workload(problem, rows=TRAIN):
    return Workload(traits_of(problem.dataset), len(rows), seconds=0.1)


def unit_for(family, problem, params=None, train=TRAIN, approximate=False, **settings):
    params = family.starts(workload(problem, train))[0].params | (params or {})
    recipe = Recipe(family, params, approximate=approximate)
    return Unit(recipe, train, **{"valid": VALID} | settings)


def run(family, problem, params=None, **settings):
    return run_unit(Cache(problem), unit_for(family, problem, params, **settings))


def run_mixed(family, task, params=None, **settings):
    return run_unit(cache_of(task), unit_for(family, mixed_problem(task), params, **settings))


def skill(fitted, problem):
    """Accuracy scaled so that a guess gets 0, or R², on the validation rows at the best stage."""
    scores, y = fitted.scores[fitted.losses.argmin()], problem.y[VALID]
    if problem.link.task == "regression":
        return 1 - np.mean((scores[:, 0] - y) ** 2) / y.var()
    guess = np.bincount(y).max() / len(y)
    return (np.mean(to_probabilities(scores).argmax(axis=1) == y) - guess) / (1 - guess)


def estimator_for(task, family, **options):
    kind = automl.AutoMLRegressor if task == "regression" else automl.AutoMLClassifier
    return kind(models=[family], **QUICK | options)


def outputs(model, frame):
    return getattr(model, "predict_proba", model.predict)(frame)


@cases()
def test_fits_predicts_explains_saves_and_loads(family, task, tmp_path):
    frame, y = mixed_table(task)
    model = estimator_for(task, family.name).fit(frame.iloc[TRAIN], y.iloc[TRAIN])
    new = frame.iloc[VALID]
    assert {member.family for member in model.model_.predictor.members} == {family.name}
    assert model.score(new, y.iloc[VALID]) > {"binary": 0.65, "multiclass": 0.45}.get(task, 0.4)

    shares = np.abs(model.explain(new[:4]).values).reshape(4, frame.shape[1], -1).mean(axis=(0, 2))
    assert frame.columns[shares.argmax()] == "a"

    model.save(tmp_path / "model.automl")
    assert_array_equal(outputs(automl.load(tmp_path / "model.automl"), new), outputs(model, new))
    assert_allclose(outputs(model, new[5:6]), outputs(model, new)[5:6], rtol=1e-7, atol=1e-9)


@cases()
def test_every_start_and_some_of_the_space_fit(family, task):
    work = workload(mixed_problem(task))
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(TASKS.index(task)))
    drawn = [study.ask(dict(family.space(work))).params for _ in range(2)]
    for params in [start.params for start in family.starts(work)[1:]] + drawn:
        scores = run_mixed(family, task, params, seconds=0.05).scores
        assert scores.shape[1:] == (len(VALID), work.traits.n_outputs), params
        assert np.isfinite(scores).all(), params


@cases()
def test_fits_six_rows_in_which_a_column_is_blank(family, task):
    frame = numbers()
    y = target_from(frame["a"] + noise(0.3), task)
    problem = problem_of(frame.assign(b=frame["b"].iloc[VALID]), y, task)
    by_target = TRAIN[np.argsort(problem.y[TRAIN], kind="stable")]
    assert np.isfinite(run(family, problem, train=np.sort(by_target[20::40])).scores).all()


@cases(tasks=("binary", "regression"))
def test_a_seed_gives_one_model_and_global_generators_are_left_alone(family, task):
    def global_state():
        torch = sys.modules.get("torch")
        return hash(pickle.dumps([np.random.get_state(), torch and torch.get_rng_state().numpy()]))

    first, before = run_mixed(family, task), global_state()
    assert_array_equal(run_mixed(family, task).scores, first.scores)
    assert global_state() == before


def test_every_ability_has_a_case():
    tested = {name.split("_")[2] for name in globals() if name.startswith("test_ability_")}
    assert tested == set(get_args(Ability))


@cases("missing", one_task=True)
def test_ability_missing(family, task):
    frame = numbers()
    y = target_from(frame["a"] + noise(0.3), task)
    problem = problem_of(frame.assign(a=frame["a"].mask(frame.index % 6 == 0)), y, task)
    assert np.isnan(job_for(Cache(problem), unit_for(family, problem))[0].train.x).any()
    assert skill(run(family, problem), problem) > 0.5


@cases("weights", tasks=("binary", "regression"))
def test_ability_weights(family, task):
    """Each training row has two copies that teach the opposite, but weigh next to nothing."""
    frame = numbers().iloc[[*TRAIN // 3, *VALID]].reset_index(drop=True)
    is_lie = (frame.index % 3 > 0) & (frame.index < len(TRAIN))
    y = target_from(frame["a"] * np.where(is_lie, -1, 1) + noise(0.1), task)
    problem = problem_of(frame, y, task, pd.Series(np.where(is_lie, 1e-3, 1), name="weight"))
    assert skill(run(family, problem), problem) > 0.5


@cases("monotone", tasks=("binary", "regression"))
def test_ability_monotone(family, task):
    frame = numbers()
    y = target_from(np.sin(4 * frame["a"]) + frame["a"] - frame["b"] + noise(0.5), task)
    frame = frame.mask(np.random.default_rng(3).random(frame.shape) < 0.05)
    sweep = np.linspace(-3, 3, 40)
    for metric in ("rmse", "mae") if task == "regression" else ("roc_auc",):
        model = estimator_for(task, family.name, monotone={"a": 1, "b": -1}, metric=metric)
        model.fit(frame, y)
        for name, direction in model.monotone.items():
            grid = frame.loc[np.repeat(range(30), len(sweep))].assign(**{name: np.tile(sweep, 30)})
            curves = outputs(model, grid).reshape(30, len(sweep), -1)[:, :, -1]
            rises = direction * np.diff(curves)
            assert rises.min() > -1e-6 and rises.max() > 0, (metric, name)


@cases("nonlinear", one_task=True)
def test_ability_nonlinear(family, task):
    frame = numbers()
    problem = problem_of(frame, target_from(frame["a"].abs() + noise(0.05), task), task)
    assert skill(run(family, problem), problem) > 0.4  # a linear model gets about 0


@cases("large", one_task=True)
def test_ability_large(family, task):
    small, large = (
        Workload(Traits(task=task, n_rows=rows, n_classes=2, n_numbers=30), rows, seconds=10)
        for rows in (50_000, 500_000)
    )
    assert family.seconds(large) < 15 * family.seconds(small)
    assert family.memory(large) < 16e9


@cases("interpretable")
def test_ability_interpretable(family, task):
    own_view = {f"prep.{name}": value for name, value in vars(family.view).items()}
    (readable,) = run_mixed(family, task, own_view, inspect=True).details
    assert {"a", "colour"} <= {term.label.split()[0] for term in readable.terms}


@cases("probabilities", tasks=("binary", "multiclass"))
def test_ability_probabilities(family, task):
    fitted, y = run_mixed(family, task), mixed_problem(task).y[VALID]
    chances = to_probabilities(fitted.scores[fitted.losses.argmin()])
    assert chances.max(axis=1).mean() == pytest.approx(np.mean(chances.argmax(1) == y), abs=0.2)


@cases("counts", tasks=("regression",))
@pytest.mark.parametrize("form", ["poisson", "tweedie"])
def test_ability_counts(family, task, form):
    frame = numbers()
    counts = np.random.default_rng(4).poisson(4 * np.exp(frame["a"].clip(-1, 1)))
    problem = problem_of(frame, pd.Series(counts, name="y"), task)
    assert skill(run(family, problem, {"target": form}), problem) > 0.5


@cases("clock", one_task=True)
def test_ability_clock(family, task):
    def effort(fitted):
        """The size of the model; where that is fixed, how far its scores have moved apart."""
        return sum(map(len, flatten(fitted.stages.at(-1))[1])), np.ptp(fitted.scores[-1])

    late, unhurried = (run_mixed(family, task, seconds=seconds) for seconds in (-1, np.inf))
    assert np.isfinite(late.scores).all()
    assert effort(late) < effort(unhurried)


@cases("paced", one_task=True)
def test_ability_paced(family, task):
    assert run_mixed(family, task, seconds=-1).stages.rounds[-1] == 100
    assert not np.allclose(*(run_mixed(family, task, seed=seed).scores[0] for seed in (0, 1)))


@cases("clock", one_task=True)
def test_a_refit_stops_where_validation_chose(family, task):
    rounds = run_mixed(family, task).stages.rounds[:2][-1]
    reached = run_mixed(family, task, valid=None, rounds=rounds or None).stages.rounds[-1]
    assert rounds <= reached <= 1.1 * rounds


@cases(only=lambda family: family.exact_rows)
def test_the_approximation_is_nearly_as_good(family, task):
    problem = mixed_problem(task)
    exact, rough = (skill(run_mixed(family, task, approximate=a), problem) for a in (False, True))
    assert rough > exact - 0.15


def trained(family, task, params=None):
    """The job, the library's model, its export by stage, and rows that it has not seen."""
    problem = mixed_problem(task)
    job, _ = job_for(Cache(problem), unit_for(family, problem, params))
    model = family.fit(job)
    exported = family.export(model, job)
    stages = exported if isinstance(exported, Stages) else Snapshots((0,), (exported,))
    return job, model, stages, job.valid.x


def with_blanks(x, family, job):
    """Also in features that had none in training, for which each library has its own rule."""
    if "missing" not in family.abilities:
        return x
    is_number = [not feature.is_code for feature in job.features]
    return np.where((np.random.default_rng(5).random(x.shape) < 0.1) & is_number, np.nan, x)


def _xgboost(booster, x, rounds, job):
    return booster.inplace_predict(x, iteration_range=(0, rounds), predict_type="margin")


def _catboost(model, x, rounds, job):
    pool = catboost_pool(x, sum(feature.is_code for feature in job.features))
    return model.predict(pool, "RawFormulaVal", ntree_end=rounds)


def _hist_gradient_boosting(model, x, rounds, job):
    staged = model.staged_predict if job.is_regression else model.staged_decision_function
    return list(staged(x))[rounds - 1]


BOOSTERS = {
    "lightgbm": lambda model, x, rounds, _: model.predict(x, num_iteration=rounds, raw_score=True),
    "xgboost": _xgboost,
    "catboost": _catboost,
    "hist_gradient_boosting": _hist_gradient_boosting,
}
DEEP = ("cnn", "transformer")
# Our own learners train the runtime's form itself, so there is no library to disagree with.
OWN_LEARNERS = ("quick_boosting", "mlp", "additive", "id3", "c45", "ols")
APART = (*BOOSTERS, *DEEP, *OWN_LEARNERS, "gaussian_process", "kernel_ridge", "polynomial")


def assert_same(ours, theirs):
    assert_allclose(ours, np.reshape(theirs, np.shape(ours)), rtol=1e-4, atol=1e-4)


@cases(only=lambda family: family.name not in APART)
def test_export_predicts_as_scikit_learn_does(family, task):
    job, model, stages, x = trained(family, task)
    x, step = with_blanks(x, family, job), stages.at(0)
    last = step.steps[-1] if isinstance(step, Chain) else step
    if job.is_regression:
        assert_same(step(x), model.predict(x))
    elif isinstance(last, LogOdds):
        assert_same(Chain(step.steps[:-1])(x), model.predict_proba(x))
    elif isinstance(last, Pairwise):
        duels = Chain(step.steps[:-1])(x)
        margins = model.set_params(decision_function_shape="ovo").decision_function(x)
        assert_same(duels / duels.std(), margins / margins.std())
        pairs = np.array(list(combinations(range(job.n_classes), 2)))
        votes = np.where(margins > 0, *pairs.T)
        is_clear = (np.abs(margins) > 0.5).all(axis=1) & (np.diff(np.sort(votes)) == 0).any(axis=1)
        assert_array_equal(step(x).argmax(axis=1)[is_clear], model.predict(x)[is_clear])
    elif hasattr(model, "decision_function"):
        assert_same(step(x), model.decision_function(x))
    else:
        assert_same(to_probabilities(step(x)), model.predict_proba(x))


@cases(only=named(*BOOSTERS))
def test_export_predicts_as_the_booster_does_at_every_stage(family, task):
    job, (model, _), stages, x = trained(family, task)
    x = with_blanks(x, family, job)
    assert len(stages.rounds) > 1
    for stage, (rounds, scores) in enumerate(zip(stages.rounds, stages.scores(x), strict=True)):
        assert_same(scores, BOOSTERS[family.name](model, x, rounds, job))
        assert_same(stages.at(stage)(x), scores)


@cases(only=named(*DEEP))
def test_export_predicts_as_pytorch_does(family, task):
    from automl.learners.networks.deep import as_tensor, forward

    _, _, stages, x = trained(family, task)
    layout, arrays = flatten(stages.at(-1))
    in_tensors = rebuild(layout, lambda position: as_tensor(arrays[position]))
    assert_same(stages.at(-1)(x), forward(in_tensors, as_tensor(x)).cpu().numpy())


@cases(only=named("gaussian_process"))
@pytest.mark.parametrize("kernel", ["rbf", "laplace"])
def test_export_is_the_gaussian_process_posterior(family, task, kernel):
    job, posterior, stages, x = trained(family, task, {"kernel": kernel})
    model = posterior.model
    if isinstance(model, GaussianProcessClassifier):
        binaries = getattr(model.base_estimator_, "estimators_", [model.base_estimator_])
        means = np.column_stack([binary.latent_mean_and_variance(x)[0] for binary in binaries])
    else:
        means, spreads = model.predict(x, return_std=True)
        assert_same(family.spread(posterior, job)(x), np.sqrt(spreads**2 + model.alpha))
    assert_same(stages.at(0)(x), means)


def test_export_is_scikit_learns_kernel_ridge():
    job, machine, stages, x = trained(FAMILIES["kernel_ridge"], "regression", {"kernel": "rbf"})
    y, alpha = job.train.y, quietest_alpha(machine.kernel, job.responses)
    theirs = KernelRidge(alpha, kernel="rbf", gamma=machine.kernel.gamma)
    theirs.fit(job.train.x.astype(float), y - y.mean())
    assert_allclose(stages.at(0)(x)[:, 0], theirs.predict(x) + y.mean(), atol=1e-3)


def test_a_stretched_kernel_finds_the_one_direction_that_matters():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(N_ROWS, 10))).add_prefix("x")
    problem = problem_of(frame, np.sin(frame.sum(axis=1) / 1.8).rename("y"), "regression")
    plain, stretched = (
        skill(run(FAMILIES["kernel_ridge"], problem, {"stretch": power}), problem)
        for power in (0, 1)
    )
    assert 1 - stretched < 0.3 * (1 - plain)


def test_polynomial_recovers_a_cubic():
    frame = numbers()
    y = pd.Series(frame["a"] ** 3 - frame["a"] * frame["b"] + frame["c"], name="y")
    problem = problem_of(frame, y, "regression")
    exact = {"degree": 3, "alpha": 1e-6, "prep.numbers": "standard"}
    assert_same(run(FAMILIES["polynomial"], problem, exact).scores[0], problem.y[VALID])


def test_bayesian_linear_spread_is_scikit_learns():
    family = FAMILIES["bayesian_linear"]
    job, model, _, x = trained(family, "regression")
    assert_same(family.spread(model, job)(x), model.predict(x, return_std=True)[1])


@cases(tasks=("regression",), only=lambda family: family.spread)
def test_spread_covers_the_truth_and_grows_away_from_the_data(family, task):
    frame = numbers()
    y = 50 * (frame["a"] + noise(0.5))
    model = estimator_for(task, family.name, ensemble=False).fit(frame.iloc[TRAIN], y.iloc[TRAIN])
    means, spreads = model.predict(frame.iloc[VALID], return_std=True)
    assert np.mean(np.abs(y.iloc[VALID] - means) < 1.645 * spreads) == pytest.approx(0.9, abs=0.08)
    assert (model.predict(frame[:5] + 20, return_std=True)[1] > spreads.max()).all()


SPECIALISTS = {
    "multinomial_nb",
    "complement_nb",
    "bernoulli_nb",
    "lasso",
    "elastic_net",
    "pca_linear",
    "gaussian_process",
}
ORDINARY = Traits(task="binary", n_rows=5000, n_classes=2, n_numbers=20, rarest_share=0.4)


@pytest.mark.parametrize(
    ("changes", "offered"),
    [
        ({}, set()),
        ({"n_texts": 1}, {"multinomial_nb"}),
        ({"n_texts": 1, "rarest_share": 0.05}, {"multinomial_nb", "complement_nb"}),
        ({"n_flags": 18}, {"bernoulli_nb"}),
        ({"n_rows": 800}, {"gaussian_process"}),
        ({"n_numbers": 6000}, {"pca_linear"}),
        ({"n_numbers": 6000, "task": "regression"}, {"lasso", "elastic_net", "pca_linear"}),
    ],
)
def test_specialists_are_offered_where_the_survey_says(changes, offered):
    assert SPECIALISTS & {*select(replace(ORDINARY, **changes), Options()).candidates} == offered


@pytest.mark.parametrize("name", ["lasso", "elastic_net", "pca_linear"])
def test_remedies_learn_from_more_columns_than_rows(name):
    random, signal = np.random.default_rng(0), numbers()["a"].to_numpy()
    cells = random.normal(size=(N_ROWS, 400))
    cells[:, :25] += signal[:, None]
    frame = pd.DataFrame(cells).add_prefix("x")
    problem = problem_of(frame, pd.Series(signal, name="y"), "regression")
    assert skill(run(FAMILIES[name], problem, train=TRAIN[:100]), problem) > 0.7


@pytest.mark.parametrize("name", ["multinomial_nb", "complement_nb", "bernoulli_nb", "svm_linear"])
def test_word_models_learn_from_text_alone(name):
    notes = mixed_table("binary")[0][["note"]].fillna("")
    y = pd.Series(np.where(noise(1) > 0, "splendid", "awful"), name="y")
    problem = problem_of(notes.assign(note=notes["note"] + " " + y), y, "binary")
    assert skill(run(FAMILIES[name], problem), problem) > 0.9


@pytest.mark.parametrize(
    ("task", "estimator", "space"),
    [
        ("regression", BaggingRegressor(), {"n_estimators": whole(5, 10)}),
        ("binary", RidgeClassifier(), {"alpha": log_between(0.1, 10)}),
        (
            "multiclass",
            make_pipeline(StandardScaler(), KNeighborsClassifier(15)),
            {"kneighborsclassifier__n_neighbors": whole(10, 30)},
        ),
    ],
)
def test_a_users_estimator_is_tuned_and_stored_on_request(task, estimator, space, tmp_path):
    (frame, y), path = mixed_table(task), tmp_path / "model.automl"
    model = estimator_for(task, automl.custom_family("mine", estimator, space), max_trials=3)
    model.fit(frame, y)
    assert (model.leaderboard_["family"] == "mine").sum() == 3
    assert model.score(frame, y) > 0.55
    assert_array_equal(outputs(pickle.loads(pickle.dumps(model)), frame), outputs(model, frame))
    with pytest.raises(automl.AutoMLError, match="allow_pickle=True"):
        model.save(path)
    model.save(path, allow_pickle=True)
    with pytest.raises(automl.AutoMLError, match="allow_pickle=True"):
        automl.load(path)
    assert_array_equal(outputs(automl.load(path, allow_pickle=True), frame), outputs(model, frame))


SCRIPT = """
import sys, numpy as np, automl
from sklearn.base import BaseEstimator, RegressorMixin

class Slope(RegressorMixin, BaseEstimator):
    def fit(self, x, y):
        self.slope_ = np.linalg.lstsq(x, y)[0]
        return self

    def predict(self, x):
        return x @ self.slope_

x = np.random.default_rng(0).normal(size=(60, 2))
family = automl.custom_family("slope", Slope())
model = automl.AutoMLRegressor(models=[family], max_trials=1, time_budget=None, cv=2, n_jobs=2)
model.fit(x, x[:, 0] + x[:, 1]).save(sys.argv[1], allow_pickle=True)
"""


def test_an_estimator_defined_in_a_script_reaches_the_workers_and_the_file(tmp_path):
    subprocess.run([sys.executable, "-c", SCRIPT, tmp_path / "model.automl"], check=True)
    model = automl.load(tmp_path / "model.automl", allow_pickle=True)
    assert model.predict(np.array([[0.5, 0.5]])) == pytest.approx([1], abs=0.2)


@pytest.mark.parametrize(
    ("name", "estimator", "space", "message"),
    [
        ("ridge", RidgeClassifier(), None, "'ridge' is a built-in family"),
        ("mine", KMeans(), None, "needs an instance of a scikit-learn regressor"),
        ("mine", RidgeClassifier, None, "needs an instance"),
        ("mine", RidgeClassifier(), {"alfa": whole(1, 2)}, "Did you mean 'alpha'"),
        ("mine", RidgeClassifier(), {"alpha": (1, 2)}, "an Optuna distribution"),
    ],
)
def test_a_mistaken_custom_family_is_explained(name, estimator, space, message):
    with pytest.raises(automl.AutoMLError, match=message):
        automl.custom_family(name, estimator, space)
