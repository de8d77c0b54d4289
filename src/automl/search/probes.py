"""Questions about the data that a quick booster can answer before the search."""

import time
from dataclasses import dataclass

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.core.sampling import thinned
from automl.data.splits import Split, Splitter
from automl.families.boosting import usual_leaf_rows
from automl.families.catalogue import all_families
from automl.search.clock import Clock
from automl.search.executor import Executor
from automl.search.judge import Judge
from automl.search.recipe import Recipe
from automl.search.trial import pooled
from automl.search.unit import Fitted, Unit

_MOST_ROWS, _MOST_SPLIT_ROWS = 30_000, 120_000
_FEWEST_IDS = 20


@dataclass(frozen=True)
class Gap:
    """The score on some rows with their neighbours among the training rows, and without them."""

    with_neighbours: float
    without: float
    is_clear: bool


@dataclass(frozen=True)
class Prober:
    judge: Judge  # of the whole table
    executor: Executor
    clock: Clock
    seed: int

    def fit(self, splits: list[Split], recipe: Recipe, share: float) -> list[Fitted] | None:
        """One fit per split, within a share of the time left; None unless all finish."""
        seconds = share * self.clock.remaining
        # Workers may still be starting, which should not count against the share.
        latest = time.time() + min(seconds + 2.5, max(share, 0.7) * self.clock.remaining)
        each = seconds * self.executor.n_workers / max(len(splits), self.executor.n_workers)
        units = [Unit(recipe, *split, self.seed, self.seed, each, latest) for split in splits]
        fits = [fit for fit in self.executor.run_all(units, self.clock) if isinstance(fit, Fitted)]
        return fits if len(fits) == len(splits) else None

    def quick_booster(self, rounds: int) -> Recipe:
        n_rows = len(self.judge.rows)
        params = {"learning_rate": 10 / rounds, "rounds": rounds, "column_share": 0.8}
        params |= {"leaves": int(np.clip(n_rows**0.5 / 4, 6, 31))}
        params |= {"leaf_rows": usual_leaf_rows(n_rows)}
        return Recipe(all_families()["quick_boosting"], params, _MOST_ROWS)

    def time_gap(self, times: Array) -> Gap | None:
        return self._gap(times > np.quantile(times, 0.75))

    def id_gap(self, column: int) -> Gap | None:
        ids = pd.factorize(self.judge.problem.dataset.table.values[:, column])[0]
        return self._gap(np.random.default_rng(self.seed).permutation(ids.max() + 2)[ids] % 4 == 0)

    def likeliest_id(self) -> int | None:
        """The column of many repeating levels that says most about the target, if one says much."""
        problem, explained = self.judge.problem, {}
        y = problem.y
        response = y == np.bincount(y).argmax() if problem.link.task == "multiclass" else y
        response = response - response.mean()
        variation = response @ response
        for position, column in enumerate(problem.dataset.schema.columns):
            if len(column.levels) >= _FEWEST_IDS or column.maybe_code:
                cells = problem.dataset.table.values[:, position]
                ids = pd.factorize(cells, use_na_sentinel=False)[0]
                sizes = np.bincount(ids)
                if _FEWEST_IDS <= len(sizes) <= len(y) / 2:
                    between = (np.bincount(ids, response) ** 2 / sizes).sum() / variation
                    explained[position] = 1 - (1 - between) * (len(y) - 1) / (len(y) - len(sizes))
        best = max(explained, key=explained.__getitem__, default=None)
        return best if best is not None and explained[best] > 0.03 else None

    def _gap(self, is_held_out: Array) -> Gap | None:
        rows = thinned(self.judge.rows, _MOST_SPLIT_ROWS)
        is_held_out = is_held_out[rows]
        apart, held_out = rows[~is_held_out], rows[is_held_out]
        if min(len(apart), len(held_out)) < 10:
            return Gap(np.nan, np.nan, is_clear=False)
        halves = Splitter.of(self.judge.problem.dataset).within(rows).parts(2, self.seed)
        random, splits = np.random.default_rng(self.seed), [(apart, held_out)]
        for half in np.unique(halves[is_held_out]):
            is_valid = is_held_out & (halves == half)
            # Equally many training rows, so that only their nearness differs.
            train = np.sort(random.permutation(rows[~is_valid])[: len(apart)])
            splits.append((train, rows[is_valid]))
        if (fits := self.fit(splits, self.quick_booster(rounds=50), share=0.1)) is None:
            return None
        far, near = pooled(fits[:1], splits[:1])[1], pooled(fits[1:], splits[1:])[1]
        judge = self.judge.on(held_out)
        near_losses = judge.row_losses(near)
        excess = judge.row_losses(far) - near_losses
        chance = 3 * excess.std() / np.sqrt(len(excess))
        is_clear = excess.mean() > max(chance, 0.05 * near_losses.mean())
        return Gap(judge.best_score(near), judge.best_score(far), bool(is_clear))
