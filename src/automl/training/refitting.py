"""A stored model's recipes trained again, on new rows or the same ones, with no search."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from automl.core.errors import DataError, OptionError, suggestion
from automl.core.findings import Finding
from automl.core.options import DEFAULTS, SPECS, Options, check_names
from automl.data.frames import column_named, locate
from automl.families.catalogue import all_families
from automl.runtime.model import Model
from automl.runtime.record import Record, TrialRecord
from automl.runtime.running_loss import RunningLoss
from automl.training.plan import Inputs
from automl.training.recording import changed_options
from automl.training.train import Trained, train

# These describe the earlier run rather than its model, so they apply only if given again.
_OF_ONE_RUN = {"time_budget": None, "journal": None, "resume": False, "cluster": None}
_OF_THE_SEARCH = ("time_budget", "max_trials")


def refit(
    model: Model,
    read: Callable[[], Inputs],
    earlier: Mapping[str, Any],
    changes: Mapping[str, Any],
    use: Sequence[str] = (),
) -> Trained:
    """`earlier` has the model's options. `use` names leaderboard rows to train instead."""
    check_names(changes)
    recipes = _recipes(model.record, use)
    settings: dict[str, Any] = {**earlier, **_OF_ONE_RUN, "max_trials": len(recipes)}
    if use:
        settings["ensemble"] = len(recipes) > 1
    options = Options(**(settings | dict(changes)))
    _check_restored(options, model.record)
    trained = train(
        lambda: _shaped(read(), model, options), _pinned(options, model, recipes), recipes
    )

    names = ", ".join(recipe.name for recipe in recipes)
    text = (
        f"Trained {names} of an earlier fit again, with no search. That fit chose the settings, so "
        "on rows that it had too the estimate is a little hopeful."
    )
    # The limits of the search that found the recipes are what would repeat the run.
    limits = {name: model.record.options.get(name, DEFAULTS[name]) for name in _OF_THE_SEARCH}
    fresh = _named_as(recipes, trained.model)
    record = replace(
        fresh.record,
        options=changed_options(replace(options, **limits)),
        selection=model.record.selection,
        spaces=model.record.spaces,
        findings=(Finding("refit", text), *fresh.record.findings),
    )
    return replace(trained, model=replace(fresh, record=record))


def with_leaderboard_of(earlier: Record, model: Model) -> Model:
    """After a refit on the same rows, the trials that it left alone still stand."""
    fresh = {trial.name: trial for trial in model.record.trials}
    trials = [fresh.pop(trial.name, replace(trial, weight=0.0)) for trial in earlier.trials]
    return replace(model, record=replace(model.record, trials=(*trials, *fresh.values())))


def _named_as(recipes: Sequence[TrialRecord], model: Model) -> Model:
    """Every run numbers its trials from 0, but the user knows these by their old names."""
    record, trials, waiting = model.record, {}, list(recipes)
    for trial in record.trials:
        same = (r for r in waiting if (r.family, r.params) == (trial.family, trial.params))
        if old := next(same, None):
            waiting.remove(old)
        trials[trial.name] = replace(trial, number=old.number, origin=old.origin) if old else trial
    names = {"": ""} | {name: trial.name for name, trial in trials.items()}
    record = replace(
        record,
        trials=tuple(trials.values()),
        winner=names[record.winner],
        details=tuple(replace(each, trial=names[each.trial]) for each in record.details),
    )
    members = tuple(replace(each, name=names[each.name]) for each in model.predictor.members)
    return replace(model, record=record, predictor=replace(model.predictor, members=members))


def _recipes(record: Record, use: Sequence[str]) -> list[TrialRecord]:
    if any(isinstance(detail.content, RunningLoss) for detail in record.details):
        raise OptionError(
            "This model was learnt from a stream. Give it new rows with automl stream --update."
        )
    trials = {trial.name: trial for trial in record.trials}
    for name in use:
        if name not in trials:
            raise OptionError(f"The leaderboard has no {name!r}. {suggestion(str(name), trials)}")
    names = use or [name for name, trial in trials.items() if trial.weight] or [record.winner]
    return [trials[name] for name in dict.fromkeys(names)]


