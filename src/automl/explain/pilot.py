"""A few walks to each stored row, which show what the columns do and which of them interact."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from automl.core.arrays import Array
from automl.explain.memory import once_per_model
from automl.explain.parts import Part, parts_of
from automl.explain.walks import Walks
from automl.runtime.model import Model
from automl.runtime.threads import in_threads
from automl.runtime.words import Corpus

_MOST_ROUNDS = 4


@dataclass(frozen=True)
class Effort:
    """Costs are counted in rows scored by the whole predictor; a clock would not be repeatable."""

    n_background: int
    per_row: int
    pilot: int
    most_checked_columns: int = 0  # up to this many, a rough model is given more than `per_row`
    most_for_one_round: float = np.inf  # past this, the weakest columns are not walked at all


FULL = Effort(n_background=32, per_row=600, pilot=25_000, most_checked_columns=12)


@dataclass(frozen=True)
class Pilot:
    parts: list[Part]  # none if no model beat the naive guess
    n_shares: int
    rows: Array  # the first of the stored rows
    effects: Array  # rounds by rows by columns by outputs, centred over the rows
    interactions: Array  # parts by columns: how far a swap's effect depends on the other columns
    swap_costs: Array  # parts by columns: of one swap there and back, for one share
    most_for_one_round: float

    @property
    def strengths(self) -> Array:
        """Each column's mean absolute effect."""
        return np.abs(self.effects.mean(axis=0)).mean(axis=(0, 2))

    @cached_property
    def skipped(self) -> Array:
        """The columns that there is no time to walk for every row."""
        order = np.argsort(-self.strengths, kind="stable")
        costs = self.n_shares * self.swap_costs.sum(axis=0)
        return order[costs[order].cumsum() > self.most_for_one_round]

    def borrowed_effects(self, rows: Array) -> Array:
        """Of the skipped columns: each cell's is that of the nearest value among the pilot's."""
        own, known = (np.nan_to_num(x[:, self.skipped], nan=1e300) for x in (rows, self.rows))
        nearest = np.abs(own[:, None] / 2 - known / 2).argmin(axis=1)
        return self.effects.mean(axis=0)[nearest, self.skipped]


@once_per_model
def pilot_of(model: Model, effort: Effort) -> Pilot:
    parts, stored = parts_of(model.predictor), np.asarray(model.sample.values, np.float64)
    n_shares, n_outputs = model.predictor.n_shares, len(model.predictor.bias)
    swap_costs = np.zeros((len(parts), stored.shape[1]))
    for costs, part in zip(swap_costs, parts, strict=True):
        costs[part.columns] = 2 * part.cost * _chances_of_differing(stored[:, part.columns])
    affordable = int(effort.pilot / (n_shares * swap_costs.sum() or 1))
    rows = stored[: max(affordable, effort.n_background)]
    n_rounds = int(np.clip(affordable // len(rows), 1, _MOST_ROUNDS))
    corpus = Corpus(model.sample.texts)
    corpus.prepare()

    def there_and_back(job: tuple[int, int, int]) -> Array:
        round_, at, share = job
        part, start = parts[at], stored[None, -1 - (round_ * n_shares + share) % len(stored)]
        order = np.random.default_rng(job).permutation(part.columns)
        walks = (Walks(start, way[None], np.ones(start.shape)) for way in (order, order[::-1]))
        return np.array([w.effects(part.scorer(share, corpus), rows, n_outputs) for w in walks])

    effects, squares = np.zeros((n_rounds, *rows.shape, n_outputs)), np.zeros(swap_costs.shape)
    for at in range(len(parts)):
        jobs = list(product(range(n_rounds), [at], range(n_shares)))
        for job, (there, back) in zip(jobs, in_threads(there_and_back, jobs), strict=True):
            effects[job[0]] += (there + back) / (2 * n_shares)
            squares[at] += np.square((there - back) / 2).mean(axis=(0, 2)) / len(jobs)
    effects -= effects.mean(axis=1, keepdims=True)
    most = effort.most_for_one_round
    return Pilot(parts, n_shares, rows, effects, np.sqrt(squares), swap_costs, most)


def _chances_of_differing(rows: Array) -> Array:
    """Between two rows, by column: a swap of equal cells needs no score."""
    others = np.roll(rows, 1, axis=0)
    differs = (rows != others) & ~(np.isnan(rows) & np.isnan(others))
    return (differs.sum(axis=0) + 1) / (len(rows) + 1)
