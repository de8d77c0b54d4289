"""Where the rows that are left stood among those that the user gave."""

from dataclasses import dataclass

from automl.core.arrays import Array


@dataclass(frozen=True)
class Origin:
    rows: Array  # positions from 0, in order
    n_given: int

    def then(self, later: "Origin | None") -> "Origin":
        """After still more of these rows were left out."""
        return self if later is None else Origin(self.rows[later.rows], self.n_given)
