"""The readable models in the columns' own units, as plain data for the report."""

from typing import Literal

from automl.core.arrays import Array
from automl.core.plain import plain
from automl.runtime.additive import Additive
from automl.runtime.branching import BranchingTree


@plain("term")
class Term:
    """One input of a readable model. Dates are in seconds, and categories are their codes."""

    label: str
    column: int  # in the schema
    kind: Literal["number", "date", "category", "flag"]
    level: int | None = None  # the code that a flag stands for; None if it means "is missing"


@plain("readable_tree")
class ReadableTree:
    algorithm: Literal["CART", "ID3", "C4.5"]
    terms: tuple[Term, ...]
    tree: BranchingTree  # gives probabilities, or the target in its own units


@plain("readable_curves")
class ReadableCurves:
    terms: tuple[Term, ...]
    additive: Additive  # gives scores on the link scale


@plain("coefficients")
class Coefficients:
    """Rows are the intercept and then the terms; columns are the outputs.

    They are per unit of each term, in the target's units or in log-odds. Errors and intervals are
    NaN where there are none to give.
    """

    estimates: Array
    errors: Array
    lows: Array  # of the 95% interval
    highs: Array
    robust_errors: Array | None = None  # White's (HC1), which allow for unequal variance


@plain("collinearity")
class Collinearity:
    redundant: tuple[int, ...]  # terms that are constant, or follow exactly from earlier ones
    inflation: Array  # each term's variance inflation factor among the rest; NaN if redundant
    too_few_rows: bool  # to leave any residual


@plain("residual_checks")
class ResidualChecks:
    """The p-values are NaN where a test cannot be made."""

    unequal_variance_p: float  # Breusch and Pagan's test, in Koenker's form
    curvature_p: float  # Ramsey's RESET, with the fit's square and cube
    curvature_share: float  # of the squared error that those two would remove


@plain("gaussian_prior")
class GaussianPrior:
    """A ridge penalty read as a belief: penalty = (noise / spread)²."""

    penalty: float
    noise: float  # the standard deviation about the fit, in the target's units; 1 for classes
    spread: float  # of each coefficient, per standard deviation of a number


@plain("readable_equation")
class ReadableEquation:
    terms: tuple[Term, ...]
    spreads: Array  # each term's standard deviation
    fills: Array  # what stands in for each term's missing values
    references: dict[str, str]  # by column: the level that its flags are measured against
    coefficients: Coefficients
    collinearity: Collinearity | None = None  # None if the table was too large to check
    checks: ResidualChecks | None = None  # for a numeric target
    prior: GaussianPrior | None = None
    is_sparse: bool = False  # an L1 penalty chose the terms
    reference_class: int = 0  # the odds are of each other class against this one
