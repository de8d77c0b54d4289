"""Turn a table into a tuned, explained model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from automl.core.errors import AutoMLError
    from automl.estimators import AutoMLClassifier, AutoMLRegressor, fit, load, stream
    from automl.families.custom import custom_family
    from automl.learners.ftrl.estimators import FTRLClassifier, FTRLRegressor

__all__ = [
    "AutoMLClassifier",
    "AutoMLError",
    "AutoMLRegressor",
    "FTRLClassifier",
    "FTRLRegressor",
    "custom_family",
    "fit",
    "load",
    "stream",
]

_HOMES = {
    "AutoMLError": "automl.core.errors",
    "custom_family": "automl.families.custom",
    "FTRLClassifier": "automl.learners.ftrl.estimators",
    "FTRLRegressor": "automl.learners.ftrl.estimators",
}
_SEARCHERS = ("fit", "AutoMLClassifier", "AutoMLRegressor")


def _imported(name: str) -> Any:
    # Lazy, so that `automl --help` and `automl predict` never import the training libraries.
    if name not in __all__:
        raise AttributeError(f"module 'automl' has no attribute {name!r}")
    if name in _SEARCHERS:  # loads the compiled learners now, so that no time budget pays for it
        import_module("automl.training.train")
    return getattr(import_module(_HOMES.get(name, "automl.estimators")), name)


if not TYPE_CHECKING:  # or a type checker would accept any misspelt name
    __getattr__ = _imported


def __dir__() -> list[str]:
    return __all__
