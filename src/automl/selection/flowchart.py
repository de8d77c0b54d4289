"""The survey's decision flowchart. This one structure decides, gives its reasons and is drawn."""

from collections.abc import Callable
from dataclasses import dataclass

from automl.core.tasks import Task
from automl.data.traits import Traits
from automl.runtime.record import Answer


@dataclass(frozen=True)
class Situation:
    traits: Traits
    interpretable: bool


@dataclass(frozen=True)
class Pick:
    """Families to try. The chart may go on to another question afterwards."""

    classifiers: tuple[str, ...]
    regressors: tuple[str, ...] | None = None  # if they differ
    then: "Question | None" = None

    def families(self, task: Task) -> tuple[str, ...]:
        return self.regressors if self.regressors and task == "regression" else self.classifiers


@dataclass(frozen=True)
class Question:
    key: str
    text: str
    test: Callable[[Situation], bool]
    reason: Callable[[Situation], str]
    yes: "Question | Pick"
    no: "Question | Pick | None"


def _rows(situation: Situation) -> str:
    return f"the table has {situation.traits.n_rows:,} rows"


def _has_many_categories(situation: Situation) -> bool:
    traits = situation.traits
    return 3 * len(traits.level_counts) >= traits.n_columns or traits.most_levels > 50


def _categories(situation: Situation) -> str:
    traits = situation.traits
    counted = f"{len(traits.level_counts)} of {traits.n_columns:,} columns are categorical"
    return counted + (f", with up to {traits.most_levels:,} levels" if traits.level_counts else "")


_CATEGORICAL = Question(
    "categorical",
    "Many categorical columns?",
    _has_many_categories,
    _categories,
    yes=Pick(("catboost",)),
    no=None,
)
CHART = Question(
    "interpretable",
    "Does interpretability matter?",
    lambda situation: situation.interpretable,
    lambda situation: f"a readable model was {'' if situation.interpretable else 'not '}asked for",
    yes=Pick(("logistic", "decision_tree"), ("ols", "ridge", "decision_tree")),
    no=Question(
        "small",
        "Under 10,000 rows?",
        lambda situation: situation.traits.n_rows < 10_000,
        _rows,
        yes=Pick(("svm_rbf", "random_forest"), then=_CATEGORICAL),
        no=Question(
            "medium",
            "Under 100,000 rows?",
            lambda situation: situation.traits.n_rows < 100_000,
            _rows,
            yes=Pick(("xgboost", "random_forest"), then=_CATEGORICAL),
            no=Pick(("lightgbm", "catboost"), then=_CATEGORICAL),
        ),
    ),
)


def route(situation: Situation) -> tuple[list[Answer], dict[str, str]]:
    """The answers along the path taken, and the families picked, each with its reason."""
    answers: list[Answer] = []
    picks: dict[str, str] = {}
    node: Question | Pick | None = CHART
    while node is not None:
        if isinstance(node, Pick):
            for family in node.families(situation.traits.task):
                picks.setdefault(family, answers[-1].reason)
            node = node.then
        else:
            answer = Answer(node.key, node.text, node.test(situation), node.reason(situation))
            answers.append(answer)
            node = node.yes if answer.yes else node.no
    return answers, picks
