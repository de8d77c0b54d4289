"""The commands that train: fit, run and refit."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from automl.cli.display import showing_progress
from automl.cli.output import beside, check_destination, model_destination
from automl.cli.runs import Run
from automl.core.errors import OptionError
from automl.core.options import Options, check_options
from automl.search.workers import dismiss_all, start_early, worker_count

if TYPE_CHECKING:
    from automl.training.plan import Inputs
    from automl.training.train import Trained

_SCORECARD = ".scorecard.csv"


def inputs_of(run: Run) -> "Inputs":
    from automl.training.source import inputs_from

    roles = run.weight, run.group, run.time_column
    return inputs_from(run.data, run.target, run.task, *roles, run.test)


def fit_and_report(run: Run, as_json: bool) -> dict[str, Any]:
    files, options = _destinations(run), Options(**run.options)
    options.journal = options.journal or beside(files["model"], ".journal")
    check_options(options)
    start_early(worker_count(options.n_jobs))
    try:
        from automl.training.train import train

        with showing_progress(options.time_budget):
            trained = train(lambda: inputs_of(run), options)
    finally:
        dismiss_all()
    return _deliver(trained, files, as_json)


def refit_and_report(
    model_path: str, settings: dict[str, Any], use: Sequence[str], as_json: bool
) -> dict[str, Any]:
    from automl.runtime.file import load_model
    from automl.training.refitting import refit

    model = load_model(model_path)
    roles = model.record.roles
    earlier = {
        "target": model.predictor.target.name,
        "out": beside(model_path, ".refit.automl"),
        "weight": roles.get("sample_weight"),
        "group": roles.get("groups"),
        "time_column": roles.get("times"),
    }
    run = Run.of({name: value for name, value in earlier.items() if value} | settings)
    files = _destinations(run)
    check_destination(run.out_of_fold, model_path, is_table=True)
    try:
        with showing_progress(run.options.get("time_budget")):
            trained = refit(model, lambda: inputs_of(run), model.record.options, run.options, use)
    finally:
        dismiss_all()
    return _deliver(trained, files, as_json)


def _destinations(run: Run) -> dict[str, Path]:
    out, inputs = model_destination(run.out), [run.data, *filter(None, [run.test])]
    files = {"model": out, "report": beside(out, ".html")}
    for path in (*files.values(), beside(out, _SCORECARD)):
        check_destination(path, *inputs)
    if run.out_of_fold is not None:
        if run.out_of_fold == "-" or Path(run.out_of_fold) in files.values():
            raise OptionError("out_of_fold needs a file of its own, such as folds.csv.")
        check_destination(run.out_of_fold, *inputs, is_table=True)
        files["out_of_fold"] = Path(run.out_of_fold)
    return files


def _deliver(trained: "Trained", files: dict[str, Path], as_json: bool) -> dict[str, Any]:
    from automl.cli.tables import write_table
    from automl.cli.telling import decision_lines, evaluation_as_json
    from automl.report.page import write_report
    from automl.report.readable.scorecard import has_scorecard
    from automl.report.results import out_of_fold_table
    from automl.report.scorecard import write_scorecard
    from automl.report.sections.verdict import verdict
    from automl.runtime.file import save_model

    model, record = trained.model, trained.model.record
    save_model(model, files["model"])
    write_report(model, files["report"])
    if has_scorecard(model):
        files["scorecard"] = beside(files["model"], _SCORECARD)
        write_scorecard(model, files["scorecard"])
    if "out_of_fold" in files:
        table = out_of_fold_table(model, trained.out_of_fold).reset_index()
        write_table([table.assign(row=table["row"] + 1)], str(files["out_of_fold"]))
    if not as_json:
        wrote = f"Wrote {' and '.join(map(str, files.values()))}."
        click.echo("\n".join([*verdict(model), *decision_lines(model), wrote]))
    return files | {
        "task": model.predictor.target.task,
        "estimate": record.estimate,
        "scores": record.scores,
        "threshold": record.threshold,
        "coverage": record.coverage,
        "protected": record.protected,
        "test": record.test and evaluation_as_json(record.test),
        "winner": record.winner,
        "members": {trial.name: trial.weight for trial in record.trials if trial.weight},
        "trials": len(record.trials),
        "seconds": record.seconds,
        "findings": record.findings,
    }
