"""Would more rows help? A learning curve, and the variance of the winner's predictions."""

import numpy as np

from automl.core.arrays import Array
from automl.data.splits import Split, Splitter
from automl.runtime.details import Diagnosis
from automl.search.probes import Prober
from automl.search.recipe import Recipe
from automl.search.trial import Outcome, common_round


def diagnose(prober: Prober, recipe: Recipe, outcome: Outcome, split: Split) -> Diagnosis | None:
    """Retrain on eighths, quarters, halves and all of one fold's training rows."""
    train, valid = split
    dataset = prober.judge.problem.dataset
    eighth = Splitter.of(dataset).within(train).parts(8, prober.seed)
    # Two disjoint samples of each size: how far their predictions differ is the variance.
    samples = [[train[eighth // size == which] for which in (0, 1)] for size in (1, 2, 4)]
    samples = [pair for pair in samples if min(map(len, pair)) >= 5] + [[train]]
    fits = prober.fit([(rows, valid) for pair in samples for rows in pair], recipe, share=0.9)
    if fits is None or len(samples) < 2:
        return None
    shift = 0 if outcome.shift is None else outcome.shift
    scores = [
        outcome.scale * fit.scores[fit.stage_for(common_round([fit]))] + shift for fit in fits
    ]
    by_size = [scores[start : start + 2] for start in range(0, len(scores), 2)]
    judge = prober.judge.on(valid)

    made, (one, other) = judge.predictions(scores[-1]), map(judge.predictions, by_size[-2])
    truth = np.eye(made.values.shape[1])[made.truth] if dataset.target.labels else made.truth

    def mean_square(differences: Array) -> float:
        return made.mean((differences**2).reshape(len(valid), -1).sum(axis=1))

    # Half their squared difference is the variance on half the rows; all the rows halve it again.
    error = mean_square(made.values - truth)
    variance = min(error, mean_square(one.values - other.values) / 4)
    full_losses = judge.row_losses(scores[-1])
    gains = np.mean([judge.row_losses(half) for half in by_size[-2]], axis=0) - full_losses
    least_gain = max(2 * gains.std() / np.sqrt(len(gains)), 0.01 * full_losses.mean())
    return Diagnosis(
        rows=tuple(len(pair[0]) for pair in samples),
        scores=tuple(float(np.mean([judge.best_score(s) for s in pair])) for pair in by_size),
        bias_and_noise=error - variance,
        variance=variance,
        more_rows_help=bool(gains.mean() > least_gain),
    )
