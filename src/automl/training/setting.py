"""How the trials will be validated: the same as in the journal, or decided now."""

import secrets
from dataclasses import dataclass, replace

import numpy as np

from automl.core.errors import DataError
from automl.core.findings import Finding
from automl.core.options import Options
from automl.data.preparation import row_order
from automl.data.splits import validation_for
from automl.data.traits import traits_of
from automl.search.clock import Clock
from automl.search.executor import Executor
from automl.search.journal import Header, Journal, binding_options, fingerprint
from automl.search.judge import Judge
from automl.search.probes import Prober
from automl.search.sizing import Sizing
from automl.search.trial import Folds
from automl.training.plan import Plan


@dataclass(frozen=True)
class Setting:
    folds: Folds
    description: str
    sizing: Sizing
    prober: Prober
    baseline: np.ndarray  # the constant prediction's scores on the validated rows
    findings: tuple[Finding, ...]

    @property
    def seed(self) -> int:
        return self.prober.seed


def set_up(
    plan: Plan, options: Options, journal: Journal, executor: Executor, clock: Clock
) -> Setting:
    problem, dataset = plan.problem, plan.problem.dataset
    header = journal.read_header(dataset, options) if options.resume else None
    seed = (
        secrets.randbits(31) if options.random_state is None else int(options.random_state) % 2**31
    )
    judge = Judge(problem, plan.metric, np.arange(len(dataset.y)))
    prober = Prober(judge, executor, clock, header.seed if header else seed)
    executor.share(problem)

    findings = []
    is_automatic = isinstance(options.cv, str) and options.cv == "auto"
    order = row_order(dataset) if is_automatic and dataset.times is None else None
    is_forward = header.is_forward if header else order is not None and _drifts(prober, order[1])
    if order and is_forward:
        problem = replace(problem, dataset=replace(dataset, times=order[1]))
        prober = replace(prober, judge=replace(judge, problem=problem))
        executor.share(problem)
        text = (
            f"The rows run in order of {order[0]!r}, and later rows are harder to predict than a "
            "shuffled split suggests. Tuning and the estimate therefore use forward splits. If new "
            "rows will come from the same period, set cv='shuffled' (--cv shuffled)."
        )
        findings.append(Finding("time_order", text, (order[0],), caution=True))

    sizing = Sizing.of(traits_of(problem.dataset), clock, executor.n_workers)
    if header is None:
        validation = validation_for(problem.dataset, options.cv, sizing.n_affordable, seed)
        data, bound = fingerprint(dataset) if journal.path else "", binding_options(options)
        header = Header(data, bound, seed, validation.description, validation.splits, is_forward)
        journal.begin(header)
    folds = Folds(header.splits, prober.judge, calibrate=not options.interpretable)
    return Setting(folds, header.description, sizing, prober, _baseline(folds), tuple(findings))


def _drifts(prober: Prober, times: np.ndarray) -> bool:
    """With no time to find out, the cautious answer is yes."""
    gap = prober.time_gap(times)
    return gap is None or gap.is_clear


def _baseline(folds: Folds) -> np.ndarray:
    judge = folds.judge
    trained_on = np.unique(np.concatenate([train for train, _ in folds.splits]))
    scores = np.tile(judge.problem.constant_scores(trained_on), (len(judge.rows), 1))
    if not np.isfinite(judge.score(scores)):
        raise DataError(
            f"{judge.metric.title} is undefined on the {len(judge.rows):,} rows held out for "
            "validation, which are too few or all alike. Choose another metric, or another cv."
        )
    return scores
