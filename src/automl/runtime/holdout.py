"""Rows with their true values, each predicted by models that did not train on it."""

from dataclasses import replace

from automl.core.arrays import Array
from automl.core.plain import plain
from automl.core.sampling import one_in


@plain("holdout")
class Holdout:
    truth: Array  # class positions, or numbers
    values: Array  # a column of probabilities per class, or numbers
    weights: Array
    rows: Array | None = None  # positions, from 0, in the data as it was given
    folds: Array | None = None  # the first split that validated each row, from 0
    # The rows as in `Table.values`, with text columns blank. Only `Record.examples` has them.
    cells: Array | None = None

    def take(self, positions: Array | slice) -> "Holdout":
        taken = {name: held[positions] for name, held in vars(self).items() if held is not None}
        return replace(self, **taken)

    def thinned(self, most_values: int = 100_000) -> "Holdout":
        """Rows from all over the table, few enough to store."""
        return self.take(one_in(1 + self.values.size // most_values, len(self.truth)))
