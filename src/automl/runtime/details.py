"""What families and diagnostics add to the report, as plain data."""

from typing import Any

from automl.core.plain import plain


@plain("detail")
class Detail:
    trial: str  # the name of the trial that it describes; empty if it is about the whole fit
    content: Any  # one of the classes below, or of `readable`


@plain("forest_report")
class ForestReport:
    n_trees: int
    out_of_bag_error: float  # the share misclassified, or the RMSE; NaN without bootstrapping
    importances: dict[str, float]  # the leading columns' shares of the fall in impurity


@plain("interpretability_cost")
class InterpretabilityCost:
    """The readable model beside a quick boosted one, in the run's metric on the same folds."""

    readable: float
    boosted: float


@plain("new_id_score")
class NewIdScore:
    """The expected score on rows whose value of an id column training has or has not seen."""

    column: str
    known: float
    new: float


@plain("diagnosis")
class Diagnosis:
    """Would more rows help? The winner's recipe, retrained on shares of the rows."""

    rows: tuple[int, ...]
    scores: tuple[float, ...]  # in the run's metric
    # Squared error (of probabilities, for classes) is these two together. Noise cannot be told
    # from bias without knowing the true function.
    bias_and_noise: float
    variance: float
    more_rows_help: bool
