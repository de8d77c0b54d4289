"""Sizing the work to the table and the budget, so that fits finish rather than get cut off."""

from dataclasses import dataclass

import numpy as np

from automl.data.traits import Traits
from automl.families.boosting import round_seconds
from automl.families.family import Workload
from automl.search.clock import Clock

_ROUNDS_TO_CONVERGE = 600


@dataclass(frozen=True)
class Sizing:
    traits: Traits
    seconds: float
    n_workers: int
    n_candidates: int

    @staticmethod
    def of(traits: Traits, clock: Clock, n_workers: int, n_candidates: int) -> "Sizing":
        # With the clock off, the plan must not depend on the machine.
        seconds, n_workers = (clock.budget, n_workers) if clock.is_on else (60, 2)
        return Sizing(traits, seconds, n_workers, n_candidates)

    @property
    def _per_trial(self) -> float:
        """Core-seconds for each recipe. A short budget, or few families, means fewer recipes."""
        n_recipes = min(float(np.clip(self.seconds / 4, 6, 11)), 3 + 2 * self.n_candidates)
        return self.seconds * self.n_workers / n_recipes

    @property
    def _per_good_fit(self) -> float:
        return _ROUNDS_TO_CONVERGE * round_seconds(Workload(self.traits, self.traits.n_rows, 0))

    @property
    def n_affordable(self) -> int:
        """How many folds each recipe can have."""
        count = int(self._per_trial / self._per_good_fit)
        # The estimate needs enough validated rows, whatever that costs.
        return max(count, min(6, 6000 // self.traits.n_rows), 1)

    plans_refit = is_roomy = True

    def workload(self, n_folds: int, rows: int) -> Workload:
        seconds = max(self._per_trial / n_folds, 0.5 * self._per_good_fit / n_folds)
        return Workload(self.traits, rows, min(seconds, 0.3 * self.seconds))
