"""A fit's trials as Optuna studies, for Optuna's plots and tables.

The tuner's own studies hold what steers the sampler: losses, and a bad score for each failure.
These hold what happened, and are made from the record, so a stored model has them too.
"""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from automl.families.distributions import one_of
from automl.families.family import Params
from automl.runtime.record import Range, Record, SearchSpace, TrialRecord
from automl.search.menu import Entry
from automl.search.recipe import Recipe
from automl.search.tuner import quietly

_STATES = {"done": TrialState.COMPLETE, "pruned": TrialState.PRUNED}


def space_of(entry: Entry) -> SearchSpace:
    ranges = {
        name: Range(d.low, d.high, d.log)
        for name, d in entry.space.items()
        if isinstance(d, FloatDistribution | IntDistribution)
    }
    unset = Recipe(entry.family, {}).settings
    return SearchSpace(ranges, {name: unset[name] for name in entry.space if name in unset})


def studies_of(record: Record) -> dict[str, optuna.Study]:
    """By family, in the order of the leaderboard."""
    tried = [trial for trial in record.trials if trial.status != "skipped"]
    trials = {
        family: [trial for trial in tried if trial.family == family]
        for family in record.leaderboard()["family"].unique()
    }
    return {family: _study(family, own, record) for family, own in trials.items() if own}


def _study(family: str, trials: Sequence[TrialRecord], record: Record) -> optuna.Study:
    space = record.spaces.get(family, SearchSpace({}, {}))
    settings = [space.unset | trial.params for trial in trials]
    distributions = _distributions(settings, space.ranges)
    higher_is_better = record.estimate.higher_is_better
    direction = StudyDirection.MAXIMIZE if higher_is_better else StudyDirection.MINIMIZE
    with quietly():
        study = optuna.create_study(study_name=family, direction=direction)
    study.set_user_attr("metric", record.estimate.metric)
    began = datetime.fromtimestamp(record.began_at)
    for trial, own in zip(trials, settings, strict=True):
        study.add_trial(_frozen(trial, own, distributions, began))
    return study


def _distributions(
    settings: Sequence[Params], ranges: dict[str, Range]
) -> dict[str, BaseDistribution]:
    """Of the settings that have a range, and of any other that differs between the trials."""
    found = {}
    for name in dict.fromkeys([*ranges, *settings[0]]):
        values = list(dict.fromkeys(own[name] for own in settings if name in own))
        numbers = list(filter(_is_number, values))
        if declared := ranges.get(name):  # the portfolio may lie outside it
            found[name] = _spanning([declared.low, declared.high, *numbers], declared.is_log)
        elif len(values) > 1 and all(name in own for own in settings):
            found[name] = _spanning(numbers, False) if numbers == values else one_of(*values)
    return found


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def _spanning(numbers: Sequence[Any], is_log: bool) -> BaseDistribution:
    kind = IntDistribution if all(type(n) is int for n in numbers) else FloatDistribution
    return kind(min(numbers), max(numbers), log=is_log and min(numbers) > 0)


def _frozen(
    trial: TrialRecord,
    settings: Params,
    distributions: dict[str, BaseDistribution],
    began: datetime,
) -> FrozenTrial:
    own = {
        name: d
        for name, d in distributions.items()
        if not isinstance(d, FloatDistribution | IntDistribution) or _is_number(settings.get(name))
    }
    has_score = trial.status in _STATES and not math.isnan(trial.score)
    frozen = optuna.trial.create_trial(
        state=_STATES[trial.status] if has_score else TrialState.FAIL,
        value=trial.score if has_score else None,
        params={name: settings[name] for name in own},
        distributions=own,
        intermediate_values=dict(enumerate(trial.fold_scores)),
        user_attrs={"model": trial.name, "origin": trial.origin, "weight": trial.weight},
    )
    frozen.datetime_start = began + timedelta(seconds=trial.started_at)
    frozen.datetime_complete = began + timedelta(seconds=trial.finished_at)
    return frozen
