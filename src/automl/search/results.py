"""The trials that have ended, with the models of those that could still join the blend."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from automl.core.metrics import Metric
from automl.runtime.predictor import FoldModel
from automl.search.recipe import Recipe
from automl.search.trial import Outcome

_BEST_PER_FAMILY = 3


def shortlist(outcomes: Sequence[Outcome], losses: Sequence[float]) -> list[int]:
    """Positions of the portfolio, which is varied by design, and of each family's best others."""
    taken: Counter[str] = Counter()
    chosen = []
    for position in np.argsort(losses, kind="stable").tolist():
        record = outcomes[position].record
        taken[record.family] += record.origin != "portfolio"
        if record.origin == "portfolio" or taken[record.family] <= _BEST_PER_FAMILY:
            chosen.append(position)
    return chosen


@dataclass
class Results:
    metric: Metric
    outcomes: list[Outcome] = field(default_factory=list)  # in the order of their numbers
    models: dict[int, tuple[FoldModel, ...]] = field(default_factory=dict)  # by trial number
    recipes: dict[int, Recipe] = field(default_factory=dict)  # of this run's own trials

    @property
    def done(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.record.status == "done"]

    def loss(self, outcome: Outcome) -> tuple[float, float]:
        """By the metric, with the smooth loss to break ties."""
        return self.metric.loss(outcome.record.score), outcome.smooth_loss

    def best(self, family: str | None = None) -> Outcome | None:
        rivals = (outcome for outcome in self.done if family in (None, outcome.record.family))
        return min(rivals, key=self.loss, default=None)

    def add(self, outcome: Outcome, models: tuple[FoldModel, ...] = ()) -> None:
        self.outcomes.append(outcome)
        self.outcomes.sort(key=lambda each: each.record.number)
        if models:
            self.models[outcome.record.number] = models
            done = self.done
            wanted = [done[i] for i in shortlist(done, [each.smooth_loss for each in done])]
            numbers = {each.record.number for each in [*wanted, min(done, key=self.loss)]}
            self.models = {n: kept for n, kept in self.models.items() if n in numbers}
