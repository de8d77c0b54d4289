"""Turn a table into a tuned, explained model."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from automl.core.streams import CHECKPOINT_SECONDS

if TYPE_CHECKING:
    from automl.core.errors import AutoMLError
    from automl.estimators import AutoMLClassifier, AutoMLRegressor, fit, load
    from automl.families.custom import custom_family
    from automl.learners.ftrl_estimators import FTRLClassifier, FTRLRegressor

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
    "FTRLClassifier": "automl.learners.ftrl_estimators",
    "FTRLRegressor": "automl.learners.ftrl_estimators",
}


def stream(
    data: Any,
    target: str | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    update: str | os.PathLike[str] | None = None,
    resume: bool = False,
    checkpoint: float | None = CHECKPOINT_SECONDS,
    **options: Any,
) -> "AutoMLClassifier | AutoMLRegressor":
    """Learn from a file of any size, or a frame, in one pass. docs/streams.md lists the options."""
    from automl.estimators import _estimator_for
    from automl.training.streaming.run import learn_stream

    arguments = {"target": target} | options
    model = learn_stream(
        data, arguments, out=out, update=update, resume=resume, checkpoint=checkpoint
    )
    return _estimator_for(model, model.record.options)


def __getattr__(name: str) -> Any:
    # Lazy, so that `automl --help` and `automl predict` never import the training libraries.
    if name not in __all__:
        raise AttributeError(f"module 'automl' has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, "automl.estimators")), name)


def __dir__() -> list[str]:
    return __all__
