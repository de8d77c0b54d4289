"""Puts the search's parts together, runs it, and sees that it leaves a model."""

from dataclasses import dataclass, replace
from functools import cache, partial

from automl.core.errors import AutoMLError
from automl.core.findings import Finding
from automl.core.options import Options
from automl.ensemble.members import refit_seconds
from automl.families.catalogue import all_families
from automl.families.family import Workload
from automl.search.journal import Journal
from automl.search.loop import Search
from automl.search.menu import Entry, menu_for
from automl.search.proposer import Proposer
from automl.search.recipe import Recipe
from automl.search.results import Results
from automl.search.safety_net import safety_net
from automl.search.stopping import Stopping
from automl.search.trial import Outcome
from automl.search.tuner import Tuner
from automl.training.plan import Plan
from automl.training.setting import Setting


@dataclass(frozen=True)
class Searched:
    results: Results
    menu: dict[str, Entry]
    stopped_because: str
    findings: tuple[Finding, ...] = ()

    def recipe_of(self, outcome: Outcome) -> Recipe:
        record = outcome.record
        if record.number in self.results.recipes:
            return self.results.recipes[record.number]
        entry = self.menu.get(record.family)
        family = entry.family if entry else all_families()[record.family]
        return Recipe(family, record.params, outcome.most_rows, outcome.approximate)


def wants_refit(options: Options, setting: Setting) -> bool:
    """Fold models serve a blend as they are, unless there are rows that none of them saw."""
    problem = setting.folds.judge.problem
    is_users_split = not isinstance(options.cv, str)  # ours leave rows out only to save time
    leaves_rows_out = is_users_split and len(setting.folds.trained_on) < len(problem.y)
    return options.interpretable or not options.ensemble or problem.is_forward or leaves_rows_out


def search(plan: Plan, options: Options, setting: Setting, journal: Journal) -> Searched:
    folds, executor, clock = setting.folds, setting.prober.executor, setting.prober.clock
    work = setting.sizing.workload(len(folds.splits), len(folds.splits[0][0]))
    menu = menu_for(plan.selection, options, folds.judge.problem, work)
    results = Results(plan.metric)
    next_number = journal.read_trials(results, list(menu)) if options.resume else 0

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
        proposer=Proposer(menu, tuner, results, clock, executor.n_workers),
        tuner=tuner,
        stopping=Stopping(results, options.max_trials, baseline_score, baseline_loss),
        journal=journal,
        executor=executor,
        clock=clock,
        reserve=partial(_seconds_to_finish, options, setting, work),
        seed=setting.seed,
        next_number=next_number,
    ).run(prepare_stand_in)
    if results.done:
        return Searched(results, menu, reason)

    records = [outcome.record for outcome in results.outcomes]
    if records and all(record.status == "failed" for record in records):
        raise AutoMLError(f"Every candidate failed. {records[0].name}: {records[0].note}")
    outcome, models = stand_in()
    number = 1 + max((record.number for record in records), default=-1)
    results.add(replace(outcome, record=replace(outcome.record, number=number)), models)
    text = (
        f"No candidate finished, so this is a quick linear model. The search stopped as {reason}."
    )
    return Searched(results, menu, reason, (Finding("safety_net", text, caution=True),))


def _seconds_to_finish(
    options: Options, setting: Setting, work: Workload, results: Results
) -> float:
    """For blending, the estimate, refits and the diagnosis."""
    clock, n_workers = setting.prober.clock, setting.prober.executor.n_workers
    seconds = 0.1 + 3e-7 * min(setting.baseline.size, 150_000) * (10 + len(results.models))
    seconds += 1e-6 * setting.baseline.size
    likely = sorted(
        (o for o in results.done if o.record.number in results.models), key=results.loss
    )
    costs = [refit_seconds(outcome) for outcome in likely] or [1.5 * work.seconds]
    if wants_refit(options, setting):
        refits = costs[: 8 if options.ensemble and not options.interpretable else 1]
        seconds += max(*refits, sum(refits) / n_workers)
    if options.interpretable:  # standard errors and checks
        seconds += min(1.0, 3e-5 * work.rows)
    if options.diagnose:
        seconds += 1 + 4 * costs[0]
    return min(seconds, 0.45 * clock.budget)
