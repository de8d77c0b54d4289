"""One curve of the additive model: smoothed as far as the evidence says, then cut to a few bins."""

import numpy as np

from automl.core.arrays import Array

_VARIANCES = np.logspace(-5, 1.5, 27)  # of a curve, on the link scale
_TREND = 12.0  # how much more a straight rise is expected than a wandering one


def wandering_prior(count: int) -> Array:
    """The covariance of a trend plus a random walk over ordered bins, and of a free missing bin."""
    places = np.linspace(0, 1, count - 1)
    from_middle = np.abs(places - 0.5)
    walk = (from_middle[:, None] + from_middle - np.abs(places[:, None] - places)) / 2
    prior = np.eye(count)
    prior[:-1, :-1] = walk + _TREND * np.outer(places - 0.5, places - 0.5)
    return prior


def smooth(sums: Array, precisions: Array, prior: Array) -> tuple[Array, float]:
    """The posterior mean of a curve whose bins read sums / precisions, both bins by outputs.

    The prior's scale is the likeliest one. Also gives the log of the Bayes factor against no curve.
    """
    shares = (precisions / precisions.sum(axis=0)).T
    # Only differences count, since the model has a bias for the level.
    prior = prior - (shares @ prior)[:, None, :]
    prior = prior - prior @ shares[:, :, None]
    roots = np.sqrt(precisions.T)[:, :, None]
    strengths, directions = np.linalg.eigh(roots * prior * roots.mT)
    readings = directions.mT @ (sums.T[:, :, None] / roots.clip(1e-12))
    signals = _VARIANCES[:, None, None] * strengths.clip(0)
    fits = readings[:, :, 0] ** 2 * signals / (1 + signals) - np.log1p(signals)
    evidence = fits.sum(axis=(1, 2)) / 2
    best = evidence.argmax()
    pulls = roots * (directions @ (readings / (1 + signals[best, :, :, None])))
    return _VARIANCES[best] * (prior @ pulls)[:, :, 0].T, float(evidence[best])


def merge_bins(values: Array, precisions: Array, most: int, *, in_order: bool) -> Array:
    """Each bin's group, after merging the most alike until at most `most` are left.

    Bins that differ by less than half a standard error are merged in any case.

    >>> merge_bins(np.array([[0.0], [0.1], [5], [0]]), np.ones((4, 1)), 4, in_order=True)
    array([0, 0, 1, 2])
    """
    values, precisions, groups = values.copy(), precisions.clip(1e-12), np.arange(len(values))
    while (count := len(values)) > 1:
        neighbours = np.arange(count - 1), np.arange(1, count)
        a, b = neighbours if in_order else np.triu_indices(count, 1)
        costs = ((values[a] - values[b]) ** 2 / (1 / precisions[a] + 1 / precisions[b])).sum(axis=1)
        if count <= most and costs.min() > 0.5**2:
            break
        pair = [kept, gone] = [a[costs.argmin()], b[costs.argmin()]]
        values[kept] = np.average(values[pair], axis=0, weights=precisions[pair])
        precisions[kept] += precisions[gone]
        values, precisions = np.delete(values, gone, axis=0), np.delete(precisions, gone, axis=0)
        groups = np.where(groups == gone, kept, groups - (groups > gone))
    return groups
