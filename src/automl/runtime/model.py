"""All that a fit leaves behind, and the predictions that it gives for a user's frame."""

from typing import Any

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.core.errors import DataError, OptionError, listing
from automl.core.metrics import decide
from automl.core.plain import plain
from automl.data.schema import Parsed
from automl.data.table import Table
from automl.runtime.grouping import Grouping
from automl.runtime.predictor import Predictor
from automl.runtime.profile import Profile
from automl.runtime.record import Record
from automl.runtime.uncertainty import ClassSets, Intervals, check_coverage

_RELIANCE = 0.05  # of the scores' spread: a column whose loss moves them this much is relied on
_UNCALIBRATED = (
    "This model holds no measure of its uncertainty. Train it again, as automl refit does."
)


def blank_columns(table: Table) -> Array:
    return np.asarray(np.isnan(table.values).all(axis=0))


@plain("model")
class Model:
    predictor: Predictor
    record: Record
    profile: Profile
    sample: Table  # training rows in random order: the SHAP background and the report's examples
    uncertainty: Intervals | ClassSets | None = None
    groupings: tuple[Grouping, ...] = ()  # of the protected columns

    def read(self, frame: pd.DataFrame) -> Parsed:
        parsed = self.predictor.schema.parse(frame)
        self.check_for_lost_columns(blank_columns(parsed.table), len(frame))
        return parsed

    def values(self, table: Table) -> Array:
        """Probabilities in the order of the target's labels, or numbers."""
        return self.predictor.link.predictions(self.predictor.scores(table))

    def decisions(self, values: Array) -> Array:
        """The user's labels, or the numbers as they are."""
        target = self.predictor.target
        return target.decode(decide(values, self.predictor.tilt)) if target.labels else values

    def can_cover(self, coverage: float) -> bool:
        if isinstance(self.uncertainty, Intervals):
            return self.uncertainty.reach.supports(coverage)
        return self.uncertainty is not None

    def intervals(self, table: Table, values: Array, coverage: float) -> Array:
        """A low and a high end for each of these predictions."""
        check_coverage(coverage)
        if not isinstance(self.uncertainty, Intervals):
            raise OptionError(_UNCALIBRATED)
        return self.uncertainty(self.predictor.link, table.values, values, coverage)

    def sets(self, values: Array, coverage: float) -> Array:
        """Rows by the target's labels: True where the class is plausible."""
        check_coverage(coverage)
        if not isinstance(self.uncertainty, ClassSets):
            raise OptionError(_UNCALIBRATED)
        return self.uncertainty(values, coverage)

    def plausible(self, values: Array, coverage: float) -> list[list[Any]]:
        """Each row's plausible labels, likeliest first."""
        sizes = self.sets(values, coverage).sum(axis=1)
        order = np.argsort(-values, axis=1, kind="stable")[:, : sizes.max(initial=0)]
        ranked = self.predictor.target.decode(order).tolist()
        return [labels[:size] for labels, size in zip(ranked, sizes.tolist(), strict=True)]

    def check_for_lost_columns(self, is_blank: Array, n_rows: int) -> None:
        """`is_blank` marks the columns that have no value in any of the new rows."""
        # Blanks come in runs, so even a column that training never saw blank gets some leeway.
        by_chance = self.profile.missing_shares.clip(0.25) ** n_rows > 1e-6
        lost = np.flatnonzero(is_blank & ~by_chance)
        if not len(lost):
            return
        blanked = self.sample.values.copy()
        blanked[:, lost] = np.nan
        scores = self.predictor.scores(self.sample)
        shift = self.predictor.scores(Table(blanked, self.sample.texts)) - scores
        if np.abs(shift).mean() > _RELIANCE * scores.std(axis=0).mean():
            names = listing(self.predictor.schema.columns[column].name for column in lost)
            raise DataError(
                f"The model relies on {names}, which is blank or unreadable in all {n_rows:,} "
                "rows. Check how the data was exported, or fit again with that column in drop."
            )
