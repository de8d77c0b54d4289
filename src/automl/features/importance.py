"""Which columns matter, by a booster quick enough to run inside every fold."""

import numpy as np

from automl.core.arrays import Array
from automl.features.encoder import Feature
from automl.features.fold import Fold

_MOST_ROWS = 8000


def gain_by_column(x: Array, features: list[Feature], fold: Fold) -> Array:
    """Shares that add up to 1."""
    import lightgbm

    rows = slice(None, None, 1 + len(x) // _MOST_ROWS)
    settings = {"learning_rate": 0.2, "num_leaves": 16, "feature_fraction": 0.5, "max_bin": 63}
    settings |= {"min_data_in_leaf": min(20, 1 + len(x) // 20), "num_threads": 1, "verbose": -1}
    settings |= {"seed": fold.seed, "force_col_wise": True, "feature_pre_filter": False}
    responses = fold.responses[rows].T
    data = lightgbm.Dataset(x[rows], responses[0], weight=fold.weights[rows], params=settings)
    gains = np.zeros(len(features))
    for response in responses:
        data.set_label(response)
        booster = lightgbm.train(
            settings, data, max(10, 40 // len(responses)), keep_training_booster=True
        )
        gains += booster.feature_importance("gain")
    # A little credit for going with the target alone ranks the columns that no tree used.
    centred = np.nan_to_num(x[rows].clip(-10, 10))
    centred -= centred.mean(axis=0)
    alone = ((responses @ centred) ** 2).sum(axis=0) / ((centred**2).sum(axis=0) + 1e-9)
    gains += 0.05 * gains.sum() * alone / (alone.sum() + 1e-12)
    n_columns = len(fold.dataset.schema.columns)
    totals = np.bincount([feature.column or 0 for feature in features], gains, n_columns) + 1e-12
    return totals / totals.sum()
