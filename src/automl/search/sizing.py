"""Sizing the work to the table and the budget, so that fits finish rather than get cut off."""

from dataclasses import dataclass

from automl.data.traits import Traits
from automl.families.boosting import quick_round_seconds
from automl.families.family import Workload
from automl.search.clock import Clock

_ROUNDS_TO_CONVERGE = 700
_MOST_SEARCHED_CELLS = 40_000_000


@dataclass(frozen=True)
class Sizing:
    traits: Traits
    seconds: float
    n_workers: int
    n_candidates: int

    @staticmethod
    def of(traits: Traits, clock: Clock, n_workers: int, n_candidates: int) -> "Sizing":
        # With the clock off, the plan must not depend on the machine.
        seconds, n_workers = (
            (max(clock.remaining, clock.budget / 4), n_workers) if clock.is_on else (60, 2)
        )
        return Sizing(traits, seconds, n_workers, n_candidates)

    @property
    def _per_good_fit(self) -> float:
        work = Workload(self.traits, self.traits.n_rows, 0)
        return _ROUNDS_TO_CONVERGE * quick_round_seconds(work)

    @property
    def searches_a_sample(self) -> bool:
        """Fits on every row would be starved or bulky, so only the winners see more."""
        is_bulky = self.traits.n_rows * self.traits.n_columns > _MOST_SEARCHED_CELLS
        is_starved = self._per_good_fit > (1 if is_bulky else 3) * self.seconds
        return is_starved and self.traits.n_rows > 100_000

    @property
    def is_roomy(self) -> bool:
        """Whether there is time to train the members again with several seeds."""
        return self.seconds >= 15 and self.seconds * self.n_workers > 60 * self._per_good_fit

    @property
    def plans_refit(self) -> bool:
        """Otherwise the time goes to a few long fits that hold out few rows."""
        return self.searches_a_sample or self.seconds * self.n_workers > 22 * self._per_good_fit

    @property
    def _per_trial(self) -> float:
        """Core-seconds for each recipe. A short budget, or few families, means fewer recipes."""
        n_recipes = min(4 + self.seconds / 6, 13, 3 + 2 * self.n_candidates)
        return (0.62 if self.plans_refit else 0.9) * self.seconds * self.n_workers / n_recipes

    @property
    def n_affordable(self) -> int:
        """How many folds each recipe can have."""
        n_good_fits = self._per_trial / self._per_good_fit
        # Long fits matter more than further folds, once a few thousand rows are validated.
        count = int(max(n_good_fits / 5, min(n_good_fits / 2.5, 1 + 36_000 / self.traits.n_rows)))
        # The estimate needs enough validated rows, whatever that costs.
        return max(count, min(6, 6000 // self.traits.n_rows), 1)

    def workload(self, n_folds: int, rows: int) -> Workload:
        if self.searches_a_sample:
            seconds = 0.1 * self.seconds
            sampled = max(10_000, int(self.traits.n_rows * seconds / self._per_good_fit))
            return Workload(self.traits, min(rows, sampled), seconds, is_sample=sampled < rows)
        seconds = max(self._per_trial, 1.2 * self._per_good_fit) / n_folds
        # Past a third of the budget, one long fit on each core beats two short ones.
        most = (0.75 if seconds > 0.6 * self.seconds else 0.3) * self.seconds
        return Workload(self.traits, rows, min(seconds, most))
