"""The user's own holdout: checked before the search, and scored once after it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from automl.core.errors import DataError
from automl.core.findings import Finding
from automl.data.dataset import Dataset
from automl.runtime.evaluation import Evaluation
from automl.runtime.model import Model
from automl.training.evaluating import column_named, evaluate, scorable

_MOST_COMPARED_CELLS = 20_000_000
_SPARE_COPIES = 0.1  # of the test rows, beyond the share that repeats within training


@dataclass(frozen=True)
class HeldOut:
    frame: pd.DataFrame
    source: str
    findings: tuple[Finding, ...] = ()

    def checked(self, dataset: Dataset) -> "HeldOut":
        """Fail now, rather than after the search, if the rows could not be scored."""
        target = dataset.target
        labels = column_named(self.frame, target.name)
        if labels is None or not scorable(target.labels, target.encode(labels)).any():
            raise DataError(f"The test rows need a column {target.name!r} with values to score.")
        try:
            values = dataset.schema.parse(self.frame).table.values
        except DataError as error:
            raise DataError(f"The test rows cannot be scored. {error}") from error
        if dataset.table.values.size > _MOST_COMPARED_CELLS:
            return self
        trained, tested = (
            pd.util.hash_pandas_object(pd.DataFrame(np.column_stack(parts)), index=False)
            for parts in [(dataset.table.values, dataset.y), (values, target.encode(labels))]
        )
        share = tested.isin(trained).mean()
        if share <= trained.duplicated(keep=False).mean() + _SPARE_COPIES:
            return self
        text = (
            f"{share:.0%} of the test rows are also training rows, so the test flatters the model. "
            "Hold out rows that training lacks."
        )
        return replace(self, findings=(*self.findings, Finding("test_overlap", text, caution=True)))

    def results(self, model: Model) -> Evaluation:
        result = evaluate(model, self.frame, column_named(self.frame, model.predictor.target.name))
        return replace(result, source=self.source, findings=self.findings + result.findings)
