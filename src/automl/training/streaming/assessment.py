"""How good a streamed model is, going by its latest rows, and what its user should know."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from automl.core.arrays import Array
from automl.core.errors import listing
from automl.core.findings import Finding
from automl.core.metrics import Metric, Predictions
from automl.data.dataset import Dataset
from automl.data.files.sheet import count_rows
from automl.data.table import Table
from automl.ensemble.conformal import calibrate
from automl.runtime.decisions import Coverage
from automl.runtime.holdout import Holdout
from automl.runtime.predictor import Link
from automl.runtime.record import Estimate
from automl.runtime.uncertainty import ClassSets, Intervals
from automl.training.streaming.stream import Stream

_N_BLOCKS = 20
_MANY_UNREADABLE = 0.05
_CROWDED = 0.7  # of the slots in use, most of which several features then share
_REASONS = {
    "weight": "for a weight that is not a number above 0",
    "target": "for a blank or unreadable target",
    "third_class": "for a class other than the two of the binary task",
}


def estimate_of(holdout: Holdout, metric: Metric) -> Estimate:
    """No row helped to choose the setting that scored it, so there is no flattery to take off.

    Neighbours in a stream are alike, so the interval comes from leaving out stretches of rows.
    """
    naive = replace(holdout, values=np.broadcast_to(_average(holdout), holdout.values.shape))
    n_rows = len(holdout.truth)
    blocks = np.arange(n_rows) * _N_BLOCKS // n_rows
    rests = [np.flatnonzero(blocks != block) for block in np.unique(blocks)] * (n_rows > 1)

    def score(made: Holdout) -> float:
        return metric.score(Predictions(made.truth, made.values, made.weights))

    own, naives = (np.array([score(made.take(r)) for r in rests]) for made in (holdout, naive))
    value, baseline, margin = score(holdout), score(naive), _margin(own)
    signal = baseline - value > _margin(naives - own)
    low, high = max(0.0, value - margin), value + margin
    return Estimate(metric.name, value, low, high, baseline, signal, metric.higher_is_better)


def _average(holdout: Holdout) -> Array:
    shares = holdout.weights / holdout.weights.sum()
    if holdout.values.ndim == 1:
        return np.array([shares @ holdout.truth])
    return np.bincount(holdout.truth, shares, holdout.values.shape[1])


def _margin(jackknifed: Array) -> float:
    """Half the width of a 90% interval."""
    if (freedom := len(jackknifed) - 1) < 1:
        return np.inf
    size = np.abs(jackknifed).max() or 1.0
    return float(stdtrit(freedom, 0.95) * size * np.sqrt(freedom) * (jackknifed / size).std())


def uncertainty_of(
    stream: Stream, link: Link
) -> tuple[Intervals | ClassSets, tuple[Coverage, ...]]:
    """Rows scored before they were learnt from calibrate it, as out-of-fold rows do in a fit."""
    assert stream.holdout is not None
    rows = np.arange(len(stream.holdout.truth))
    no_cells = Table(np.empty((len(rows), 0)))  # so there is no model of each row's own spread
    latest = Dataset(stream.schema, stream.target, no_cells, stream.holdout.truth, times=rows)
    return calibrate(latest, link, rows, stream.holdout, seed=0, has_time=False)


def findings_of(stream: Stream) -> Iterator[Finding]:
    for reason, count in sorted(stream.left_out.items()):
        yield Finding(f"left_out_{reason}", f"Left out {count_rows(count)} {_REASONS[reason]}.")
    for column, count in zip(stream.schema.columns, stream.unreadable, strict=True):
        if count:
            text = (
                f"{column.name!r} holds {column.kind}s, going by the first rows, but {count:,} of "
                "its cells cannot be read and count as missing."
            )
            is_many = count > _MANY_UNREADABLE * stream.n_rows
            yield Finding("unreadable", text, (column.name,), caution=bool(is_many))
    yield from _late_classes(stream)
    yield from _shifted_target(stream)
    if (used := np.count_nonzero(stream.ftrl.table[:, 0, 1]) / len(stream.ftrl.table)) > _CROWDED:
        text = (
            f"{used:.0%} of the {len(stream.ftrl.table):,} slots for weights are in use, so many "
            "features share one. A new stream with more --bits may do better."
        )
        yield Finding("crowded", text)


def _late_classes(stream: Stream) -> Iterator[Finding]:
    if rows := stream.late_classes:
        labels, name = stream.target.labels, stream.target.name
        text = (
            f"{name!r} gained classes that the first rows lacked, from row {rows[0]:,} on: "
            f"{listing(labels[-len(rows) :])}."
        )
        if len(labels) - len(rows) == 2:
            text += " The task is now multiclass; --task binary would leave those rows out."
        yield Finding("late_classes", text, (name,), caution=True)


def _shifted_target(stream: Stream) -> Iterator[Finding]:
    """One pass remembers its last rows best, which misleads if the input was merely sorted."""
    assert stream.holdout is not None
    lately, ftrl = _average(stream.holdout), stream.ftrl
    if stream.target.labels:
        shift = np.abs(lately - ftrl.sums / ftrl.sums.sum()).sum()
        chance = 3 * np.sqrt(len(lately) / len(stream.holdout.truth))
    else:
        mean, spread = ftrl.prior()
        shift = abs(lately[0] / stream.units[0] - mean[0]) / (spread or 1)
        chance = 3 * np.sqrt(1 / len(stream.holdout.truth))
    if shift > max(0.3, chance):
        text = (
            f"{stream.target.name!r} is very different in the last rows, which the model and its "
            "estimate favour. If the rows are sorted rather than in order of time, shuffle them."
        )
        yield Finding("shifted_target", text, (stream.target.name,), caution=True)
