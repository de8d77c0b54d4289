"""The user's own holdout: checked before the search, and scored once after it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from automl.core.errors import DataError
from automl.core.findings import Finding
from automl.core.metrics import Metric
from automl.data.dataset import Dataset
from automl.data.frames import column_named
from automl.data.roles import weights_in
from automl.runtime.evaluation import Evaluation
from automl.runtime.model import Model
from automl.training.evaluating import evaluate

_MOST_COMPARED_CELLS = 20_000_000
_SPARE_COPIES = 0.1  # of the test rows, beyond the share that repeats within training


@dataclass(frozen=True)
class HeldOut:
    frame: pd.DataFrame
    source: str
    findings: tuple[Finding, ...] = ()
    metric: Metric | None = None  # the fit's, in case it is the user's own scorer

    def checked(self, dataset: Dataset, weight_name: str | None) -> "HeldOut":
        """Fail now, rather than after the search, if the rows could not be scored."""
        target = dataset.target
        labels = column_named(self.frame, target.name)
        truth = np.empty(0) if labels is None else target.encode(labels)
        if not (is_known := target.is_scorable(truth)).any():
            raise DataError(f"The test rows need a column {target.name!r} with values to score.")
        try:
            values = dataset.schema.parse(self.frame).table.values
            weights = weights_in(self.frame, weight_name)
        except DataError as error:
            raise DataError(f"The test rows cannot be scored. {error}") from error
        if not weights[is_known].any():
            raise DataError("The test rows cannot be scored. Every labelled one weighs zero.")
        if dataset.table.values.size > _MOST_COMPARED_CELLS:
            return self
        trained, tested = (
            pd.util.hash_pandas_object(pd.DataFrame(np.column_stack(parts)), index=False)
            for parts in [(dataset.table.values, dataset.y), (values, truth)]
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
        labels = column_named(self.frame, model.predictor.target.name)
        result = evaluate(model, self.frame, labels, own=self.metric)
        return replace(result, source=self.source, findings=self.findings + result.findings)
