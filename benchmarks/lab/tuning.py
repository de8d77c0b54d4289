"""Does Optuna earn its share? A real run's trials, blended with the tuned ones and without."""

from pathlib import Path

import numpy as np
from lab.records import planned
from race.tables import Table

from automl.core.options import Options
from automl.runtime.words import Corpus
from automl.search.journal import Journal
from automl.search.judge import Judge
from automl.search.results import Results
from automl.search.trial import Folds, Outcome


def tuning_gain(table: Table, journal: Journal) -> dict[str, float]:
    """Both blends average their members' fold models, which is all that a journal holds."""
    plan, examiner = planned(table)
    problem, results = plan.problem, Results(plan.metric)
    header = journal.read_header(problem.dataset, Options())
    journal.read_trials(results, plan.selection.candidates)
    whole = Judge(problem, plan.metric, np.arange(len(problem.y)))
    judge, test = Folds(header.splits, whole, calibrate=True).judge, examiner.problem.dataset.table
    trials, corpus = (
        [t for t in results.done if t.record.number in results.models],
        Corpus(test.texts),
    )

    def on_test(trial: Outcome) -> np.ndarray:
        models = results.models[trial.record.number]
        scores = np.mean([m.form(m.view(test.values, corpus)) for m in models], axis=0)
        return trial.scale * scores + trial.shift

    def error(members: list[Outcome]) -> float:
        weights, bias = judge.fit_weights([trial.scores for trial in members], calibrate=True)
        scores = bias + sum(w * on_test(t) for w, t in zip(weights, members, strict=True) if w)
        return abs(plan.metric.perfect - examiner.score(scores))

    portfolio = [trial for trial in trials if trial.record.origin == "portfolio"]
    n_tuned = sum(outcome.record.origin != "portfolio" for outcome in results.outcomes)
    return {"tuning trials": n_tuned, "ratio": error(trials) / error(portfolio)}


def journals_in(folder: Path, tables: list[Table]) -> list[tuple[Table, Journal]]:
    paths = ((table, folder / f"{table.name}.journal") for table in tables)
    return [(table, Journal(path)) for table, path in paths if path.exists()]