def _check_restored(options: Options, record: Record) -> None:
    """A file keeps only the name of an object that was given as an option."""
    is_own = {
        "metric": record.estimate.metric == "scorer",
        "cv": isinstance(options.cv, tuple) or not SPECS["cv"].accepts(options.cv),
    }
    for name in filter(is_own.get, is_own):
        if getattr(options, name) is record.options.get(name):
            raise OptionError(
                f"The model was fitted with a {name} of your own, which its file does not hold. "
                f"Give {name} again."
            )


def _pinned(options: Options, model: Model, recipes: Sequence[TrialRecord]) -> Options:
    """Options under which the new rows are read as the old ones were."""
    schema, target = model.predictor.schema, model.predictor.target
    own = {family.name: family for family in options.models or () if not isinstance(family, str)}
    families = dict.fromkeys(recipe.family for recipe in recipes)
    if unknown := families.keys() - own.keys() - all_families().keys():
        name = min(unknown)
        raise OptionError(f"{name!r} is a family of your own. In Python, give it again as models.")
    used = [column.name for column in schema.columns]
    left_out = [*(options.drop or ()), *(options.protected or ())]
    gone = {used[at] for at in locate(left_out, used) if at is not None}
    orders = {column.day_first for column in schema.columns} - {None}
    settled: dict[str, Any] = {
        "day_first": orders.pop() if len(orders) == 1 else None,
        "positive_class": target.labels[1] if target.task == "binary" else None,
    }
    return replace(
        options,
        models=[own.get(name, name) for name in families],
        kinds={column.name: column.kind for column in schema.columns} | dict(options.kinds or {}),
        keep=[name for name in used if name not in gone],
        drop=[*(set(schema.input_names) - set(used)), *(options.drop or ())],
        **{name: value for name, value in settled.items() if getattr(options, name) is None},
    )


def _shaped(inputs: Inputs, model: Model, options: Options) -> Inputs:
    """With only the model's and the protected columns. Those that it ignored may be absent."""
    schema, frame = model.predictor.schema, _with_roles(inputs, model)
    left_out = locate(list(options.drop or ()), [column.name for column in schema.columns])
    needed = tuple(column for at, column in enumerate(schema.columns) if at not in left_out)
    replace(schema, columns=needed).parse(frame.head(1))  # names the columns that are lacking
    found = zip(schema.input_names, locate(schema.input_names, list(frame.columns)), strict=True)
    names = {frame.columns[at]: name for name, at in found if at is not None}
    protected = list(options.protected or ())
    before, now = locate(protected, schema.input_names), locate(protected, list(frame.columns))
    for name, old, at in zip(protected, before, now, strict=True):
        if at is not None:
            names.setdefault(frame.columns[at], frame.columns[at])
        elif old is not None:
            raise DataError(
                f"The new rows lack the protected column {name!r}. To do without its groups, give "
                'protected=[] (--protected ""); it stays out of the model.'
            )
    columns = list(dict.fromkeys([*schema.input_names, *names.values()]))
    frame = frame[list(names)].rename(columns=names).reindex(columns=columns)
    target = model.predictor.target
    return replace(inputs, frame=frame, y=inputs.y.rename(target.name), task=target.task)


def _with_roles(inputs: Inputs, model: Model) -> pd.DataFrame:
    """Naming a column as weights or groups takes it out, though the first fit had it in X too."""
    frame, names = inputs.frame.copy(deep=False), model.predictor.schema.input_names
    shared = [name for name in model.record.roles.values() if name in names]
    for cells in inputs.weights, inputs.groups:
        if cells is not None and len(cells) == len(frame):
            is_shared = 0 in locate(shared, [cells.name])
            if is_shared and column_named(frame, cells.name) is None:
                frame[cells.name] = cells.array
    return frame
