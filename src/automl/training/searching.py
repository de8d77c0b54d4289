"""Puts the search's parts together, runs it, and sees that it leaves a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from automl.core.errors import AutoMLError
from automl.core.findings import Finding
from automl.core.options import Options
from automl.families.catalogue import all_families
from automl.runtime.record import TrialRecord
from automl.search.journal import Journal
from automl.search.loop import Search
from automl.search.menu import menu_for, menu_of
from automl.search.proposer import Proposer
from automl.search.results import Results
from automl.search.safety_net import safety_net
from automl.search.stopping import Stopping
from automl.search.tuner import Tuner
from automl.search.worker_side import warm_up
from automl.training.choosing import Chooser
from automl.training.plan import Plan
from automl.training.setting import Setting

# On import, so that no budget pays for it. The first import after installing takes some seconds.
warm_up()


@dataclass(frozen=True)
class Searched:
    results: Results
    chooser: Chooser
    stopped_because: str
    findings: tuple[Finding, ...] = ()


def search(
    plan: Plan,
    options: Options,
    setting: Setting,
    journal: Journal,
    recipes: Sequence[TrialRecord] = (),
) -> Searched:
    """Given `recipes`, it trains exactly those."""
    folds, executor, clock = setting.folds, setting.executor, setting.clock
    if recipes:
        menu = menu_of(recipes, options, setting.work)
    else:
        menu = menu_for(plan.selection, options, folds.judge.problem, setting.work)
    results = Results(plan.metric)
    chooser = Chooser(options, setting, results, menu)
    has_own = any(entry.family is not all_families().get(name) for name, entry in menu.items())
    next_number = journal.read_trials(results, list(menu), has_own) if options.resume else 0

    baseline_score = folds.judge.best_score(setting.baseline)
    baseline_loss = float(folds.judge.row_losses(setting.baseline).mean())
    # A sampler with the old seed would repeat the old run's start-up trials.
    tuner = Tuner(menu, setting.seed + next_number, plan.metric.loss(baseline_score), clock.is_on)
    for outcome in results.outcomes:
        tuner.tell(outcome, plan.metric.loss(outcome.record.score))

    stand_in = cache(
        partial(safety_net, folds, clock, setting.seed, readable=options.interpretable)
    )

    def prepare_stand_in() -> None:
        if clock.remaining < max(1, 0.2 * clock.budget) and not results.done:
            stand_in()

    reason = Search(
        folds=folds,
        results=results,
        proposer=Proposer(menu, tuner, results, clock, executor.n_workers, chooser.family_shares),
        tuner=tuner,
        stopping=Stopping(results, options.max_trials, baseline_score, baseline_loss),
        journal=journal,
        executor=executor,
        clock=clock,
        reserve=chooser.seconds_to_finish,
        seed=setting.seed,
        next_number=next_number,
    ).run(prepare_stand_in)
    if results.done:
        return Searched(results, chooser, reason)

    records = [outcome.record for outcome in results.outcomes]
    if records and all(record.status == "failed" for record in records):
        raise AutoMLError(f"Every candidate failed. {records[0].name}: {records[0].note}")
    outcome, models = stand_in()
    number = 1 + max((record.number for record in records), default=-1)
    results.add(replace(outcome, record=replace(outcome.record, number=number)), models)
    text = (
        f"No candidate finished, so this is a quick linear model. The search stopped as {reason}."
    )
    return Searched(results, chooser, reason, (Finding("safety_net", text, caution=True),))
