"""Which columns matter, by a booster quick enough to run inside every fold."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from automl.core.arrays import Array
from automl.features.encoder import Feature
from automl.features.fold import Fold
from automl.learners.boosting.booster import Booster


@dataclass(frozen=True)
class FirstLook:
    """What the booster found on a sample of the fold's rows."""

    shares: Array  # of its gain, by column; they add up to 1
    rows: Array  # of the table
    residuals: Array


def look_at(x: Array, features: list[Feature], fold: Fold) -> FirstLook:
    responses = fold.responses
    booster = Booster(
        loss="squared",
        learning_rate=0.2,
        leaves=16,
        leaf_rows=min(20, 1 + len(x) // 20),
        bins=48,
        seed=fold.seed,
    )
    for _ in islice(booster.train(x, responses, fold.weights), 40):
        pass
    # A little credit for going with the target alone ranks the columns that no tree used.
    centred = np.nan_to_num(x.clip(-10, 10))
    centred -= centred.mean(axis=0)
    alone = ((responses.T.astype(np.float32) @ centred) ** 2).sum(axis=0)
    alone = alone / ((centred**2).sum(axis=0) + 1e-9)
    gains = booster.gains + 0.05 * booster.gains.sum() * alone / (alone.sum() + 1e-12)
    n_columns = len(fold.dataset.schema.columns)
    totals = np.bincount([feature.column or 0 for feature in features], gains, n_columns) + 1e-12
    return FirstLook(totals / totals.sum(), fold.rows, responses - booster.scores)
