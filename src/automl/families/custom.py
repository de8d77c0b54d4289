"""A user's own scikit-learn estimator as a family."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

import cloudpickle
from optuna.distributions import BaseDistribution
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.utils.validation import has_fit_parameter

from automl.core.errors import OptionError, suggestion
from automl.core.tasks import CLASSIFICATION, REGRESSION
from automl.families.catalogue import all_families
from automl.families.family import Ability, Family, Space, Start, Workload
from automl.families.job import Job
from automl.features.spec import DENSE, ViewSpec
from automl.runtime.forms import Pickled
from automl.runtime.outputs import LogOdds
from automl.runtime.steps import Chain, Step

T = TypeVar("T")


def _guessed_seconds(work: Workload) -> float:
    return 0.05 + 1e-6 * work.rows * work.dense_width


def custom_family(
    name: str,
    estimator: Any,
    space: Mapping[str, BaseDistribution] | None = None,
    *,
    view: ViewSpec = DENSE,
    seconds: Callable[[Workload], float] = _guessed_seconds,
) -> Family:
    """Make a scikit-learn classifier or regressor something that `models=[...]` can hold.

    The first trial is the estimator as given. `space` maps its parameters, or fields of `view`
    with "prep." in front, to Optuna distributions. The default view gives it scaled numbers with
    nothing missing. `seconds` is the expected time of one fit, by which the search plans.

    >>> from optuna.distributions import FloatDistribution
    >>> from sklearn.linear_model import HuberRegressor
    >>> huber = custom_family("huber", HuberRegressor(), {"epsilon": FloatDistribution(1, 3)})
    >>> set(huber.tasks), set(huber.abilities)
    ({'regression'}, {'weights'})
    """
    if name in all_families():
        raise OptionError(f"{name!r} is a built-in family. Give yours another name.")
    method = _scoring_method(name, estimator)
    _check_space(name, estimator, space or {})
    abilities: list[Ability] = ["weights"] if has_fit_parameter(estimator, "sample_weight") else []
    return Family(
        name=name,
        title=type(estimator).__name__,
        tasks=REGRESSION if method == "predict" else CLASSIFICATION,
        abilities=frozenset(abilities),
        complexity="unknown",
        view=view,
        fit=partial(_fit, clone(estimator)),
        export=_export,
        # No lambdas, not even the defaults: an estimator that holds this family must pickle.
        starts=partial(_always, [Start(0)]),
        space=partial(_always, dict(space or {})),
        seconds=seconds,
        offer=partial(_always, None),
        simplicity=partial(_always, 0.0),
    )


def _always(value: T, _: object) -> T:
    return value


def _scoring_method(name: str, estimator: Any) -> str:
    if hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type):
        if is_regressor(estimator):
            return "predict"
        for method in ("predict_proba", "decision_function"):
            if is_classifier(estimator) and hasattr(estimator, method):
                return method
    raise OptionError(
        f"The family {name!r} needs an instance of a scikit-learn regressor, or of a classifier "
        f"with predict_proba or decision_function, not {estimator!r}."
    )


def _check_space(name: str, estimator: Any, space: Space) -> None:
    known = [*estimator.get_params(), *(f"prep.{field}" for field in vars(DENSE))]
    for key, distribution in space.items():
        if key not in known:
            raise OptionError(
                f"The family {name!r} has no setting {key!r}. {suggestion(key, known)}"
            )
        if not isinstance(distribution, BaseDistribution):
            raise OptionError(
                f"The space of {name!r} must give {key!r} an Optuna distribution, such as "
                f"FloatDistribution(0, 1), not {distribution!r}."
            )


def _fit(estimator: Any, job: Job) -> Any:
    seeds = {
        key: job.seed
        for key, value in estimator.get_params().items()
        if key.split("__")[-1] == "random_state" and value is None
    }
    return job.fitted(clone(estimator).set_params(**seeds | job.params))


def _export(fitted: Any, job: Job) -> Step:
    # Unlike pickle, cloudpickle carries along a class that was defined in a script or notebook.
    form = Pickled(cloudpickle.dumps(fitted), _scoring_method("", fitted))
    if form.method == "predict_proba":
        return Chain((form, LogOdds(floor=1e-3 / job.n_classes)))
    return form
