"""When more search cannot help."""

from dataclasses import dataclass

from automl.search.results import Results
from automl.search.trial import Outcome

_FEWEST_STALE_TRIALS = 100
_REAL_GAIN = 0.002  # of the smooth loss


@dataclass(frozen=True)
class Stopping:
    results: Results
    max_trials: int | None
    baseline_score: float  # of the constant prediction
    baseline_loss: float

    def reason(self, n_trials: int, has_portfolio: bool) -> str | None:
        if self.max_trials is not None:
            return (
                f"it reached max_trials, {self.max_trials}" if n_trials >= self.max_trials else None
            )
        if (best := self.results.best()) is None:
            return None
        is_flawless = best.record.score == self.results.metric.perfect and not has_portfolio
        if is_flawless or best.smooth_loss < 1e-8 * self.baseline_loss:
            return "a model predicts the held-out rows perfectly"
        lowest, last_gain = float("inf"), 0
        for position, outcome in enumerate(self.results.outcomes):
            if outcome.smooth_loss < (1 - _REAL_GAIN) * lowest:
                lowest, last_gain = outcome.smooth_loss, position
        if (n_stale := n_trials - last_gain) > max(_FEWEST_STALE_TRIALS, 2 * last_gain):
            return f"the last {n_stale} trials brought no real gain"
        return None

    def projected_score(self, rival: Outcome, excess: float) -> float:
        """Where a pruned trial was heading, on the line from its rival to the baseline."""
        way = excess * rival.smooth_loss / max(self.baseline_loss - rival.smooth_loss, 1e-12)
        distance = abs(self.baseline_score - rival.record.score) * min(way, 1.5)
        return rival.record.score + self.results.metric.loss(distance)
