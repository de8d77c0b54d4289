"""The honest estimate.

The blend's out-of-fold score flatters it, since the same rows chose its members and weights. So the
choice is repeated on parts of the rows and scored on the rest (after Tsamardinos et al. 2018), and
the difference is taken off.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from automl.core.arrays import Array
from automl.core.metrics import Metric
from automl.core.sampling import one_in
from automl.data.splits import Split, Splitter
from automl.ensemble.blend import Blend, Blender
from automl.runtime.record import Estimate
from automl.search.judge import Judge

_N_PARTS = 5
_N_BLOCKS = 30
_MOST_ROWS, _MOST_CELLS = 35_000, 150_000
# Folds share training rows, so a cross-validated score varies more than its rows alone suggest
# (Bates, Hastie and Tibshirani 2023). benchmarks/honesty.py checks the coverage that this gives.
_WIDENING = 1.25
_SIGNAL_WIDENING = 1.2  # with no signal at all, that effect is at its strongest


@dataclass(frozen=True)
class Assessment:
    estimate: Estimate
    scores: Array  # for each validated row, from a blend that was chosen without it


def assess(
    blender: Blender, blend: Blend, baseline: Array, seed: int, has_time: Callable[[], bool]
) -> Assessment:
    judge, metric = blender.judge, blender.judge.metric
    apparent = blender.scores(blend, np.arange(len(judge.rows)))
    # Resampling takes many scorings, so on a large table it uses a sample of the rows.
    every = 1 + max(len(apparent) // _MOST_ROWS, apparent.size // _MOST_CELLS)
    sample = one_in(every, len(apparent))
    splitter = Splitter.of(judge.problem.dataset).within(judge.rows[sample])

    flattery: list[float] = []
    unbiased = apparent.copy()
    for split in _resamples(splitter, apparent.size, seed):
        if len(flattery) >= 2 and not has_time():
            break
        chosen_by, scored_on = sample[split[0]], sample[split[1]]
        rival, held_out = blender.fit(chosen_by), judge.on(scored_on)
        unbiased[scored_on] = blender.scores(rival, scored_on)
        honest = held_out.score(unbiased[scored_on], rival.tilt)
        flattery.append(held_out.score(apparent[scored_on], blend.tilt) - honest)
    measured = [each for each in flattery if np.isfinite(each)]
    correction = max(0.0, -metric.loss(float(np.mean(measured)))) if measured else 0.0
    value = judge.score(apparent, blend.tilt) + metric.loss(correction)

    baseline_tilt = judge.best_tilt(baseline)
    baseline_score = judge.score(baseline, baseline_tilt)
    rests = [sample[rest] for rest in _all_but_one_block(splitter, seed)]
    # More rows narrow the interval only if they are independent of those in the sample.
    narrowing = every**-0.5 if splitter.groups is None and splitter.times is None else 1.0
    own = narrowing * _jackknife(judge, rests, apparent, blend.tilt)
    gains = own - narrowing * _jackknife(judge, rests, baseline, baseline_tilt)
    low, high = _interval(metric, value, _margin(own), len(judge.rows))
    gain = metric.loss(baseline_score) - metric.loss(value)
    signal = bool(blend.weights) and gain > _SIGNAL_WIDENING * _margin(gains)
    if gain > 0 and not signal:
        # The search keeps lucky models and drops unlucky ones, so a gain within chance is no gain.
        value, low, high = baseline_score, min(low, baseline_score), max(high, baseline_score)
    value = float(np.clip(value, low, high))
    estimate = Estimate(
        metric.name, value, low, high, baseline_score, signal, metric.higher_is_better
    )
    return Assessment(estimate, unbiased)


def _interval(metric: Metric, value: float, margin: float, n_rows: int) -> list[float]:
    """Wider on the worse side: a sample that lacks the rare hard rows looks good and steady."""
    error = abs(metric.perfect - value)
    worse = margin * (1 + min(1, margin / error)) if error else margin
    if metric.bounds == (0, 1):
        worse = max(worse, 3 / n_rows)  # no errors in n rows does not mean none in all
    ends = value + metric.loss(worse), value - metric.loss(margin)
    return np.clip(sorted(ends), *metric.bounds).tolist()


def _resamples(splitter: Splitter, n_cells: int, seed: int) -> list[Split]:
    if splitter.times is not None:
        return splitter.forward(_N_PARTS - 1, first_share=1 / 3)
    repeats = range(int(np.clip(6000 // n_cells, 1, 4)))
    return [split for again in repeats for split in splitter.shuffled(_N_PARTS, seed + 100 + again)]


def _all_but_one_block(splitter: Splitter, seed: int) -> list[Array]:
    """Blocks are about independent of each other: stretches of time, or random whole groups."""
    if splitter.times is None:
        blocks = Splitter(np.zeros_like(splitter.strata), splitter.groups).parts(_N_BLOCKS, seed)
    else:
        blocks = np.searchsorted(np.quantile(splitter.times, np.arange(1, 6) / 6), splitter.times)
    return [rest for block in np.unique(blocks) if len(rest := np.flatnonzero(blocks != block))]


def _jackknife(judge: Judge, rests: list[Array], scores: Array, tilt: Array | None) -> Array:
    return np.array([judge.on(rest).score(scores[rest], tilt) for rest in rests])


def _margin(jackknifed: Array) -> float:
    """Half the width of a 90% interval."""
    known = jackknifed[np.isfinite(jackknifed)]
    if len(known) < 2:
        return np.inf
    size = np.abs(known).max() or 1.0
    standard_error = size * np.sqrt(len(known) - 1) * (known / size).std()
    return float(_WIDENING * stdtrit(len(known) - 1, 0.95) * standard_error)
