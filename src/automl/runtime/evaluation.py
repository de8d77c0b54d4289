"""How a model did on new rows, and how far those rows are from the training data."""

from dataclasses import field
from typing import Literal

from automl.core.findings import Finding
from automl.core.plain import plain
from automl.runtime.decisions import Coverage, Protected
from automl.runtime.holdout import Holdout


@plain("score")
class Score:
    """In the metric of `Record.estimate`, with a 90% interval for the luck of these rows."""

    value: float
    low: float
    high: float
    standing: Literal["worse", "as_expected", "better"]  # than the estimate, beyond chance


@plain("drifted")
class Drifted:
    column: str
    index: float  # the population stability index
    weight: float  # the column's share of the model's attributions, from 0 to 1
    change: str  # in words, such as "median 41 in training, 58 now"


@plain("evaluation")
class Evaluation:
    """What `evaluate` returns. `Record.test` is one too, of the rows given as `test`."""

    n_rows: int
    n_scored: int  # rows with a label that the model knows; 0 means drift alone
    scores: dict[str, float]  # every metric that the scored rows define
    drift: dict[str, float]  # each column's population stability index, most drifted first
    drifted: tuple[Drifted, ...] = ()  # the columns that clearly moved, weightiest first
    score: Score | None = None  # None without labels, or if they leave the metric undefined
    coverage: Coverage | None = None
    protected: tuple[Protected, ...] = ()  # those that the new rows have; without proxies
    findings: tuple[Finding, ...] = ()
    breaches: tuple[str, ...] = ()  # a sentence for each of the user's limits that was passed
    source: str = ""  # the file's name, if there was one
    holdout: Holdout | None = field(default=None, repr=False)  # (a sample of) the scored rows
