"""The table of contents of a fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from threadpoolctl import threadpool_limits

from automl.core.findings import Finding
from automl.core.options import Options, check_options
from automl.core.progress import log
from automl.runtime.holdout import Holdout
from automl.runtime.model import Model
from automl.runtime.profile import profile_of
from automl.runtime.record import TrialRecord
from automl.search.clock import Clock
from automl.search.executor import executor_for
from automl.search.journal import Journal
from automl.training.deciding import decide
from automl.training.finishing import finish
from automl.training.plan import Inputs, make_plan
from automl.training.recording import record_of
from automl.training.searching import search
from automl.training.setting import set_up
from automl.training.side_studies import SideStudies


@dataclass(frozen=True)
class Trained:
    model: Model
    out_of_fold: Holdout  # every validated row; the model keeps only a sample of a large table


def train(
    read: Callable[[], Inputs], options: Options, recipes: Sequence[TrialRecord] = ()
) -> Trained:
    """`read` is called on the clock, while the workers start. `recipes` replace the search."""
    check_options(options)
    clock, journal = Clock(options.time_budget), Journal(options.journal)
    # One thread here too: the cores are the workers', and sums then round alike on any machine.
    with executor_for(options) as executor, threadpool_limits(1):
        plan = make_plan(read(), options)
        dataset = plan.problem.dataset
        findings = _announced(dataset.findings)
        log.info("Candidates: %s.", ", ".join(plan.selection.candidates))
        with clock.stopping_on_interrupt():
            setting = set_up(plan, options, journal, executor, clock)
            findings += _announced(setting.findings)
            profile = profile_of(dataset.table.values, dataset.schema)
            sample = setting.sample
            side_studies = SideStudies.before_search(options, setting)
            searched = search(plan, options, setting, journal, recipes)
            finished = finish(options, setting, searched)
            decided = decide(options, plan, setting, finished)
            extras = [*side_studies.after_search(options, searched, finished.assessment.estimate)]
    if not clock.interrupted:
        journal.finish()
    findings += _announced(searched.findings + finished.assembled.findings + _lateness(clock))
    record = record_of(options, plan, setting, searched, finished, decided, findings, extras)
    predictor = replace(finished.assembled.predictor, tilt=decided.tilt)
    groupings = tuple(each.grouping for each in plan.guarded)
    model = Model(predictor, record, profile, sample, decided.uncertainty, groupings)
    if plan.test is not None:
        model = replace(model, record=replace(record, test=plan.test.results(model)))
    return Trained(model, decided.out_of_fold)


def _announced(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
    for finding in findings:
        log.info("%s", finding.text)
    return findings


def _lateness(clock: Clock) -> tuple[Finding, ...]:
    if clock.remaining >= -clock.leeway:
        return ()
    text = f"The fit took {clock.elapsed:.1f} s: this table needs more than {clock.budget:g} s."
    return (Finding("late", text, caution=True),)
