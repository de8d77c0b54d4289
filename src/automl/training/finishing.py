"""From the search's trials to one predictor and its estimate."""

from dataclasses import dataclass

import numpy as np

from automl.core.options import Options
from automl.ensemble.blend import Blend, Blender, Mode
from automl.ensemble.estimate import Assessment, assess
from automl.ensemble.members import Assembled, assemble, refit
from automl.search.executor import Failure
from automl.search.trial import Outcome
from automl.search.unit import Fitted
from automl.training.searching import Searched, wants_refit
from automl.training.setting import Setting


@dataclass(frozen=True)
class Finished:
    blender: Blender
    blend: Blend
    assembled: Assembled
    assessment: Assessment


def finish(options: Options, setting: Setting, searched: Searched) -> Finished:
    results, executor, clock = searched.results, setting.prober.executor, setting.prober.clock

    def simplicity(trial: Outcome) -> float:
        return searched.recipe_of(trial).family.simplicity(trial.record.params)

    def has_time() -> bool:
        return clock.remaining > -0.2 * clock.leeway

    mode: Mode = "readable" if options.interpretable else "blend" if options.ensemble else "single"
    blender = Blender(setting.folds.judge, results.done, mode, simplicity)
    rows = np.arange(len(blender.judge.rows))
    stored = [i for i, trial in enumerate(blender.trials) if trial.record.number in results.models]
    # A blend is made of stored fold models. A single model will be trained again, so any will do.
    blend = blender.fit(rows, stored if mode == "blend" else None)

    refits: dict[int, Fitted | Failure] = {}
    if wants_refit(options, setting) and results.done[0].record.origin != "safety_net":
        members = {position: blender.trials[position] for position in blend.weights}
        recipes = {key: (searched.recipe_of(trial), trial) for key, trial in members.items()}
        refits = refit(recipes, blender, executor, clock, setting.seed)
    if not all(i in stored or isinstance(refits.get(i), Fitted) for i in blend.weights):
        blend = blender.fit(rows, stored)
    assessment = assess(blender, blend, setting.baseline, setting.seed, has_time)
    return Finished(blender, blend, assemble(blender, blend, results, refits), assessment)
