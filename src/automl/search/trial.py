"""One recipe's passage through the folds, and what is kept of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from automl.core.arrays import Array
from automl.core.plain import plain
from automl.data.splits import Split
from automl.runtime.predictor import FoldModel
from automl.runtime.record import Origin, Status, TrialRecord
from automl.search.judge import Judge
from automl.search.recipe import Recipe
from automl.search.unit import Fitted

_HURRIED = 0.65  # of its epochs; a network that got more is much the one that was asked for


@plain("outcome")
class Outcome:
    """An ended trial, as the journal stores it."""

    record: TrialRecord
    most_rows: int | None = None
    approximate: bool = False
    scores: Array | None = None  # out of fold and calibrated; only if it ran every fold
    smooth_loss: float = math.inf
    gate_loss: float = math.inf  # the smooth loss on the first folds, by which trials are pruned
    scale: float = 1.0  # scores = scale * the models' own + shift
    shift: Array | None = None
    details: tuple[object, ...] = ()
    kept_share: float = 1.0  # of the rounds that its folds trained; the rest were past the stop


@dataclass(eq=False)
class Trial:
    """A trial that is under way."""

    number: int
    recipe: Recipe
    origin: Origin
    unit_seconds: float  # allowed to each fold
    note: str = ""
    started_at: float | None = None  # by the clock; a skipped trial never starts
    latest: float = math.inf  # by time.time(), for all its folds
    rival: Outcome | None = None  # if set, the first folds must come close to it
    waiting: list[int] = field(default_factory=list)  # folds that may start
    held: list[int] = field(default_factory=list)  # folds that wait for that comparison
    fits: dict[int, Fitted] = field(default_factory=dict)
    gate_loss: float | None = None  # once the first folds have been compared with the rival's

    def record(
        self,
        status: Status,
        now: float,
        *,
        score: float = math.nan,
        fold_scores: Sequence[float] = (),
        rounds: int = 0,
        reason: str = "",
    ) -> TrialRecord:
        return TrialRecord(
            number=self.number,
            family=self.recipe.family.name,
            params={key: _storable(value) for key, value in self.recipe.params.items()},
            origin=self.origin,
            status=status,
            score=score,
            fold_scores=tuple(fold_scores),
            seconds=sum(fit.seconds for fit in self.fits.values()),
            started_at=now if self.started_at is None else self.started_at,
            finished_at=now,
            rounds=rounds,
            note="; ".join(filter(None, [self.note, reason])),
        )


def _storable(value: object) -> object:
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, int | float | None) else str(value)


def common_round(fits: Sequence[Fitted]) -> int:
    """The one stopping point that is best for all these folds together."""
    if all(len(fit.stages.rounds) == 1 for fit in fits):  # there is no choice, only a typical one
        return int(np.median([fit.stages.rounds[0] for fit in fits]))
    options = sorted({rounds for fit in fits for rounds in fit.stages.rounds})
    losses = np.array([sum(fit.losses[fit.stage_for(r)] for fit in fits) for r in options])
    # Rounds that gain next to nothing would only slow the predictions.
    return options[int(np.argmax(losses <= 1.0007 * losses.min()))]


def _as_trained(recipe: Recipe, fits: Sequence[Fitted]) -> Recipe:
    """With the epochs that the clock really left it, or a refit would train an untested model."""
    epochs = [fit.stages.epochs for fit in fits if fit.stages.epochs is not None]
    if not epochs or np.mean(epochs) > _HURRIED * recipe.params.get("epochs", 0):
        return recipe
    return replace(recipe, params=recipe.params | {"epochs": math.ceil(np.mean(epochs))})


def pooled(fits: Sequence[Fitted], splits: Sequence[Split]) -> tuple[Array, Array]:
    """The rows that these folds validate, and their scores; repeats are averaged."""
    rounds = common_round(fits)
    rows, positions = np.unique(np.concatenate([valid for _, valid in splits]), return_inverse=True)
    scores = np.concatenate([fit.scores[fit.stage_for(rounds)] for fit in fits])
    totals = np.column_stack([np.bincount(positions, column) for column in scores.T])
    return rows, (totals / np.bincount(positions)[:, None]).astype(np.float32)


class Folds:
    """The splits that all trials share, and the scoring of a trial on them."""

    def __init__(self, splits: Sequence[Split], whole: Judge, calibrate: bool) -> None:
        self.splits = splits
        self.n_gate = -(-len(splits) // 3)
        self.judge = whole.on(np.unique(np.concatenate([valid for _, valid in splits])))
        self.trained_on = np.flatnonzero(
            np.bincount(np.concatenate([train for train, _ in splits]))
        )
        self._whole, self._calibrate = whole, calibrate

    def gate_loss(self, trial: Trial) -> float:
        fits = [trial.fits[fold] for fold in range(self.n_gate)]
        rows, scores = pooled(fits, self.splits[: self.n_gate])
        judge = self._whole.on(rows)
        scale, shift = self._calibration(trial.recipe, judge, scores)
        return float(judge.row_losses(scale * scores + shift).mean())

    def conclude(self, trial: Trial, now: float) -> tuple[Outcome, tuple[FoldModel, ...]]:
        fits = [trial.fits[fold] for fold in range(len(self.splits))]
        recipe = trial.recipe = _as_trained(trial.recipe, fits)
        rounds, (_, scores) = common_round(fits), pooled(fits, self.splits)
        scale, shift = self._calibration(recipe, self.judge, scores)
        scores = (scale * scores + shift).astype(np.float32)
        tilt = self.judge.best_tilt(scores)
        fold_scores = [
            self._whole.on(valid).score(scale * fit.scores[fit.stage_for(rounds)] + shift, tilt)
            for fit, (_, valid) in zip(fits, self.splits, strict=True)
        ]
        score = self.judge.score(scores, tilt)
        trained = float(np.mean([fit.stages.rounds[-1] for fit in fits]))
        outcome = Outcome(
            record=trial.record("done", now, score=score, fold_scores=fold_scores, rounds=rounds),
            most_rows=recipe.most_rows,
            approximate=recipe.approximate,
            scores=scores,
            smooth_loss=float(self.judge.row_losses(scores).mean()),
            gate_loss=self.gate_loss(trial) if trial.gate_loss is None else trial.gate_loss,
            scale=scale,
            shift=shift,
            details=fits[0].details,
            kept_share=rounds / trained if trained else 1.0,
        )
        return outcome, tuple(fit.model(fit.stage_for(rounds)) for fit in fits)

    def _calibration(self, recipe: Recipe, judge: Judge, scores: Array) -> tuple[float, Array]:
        """Margins and votes are not probabilities, and a mean of logs is not the log of a mean."""
        is_off = recipe.target_form == "log" and not judge.problem.is_forward
        if judge.problem.loss == "log_loss":
            is_off = "probabilities" not in recipe.family.abilities
        if not (is_off and self._calibrate):
            return 1.0, np.zeros(scores.shape[1])
        weights, bias = judge.fit_weights([scores], calibrate=True)
        return float(weights[0]), bias
