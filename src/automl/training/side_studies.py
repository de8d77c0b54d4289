"""Quick experiments beside the search, whose results are details of the report."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from automl.core.options import Options
from automl.ensemble.diagnosis import diagnose
from automl.runtime.details import Diagnosis, InterpretabilityCost, NewIdScore
from automl.runtime.record import Estimate
from automl.search.trial import pooled
from automl.training.searching import Searched
from automl.training.setting import Setting


@dataclass(frozen=True)
class SideStudies:
    setting: Setting
    id_column: str | None  # of ids that repeat and matter
    new_id_change: float  # in the score, when the id is one that training lacked
    boosted_score: float | None  # what a readable model is compared with

    @staticmethod
    def before_search(options: Options, setting: Setting) -> "SideStudies":
        prober, splits = setting.prober, list(setting.folds.splits)
        id_column, change, boosted = None, np.nan, None
        column = prober.likeliest_id()
        if column is not None and (gap := prober.id_gap(column)) and gap.is_clear:
            id_column = prober.judge.problem.dataset.schema.columns[column].name
            change = gap.without - gap.with_neighbours
        if options.interpretable:
            booster = replace(prober.quick_booster(rounds=200), most_rows=None)
            if fits := prober.fit(splits, booster, share=0.25):
                boosted = setting.folds.judge.best_score(pooled(fits, splits)[1])
        return SideStudies(setting, id_column, change, boosted)

    def after_search(
        self, options: Options, searched: Searched, estimate: Estimate
    ) -> Iterator[NewIdScore | InterpretabilityCost | Diagnosis]:
        prober, splits = self.setting.prober, self.setting.folds.splits
        if self.id_column is not None and np.isfinite(self.new_id_change):
            on_new = np.clip(estimate.value + self.new_id_change, *prober.judge.metric.bounds)
            yield NewIdScore(self.id_column, estimate.value, float(on_new))
        if self.boosted_score is not None:
            yield InterpretabilityCost(estimate.value, self.boosted_score)
        if options.diagnose and (best := searched.results.best()):
            recipe = searched.chooser.recipe_of(best)
            if diagnosis := diagnose(prober, recipe, best, splits[0]):
                yield diagnosis
