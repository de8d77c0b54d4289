"""How the trials will be validated: the same as in the journal, or decided now."""

import secrets
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from automl.core.arrays import Array
from automl.core.errors import DataError
from automl.core.findings import Finding
from automl.core.options import Options
from automl.data.preparation import row_order
from automl.data.splits import validation_for
from automl.data.table import Table, text_code
from automl.data.traits import traits_of
from automl.families.family import Workload
from automl.search.clock import Clock
from automl.search.executor import Executor
from automl.search.journal import Header, Journal, binding_options, fingerprint
from automl.search.judge import Judge
from automl.search.probes import Prober
from automl.search.problem import Problem
from automl.search.sizing import Sizing
from automl.search.trial import Folds
from automl.training.plan import Plan

_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Setting:
    folds: Folds
    description: str
    sizing: Sizing
    prober: Prober
    baseline: Array  # the constant prediction's scores on the validated rows
    findings: tuple[Finding, ...]
    reading_seconds: float  # to read one row of the user's frame

    @cached_property
    def work(self) -> Workload:
        return self.sizing.workload(len(self.folds.splits), len(self.folds.splits[0][0]))

    @cached_property
    def sample(self) -> Table:
        """Training rows in random order."""
        dataset = self.problem.dataset
        rows = np.random.default_rng(self.seed).permutation(len(dataset.y))[:_SAMPLE_ROWS]
        values = dataset.table.values[rows]
        codes = set(values[:, [column.kind == "text" for column in dataset.schema.columns]].flat)
        return Table(values, tuple(t for t in dataset.table.texts if text_code(t) in codes))

    @property
    def seed(self) -> int:
        return self.prober.seed

    @property
    def clock(self) -> Clock:
        return self.prober.clock

    @property
    def executor(self) -> Executor:
        return self.prober.executor

    @property
    def problem(self) -> Problem:
        return self.folds.judge.problem


def set_up(
    plan: Plan, options: Options, journal: Journal, executor: Executor, clock: Clock
) -> Setting:
    problem, dataset = plan.problem, plan.problem.dataset
    header = journal.read_header(dataset, options) if options.resume else None
    given_seed = options.random_state
    seed = secrets.randbits(31) if given_seed is None else int(given_seed) % 2**31
    judge = Judge(problem, plan.metric, np.arange(len(dataset.y)))
    prober = Prober(judge, executor, clock, header.seed if header else seed)
    executor.share(problem)

    is_automatic = isinstance(options.cv, str) and options.cv == "auto"
    order = row_order(dataset) if is_automatic and dataset.times is None else None
    time_order = header.time_order if header else _check_order(prober, *order) if order else None
    if order and time_order:
        problem = replace(problem, dataset=replace(dataset, times=order[1]))
        prober = replace(prober, judge=replace(judge, problem=problem))
        executor.share(problem)

    n_candidates = len(plan.selection.candidates)
    sizing = Sizing.of(traits_of(problem.dataset), clock, executor.n_workers, n_candidates)
    if header is None:
        validation = validation_for(problem.dataset, options.cv, sizing.n_affordable, seed)
        data, bound = fingerprint(dataset) if journal.path else "", binding_options(options)
        header = Header(data, bound, seed, validation.description, validation.splits, time_order)
        journal.begin(header)
    folds = Folds(header.splits, prober.judge, calibrate=not options.interpretable)
    findings = (time_order,) if time_order else ()
    return Setting(
        folds, header.description, sizing, prober, _baseline(folds), findings, plan.reading_seconds
    )


def _check_order(prober: Prober, column: str, times: Array) -> Finding | None:
    """Why to validate forward, if at all. With no time to find out, forward is the safe way."""
    gap = prober.time_gap(times)
    if gap is not None and not gap.is_clear:
        return None
    evidence = "later rows are harder to predict than a shuffled split suggests"
    text = (
        f"The rows run in order of {column!r}, and "
        f"{evidence if gap else 'there was no time to check whether that matters'}. Tuning and the "
        "estimate therefore use forward splits. If new rows will come from the same period, set "
        "cv='shuffled' (--cv shuffled)."
    )
    return Finding("time_order", text, (column,), caution=True)


def _baseline(folds: Folds) -> Array:
    judge, problem = folds.judge, folds.judge.problem
    scores = np.tile(problem.constant_scores(folds.trained_on), (len(judge.rows), 1))
    if problem.is_forward:  # like the models, it knows only each fold's past
        for train, valid in folds.splits:
            scores[np.searchsorted(judge.rows, valid)] = problem.constant_scores(train)
    if not np.isfinite(judge.score(scores)):
        raise DataError(
            f"{judge.metric.title} is undefined on the {len(judge.rows):,} rows held out for "
            "validation, which are too few or all alike. Choose another metric, or another cv."
        )
    return scores
