"""From finished trials to weights: a blend, the single winner, or the simplest readable model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from automl.core.arrays import Array
from automl.ensemble.prices import Prices
from automl.search.judge import Judge
from automl.search.results import shortlist
from automl.search.trial import Outcome

Mode = Literal["blend", "single", "readable"]

_LEAST_SHARE = 0.025  # of the total weight; a lighter member does not earn its prediction time
_TRUST = 0.05  # of the loss, times its share squared, is the least that a member is taken to save
_NEAR_TIE = 0.01  # of the gain over the baseline


@dataclass(frozen=True)
class Blend:
    weights: dict[int, float]  # by position among the blender's trials
    bias: Array
    tilt: Array | None = None


@dataclass(frozen=True)
class Blender:
    """The whole choice of a predictor, in a form that can be repeated on any part of the rows."""

    judge: Judge
    trials: list[Outcome]
    mode: Mode
    simplicity: Callable[[Outcome], float]
    prices: Prices
    most_members: int

    @cached_property
    def _scores(self) -> list[Array]:
        return [trial.scores for trial in self.trials if trial.scores is not None]

    @cached_property
    def _row_losses(self) -> Array:
        return np.stack(
            [self.judge.row_losses(scores) for scores in self._scores], dtype=np.float32
        )

    def scores(self, blend: Blend, rows: Array) -> Array:
        total = np.tile(blend.bias, (len(rows), 1))
        for position, weight in blend.weights.items():
            total += weight * self._scores[position][rows]
        return total

    def latency(self, blend: Blend) -> float:
        """Seconds for one row, with one model of each member."""
        return sum(self.prices.of(self.trials[i]).one_row_seconds for i in blend.weights)

    def _quick_enough(self, among: list[int]) -> list[int]:
        if np.isinf(self.prices.most_seconds):
            return among
        seconds = {i: self.prices.of(self.trials[i]).one_row_seconds for i in among}
        return [
            i for i in among if seconds[i] <= max(self.prices.most_seconds, min(seconds.values()))
        ]

    def fit(self, rows: Array, among: list[int] | None = None) -> Blend:
        """Choose by these positions among the validated rows, from all trials or only some."""
        judge, among = self.judge.on(rows), among or list(range(len(self.trials)))
        among = self._quick_enough(among)
        losses = self._row_losses[among][:, rows].mean(axis=1)
        if self.mode == "blend":
            chosen = [among[i] for i in shortlist([self.trials[i] for i in among], losses)]
            blend = self._weigh(judge, rows, chosen)
        else:
            blend = self._single(judge, rows, among, losses)
        return Blend(blend.weights, blend.bias, judge.best_tilt(self.scores(blend, rows)))

    def _weigh(self, judge: Judge, rows: Array, chosen: list[int]) -> Blend:
        # Forward folds differ in level, from which a free scale and bias would read the date.
        calibrate = not judge.problem.is_forward
        members = [self._scores[i][rows] for i in chosen]
        weights, bias = judge.fit_weights(members, calibrate=calibrate)
        heaviest = np.argsort(-weights, kind="stable")[: self.most_members]
        kept = [chosen[i] for i in heaviest if weights[i] > _LEAST_SHARE * weights.sum()]
        if not kept:
            return Blend({}, judge.problem.constant_scores(judge.rows))
        if len(kept) < len(chosen):
            return self._weigh(judge, rows, kept)
        blend = Blend(dict(zip(chosen, weights.tolist(), strict=True)), bias)
        if len(chosen) > 1 and (idlest := self._idlest(judge, rows, blend)) is not None:
            return self._weigh(judge, rows, [i for i in chosen if i != idlest])
        return blend

    def _idlest(self, judge: Judge, rows: Array, blend: Blend) -> int | None:
        """The member that should go, if one saves less than its toll or the blend is too slow."""
        weighted = self.scores(blend, rows) - blend.bias
        total, loss = sum(blend.weights.values()), judge.row_losses(weighted + blend.bias).mean()
        savings, prices = {}, {i: self.prices.of(self.trials[i]) for i in blend.weights}
        for i, weight in blend.weights.items():
            others = (weighted - weight * self._scores[i][rows]) * (total / (total - weight))
            savings[i] = judge.row_losses(others + blend.bias).mean() / max(loss, 1e-12) - 1
        if self.latency(blend) > self.prices.most_seconds:
            return min(savings, key=lambda i: savings[i] / prices[i].one_row_seconds)
        # Chance alone can hide a small saving, so a cheap member is trusted by its weight.
        earnings = {i: max(savings[i], _TRUST * (w / total) ** 2) for i, w in blend.weights.items()}
        idlest = min(earnings, key=lambda i: earnings[i] / prices[i].toll)
        return idlest if earnings[idlest] < prices[idlest].toll else None

    def _single(self, judge: Judge, rows: Array, among: list[int], losses: Array) -> Blend:
        scores = (judge.best_score(self._scores[i][rows]) for i in among)
        in_metric = np.array([judge.metric.loss(score) for score in scores])
        winner = among[np.lexsort((losses, in_metric))[0]]
        if self.mode == "readable":
            winner = self._simplest_near(winner, judge, rows, among, in_metric)
        elif judge.problem.loss == "log_loss":
            calibrated = self._weigh(judge, rows, [winner])
            if calibrated.weights:
                return calibrated
        return Blend({winner: 1.0}, np.zeros(self._scores[0].shape[1]))

    def _simplest_near(
        self, winner: int, judge: Judge, rows: Array, among: list[int], in_metric: Array
    ) -> int:
        """A near tie gives up a hundredth of the winner's gain, or is within the noise of it."""
        constant = np.tile(judge.problem.constant_scores(judge.rows), (len(rows), 1))
        gain = judge.metric.loss(judge.best_score(constant)) - in_metric.min()
        shortfall = (in_metric - in_metric.min()) / max(gain, 1e-12)
        excess = self._row_losses[among][:, rows] - self._row_losses[winner, rows]
        is_within_noise = excess.mean(axis=1) <= excess.std(axis=1) / np.sqrt(len(rows))
        is_near = (shortfall <= _NEAR_TIE) | (is_within_noise & (shortfall <= 5 * _NEAR_TIE))
        near = [among[i] for i in np.argsort(in_metric, kind="stable") if is_near[i]]
        return max(near or [winner], key=lambda i: self.simplicity(self.trials[i]))
