"""What a model family declares."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from optuna.distributions import BaseDistribution

from automl.core.tasks import ALL_TASKS, Task
from automl.data.traits import Traits
from automl.families.job import Job
from automl.families.stages import Stages
from automl.features.spec import DENSE, TREES, ViewSpec
from automl.runtime.steps import Step

# A key that starts with "prep." sets that field of the family's ViewSpec. "target" is "plain",
# "log", "poisson" or "tweedie". The rest are the family's own.
Params: TypeAlias = dict[str, Any]
Space: TypeAlias = Mapping[str, BaseDistribution]

Ability = Literal[
    "missing",  # takes missing values as they are; other families get them filled in
    "weights",
    "monotone",
    "nonlinear",
    "large",  # copes with hundreds of thousands of rows
    "interpretable",
    "probabilities",  # its class scores need no calibration to be compared with others'
    "counts",  # has Poisson and Tweedie losses
    "clock",  # stops by itself at `Job.deadline`
    "paced",  # a network: it hurries its schedule to end by then, and differs much by seed
]
# Of most models that cut features into ranges.
TREE_ABILITIES: frozenset[Ability] = frozenset(
    {"missing", "weights", "monotone", "nonlinear", "large"}
)


@dataclass(frozen=True)
class Workload:
    """One fit of one fold, by which a family sizes its settings and states its cost."""

    traits: Traits
    rows: int
    seconds: float  # that the fit should take, on one core
    is_sample: bool = False  # the fold has more rows than these

    @property
    def width(self) -> int:
        """Roughly how many features a tree model sees."""
        return min(self.traits.n_columns, TREES.most_columns) + self._n_derived

    @property
    def dense_width(self) -> int:
        """The same for the dense view, which has fewer columns but one-hot categories."""
        n_columns = self.traits.n_columns
        n_kept = min(n_columns, DENSE.most_columns)
        return n_kept + self._n_derived + self._n_flags(most_levels=32) * n_kept // n_columns

    @property
    def full_width(self) -> int:
        """The same for a view that keeps every column, and one-hot categories."""
        return self.width + self._n_flags(most_levels=100)

    @property
    def _n_derived(self) -> int:
        """Calendar parts, and the target's encodings by texts and by many levels."""
        traits = self.traits
        n_encoded = 2 * traits.n_texts + sum(count > 32 for count in traits.level_counts)
        return 4 * traits.n_dates + n_encoded * min(traits.n_outputs, 8)

    def _n_flags(self, most_levels: int) -> int:
        return sum(min(count, most_levels) - 1 for count in self.traits.level_counts)


@dataclass(frozen=True)
class Start:
    """First settings worth a trial. Low ranks, which gain the most per second, run first."""

    rank: float
    params: Params = field(default_factory=dict)
    name: str = ""  # by which the learnt portfolio knows it, if the family has several


class Extra(NamedTuple):
    """An optional dependency."""

    module: str
    name: str  # of the package's extra that installs it


def _as_fitted(fitted: Any, _: Job) -> Any:
    return fitted


def _copies_of_features(work: Workload) -> float:
    return 40.0 * work.rows * work.dense_width


@dataclass(frozen=True, kw_only=True)
class Family:
    name: str
    title: str
    tasks: frozenset[Task] = ALL_TASKS
    abilities: frozenset[Ability]
    complexity: str  # of training, in rows n, features p, classes k and trees or rounds B
    view: ViewSpec

    # `fit` returns the library's own model, and `export` turns that into plain data that gives
    # scores on the link scale: (n, 1) for regression and two classes, else (n, classes).
    # Where `fit` gives such data itself, `export` is left out.
    fit: Callable[[Job], Any]
    export: Callable[[Any, Job], Step | Stages] = _as_fitted
    spread: Callable[[Any, Job], Step | None] | None = None  # predictive standard deviation
    inspect: Callable[[Any, Job], Iterable[Any]] | None = None  # plain details for the report

    # The first Start also gives the defaults for whatever a trial leaves unset.
    starts: Callable[[Workload], list[Start]]
    space: Callable[[Workload], Space]
    # Declared, not measured, so that plans repeat. With the "clock" ability: the least that is
    # worth running.
    seconds: Callable[[Workload], float]
    memory: Callable[[Workload], float] = _copies_of_features  # peak bytes

    row_power: float = 1.0  # its time grows with the rows to this power

    # Why the default selector should add this family to the survey's picks, or None; and what to
    # say when it does not.
    offer: Callable[[Traits], str | None] = lambda _: None
    otherwise: str = "runs only when asked for by name"
    is_workhorse: bool = False  # so strong for its time that the survey's picks get less beside it
    readable_challenger: str | None = None  # why it joins when interpretable=True, if only then
    simplicity: Callable[[Params], float] = lambda _: 0.0  # among readable near ties, highest wins
    exact_rows: int | None = None  # past this many training rows, `fit` uses an approximation
    extra: Extra | None = None
