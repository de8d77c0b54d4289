"""All that a fit leaves behind, and the predictions that it gives for a user's frame."""

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.core.errors import DataError, listing
from automl.core.metrics import Predictions, all_scores, decide
from automl.core.plain import plain
from automl.data.schema import Parsed
from automl.data.table import Table
from automl.runtime.evaluation import Evaluation
from automl.runtime.predictor import Predictor
from automl.runtime.profile import Profile
from automl.runtime.record import Record

_RELIANCE = 0.05  # of the scores' spread: a column whose loss moves them this much is relied on


@plain("model")
class Model:
    predictor: Predictor
    record: Record
    profile: Profile
    sample: Table  # training rows in random order: the SHAP background and the report's examples

    def read(self, frame: pd.DataFrame) -> Parsed:
        parsed = self.predictor.schema.parse(frame)
        self._check_for_lost_columns(parsed.table)
        return parsed

    def values(self, table: Table) -> Array:
        """Probabilities in the order of the target's labels, or numbers."""
        return self.predictor.link.predictions(self.predictor.scores(table))

    def decisions(self, values: Array) -> Array:
        """The user's labels, or the numbers as they are."""
        target = self.predictor.target
        return target.decode(decide(values, self.predictor.tilt)) if target.labels else values

    def evaluate(self, frame: pd.DataFrame, labels: pd.Series | None) -> Evaluation:
        predictor, table = self.predictor, self.read(frame).table
        names = [column.name for column in predictor.schema.columns]
        drift = pd.Series(self.profile.drift(table.values), names).sort_values(ascending=False)
        if labels is None:
            return Evaluation(len(table), 0, {}, drift.to_dict())
        truth = predictor.target.encode(labels)
        known = truth >= 0 if predictor.target.labels else np.isfinite(truth)
        if not known.any():
            raise DataError(f"No row has a value of {predictor.target.name!r} that can be scored.")
        truth = truth[known].astype(int if predictor.target.labels else float)
        values, weights = self.values(table)[known], np.ones(len(truth))
        predictions = Predictions(truth, values, weights, predictor.tilt, len(names))
        scores = all_scores(predictor.target.task, predictions)
        return Evaluation(len(table), len(truth), scores, drift.to_dict())

    def _check_for_lost_columns(self, table: Table) -> None:
        # Blanks come in runs, so even a column that training never saw blank gets some leeway.
        by_chance = self.profile.missing_shares.clip(0.25) ** len(table) > 1e-6
        lost = np.flatnonzero(np.isnan(table.values).all(axis=0) & ~by_chance)
        if not len(lost):
            return
        blanked = self.sample.values.copy()
        blanked[:, lost] = np.nan
        scores = self.predictor.scores(self.sample)
        shift = self.predictor.scores(Table(blanked, self.sample.texts)) - scores
        if np.abs(shift).mean() > _RELIANCE * scores.std(axis=0).mean():
            names = listing(self.predictor.schema.columns[column].name for column in lost)
            raise DataError(
                f"The model relies on {names}, which is blank or unreadable in all {len(table):,} "
                "rows. Check how the data was exported, or fit again with that column in drop."
            )
