"""The table of contents of a fit."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from automl.core.findings import Finding
from automl.core.options import Options, check_options
from automl.core.progress import log
from automl.ensemble.blend import Blend, Blender, Mode
from automl.ensemble.diagnosis import diagnose
from automl.ensemble.estimate import assess
from automl.ensemble.members import assemble, refit
from automl.runtime.details import Detail, InterpretabilityCost, NewIdScore
from automl.runtime.model import Model
from automl.runtime.profile import profile_of
from automl.runtime.record import Estimate
from automl.search.clock import Clock
from automl.search.executor import Executor
from automl.search.journal import Journal
from automl.search.trial import pooled
from automl.search.workers import worker_count
from automl.training.plan import Inputs, make_plan
from automl.training.recording import record_of, sample_of
from automl.training.searching import Searched, search, wants_refit
from automl.training.setting import Setting, set_up


def train(read: Callable[[], Inputs], options: Options) -> Model:
    """`read` is called on the clock, while the workers start."""
    check_options(options)
    clock, journal = Clock(options.time_budget), Journal(options.journal)
    # One thread here too: the cores are the workers', and sums then round alike on any machine.
    with Executor(worker_count(options.n_jobs)) as executor, threadpool_limits(1):
        plan = make_plan(read(), options)
        _announce(plan.problem.dataset.findings)
        log.info("Candidates: %s.", ", ".join(plan.selection.candidates))
        with clock.stopping_on_interrupt():
            setting = set_up(plan, options, journal, executor, clock)
            _announce(setting.findings)
            dataset = setting.folds.judge.problem.dataset
            profile, sample = (
                profile_of(dataset.table.values, dataset.schema),
                sample_of(dataset, setting.seed),
            )
            comparisons = list(_comparisons(options, setting))
            searched = search(plan, options, setting, journal)

            blender, blend = _choose(options, setting, searched)
            refits = None
            if wants_refit(options, setting) and not searched.findings:
                trials = {position: blender.trials[position] for position in blend.weights}
                recipes = {key: (searched.recipe_of(trial), trial) for key, trial in trials.items()}
                refits = refit(recipes, blender, executor, clock, setting.seed)
                blend = _with_models(blender, blend, searched, set(refits))
            assembled = assemble(blender, blend, searched.results, refits)
            assessment = assess(
                blender,
                blend,
                setting.baseline,
                setting.seed,
                lambda: clock.remaining > -0.2 * clock.leeway,
            )
            extras: list[Any] = [compare(assessment.estimate) for compare in comparisons]
            if options.diagnose and (best := searched.results.best()):
                extras.append(
                    diagnose(
                        setting.prober, searched.recipe_of(best), best, setting.folds.splits[0]
                    )
                )
    journal.finish()

    late_findings = searched.findings + assembled.findings + _lateness(clock)
    _announce(late_findings)
    details = assembled.details + tuple(Detail("", extra) for extra in extras if extra is not None)
    findings = dataset.findings + setting.findings + late_findings
    record = record_of(
        options, plan, setting, searched, blender, blend, assessment, findings, details
    )
    return Model(assembled.predictor, record, profile, sample)


def _announce(findings: tuple[Finding, ...]) -> None:
    for finding in findings:
        log.info("%s", finding.text)


def _choose(options: Options, setting: Setting, searched: Searched) -> tuple[Blender, Blend]:
    mode: Mode = "readable" if options.interpretable else "blend" if options.ensemble else "single"
    trials = searched.results.done
    blender = Blender(
        setting.folds.judge,
        trials,
        mode,
        lambda trial: searched.recipe_of(trial).family.simplicity(trial.record.params),
    )
    # A blend is made of stored fold models. A single model will be trained again, so any will do.
    among = _stored(blender, searched) if mode == "blend" else None
    return blender, blender.fit(np.arange(len(blender.judge.rows)), among)


def _stored(blender: Blender, searched: Searched) -> list[int]:
    return [i for i, t in enumerate(blender.trials) if t.record.number in searched.results.models]


def _with_models(blender: Blender, blend: Blend, searched: Searched, refitted: set[int]) -> Blend:
    """The blend, or the next best if its model was neither stored nor refitted in time."""
    stored = _stored(blender, searched)
    if set(blend.weights) <= refitted.union(stored):
        return blend
    return blender.fit(np.arange(len(blender.judge.rows)), stored)


def _comparisons(options: Options, setting: Setting) -> Iterator[Callable[[Estimate], Any]]:
    """Quick side studies. Each becomes a detail of the report once the estimate is known."""
    prober, folds = setting.prober, setting.folds
    if (
        (column := prober.likeliest_id()) is not None
        and (gap := prober.id_gap(column))
        and gap.is_clear
    ):
        name = prober.judge.problem.dataset.schema.columns[column].name
        change, bounds = gap.without - gap.with_neighbours, prober.judge.metric.bounds
        if np.isfinite(change):
            yield lambda e: NewIdScore(name, e.value, float(np.clip(e.value + change, *bounds)))
    if options.interpretable:
        splits = list(folds.splits)
        if fits := prober.fit(
            splits, replace(prober.quick_booster(200), most_rows=None), share=0.25
        ):
            boosted = folds.judge.best_score(pooled(fits, splits)[1])
            yield lambda estimate: InterpretabilityCost(estimate.value, boosted)


def _lateness(clock: Clock) -> tuple[Finding, ...]:
    if clock.remaining >= -clock.leeway:
        return ()
    text = f"The fit took {clock.elapsed:.1f} s: this table needs more than {clock.budget:g} s."
    return (Finding("late", text, caution=True),)
