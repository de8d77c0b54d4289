"""The commands that start from training data: fit, run and plan."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from automl.cli.display import showing_progress
from automl.cli.output import check_destination, columns_text, print_json
from automl.cli.runs import Run, run_file_text
from automl.core.errors import OptionError
from automl.core.options import Options, check_options
from automl.core.writing import replacing
from automl.search.workers import dismiss_all, hire, release, worker_count

if TYPE_CHECKING:
    from automl.training.plan import Inputs


def _inputs(run: Run) -> "Inputs":
    from automl.training.source import inputs_from

    return inputs_from(run.data, run.target, run.task, run.weight, run.group, run.time_column)


def fit_and_report(run: Run, as_json: bool) -> dict[str, Any]:
    out = Path(run.out)
    if not out.name or out.suffix == ".html" or run.out == "-":
        raise OptionError(f"out names the model file, such as model.automl, not {run.out!r}.")
    files = {"model": out, "report": out.with_suffix(".html")}
    options = Options(**run.options)
    options.journal = options.journal or out.with_suffix(".journal")
    check_options(options)
    for path in files.values():
        check_destination(path, run.data)

    release(hire(worker_count(options.n_jobs)))  # they start while this process imports
    try:
        from automl.training.train import train

        with showing_progress(options.time_budget):
            model = train(lambda: _inputs(run), options)
    finally:
        dismiss_all()

    from automl.report.page import write_report
    from automl.report.scorecard import has_scorecard, write_scorecard
    from automl.report.verdict import verdict
    from automl.runtime.file import save_model

    save_model(model, out)
    write_report(model, files["report"])
    if has_scorecard(model):
        files["scorecard"] = out.with_suffix(".scorecard.csv")
        write_scorecard(model, files["scorecard"])
    if not as_json:
        click.echo("\n".join([*verdict(model), f"Wrote {' and '.join(map(str, files.values()))}."]))
    record = model.record
    return files | {
        "task": model.predictor.target.task,
        "estimate": asdict(record.estimate),
        "scores": record.scores,
        "winner": record.winner,
        "members": {trial.name: trial.weight for trial in record.trials if trial.weight},
        "trials": len(record.trials),
        "seconds": record.seconds,
        "findings": [asdict(finding) for finding in record.findings],
    }


def show_plan(run: Run, out: Path | None, as_json: bool) -> None:
    options = Options(**run.options)
    check_options(options)
    check_destination(out, run.data)
    from automl.training.plan import make_plan

    plan = make_plan(_inputs(run), options)
    dataset, selection = plan.problem.dataset, plan.selection
    kinds = {column.name: column.kind for column in dataset.schema.columns}
    if out is not None:
        guesses: dict[str, Any] = {"task": dataset.target.task, "metric": plan.metric.name}
        if dataset.target.task == "binary":
            guesses["positive_class"] = dataset.target.labels[-1]
        guesses["drop"] = [name for name in dataset.schema.input_names if name not in kinds]
        with replacing(out) as draft:
            draft.write_text(run_file_text(run, guesses | {"kinds": kinds}, out), "utf-8")
    if as_json:
        print_json(
            {
                "task": dataset.target.task,
                "metric": plan.metric.name,
                "rows": len(dataset.y),
                "columns": kinds,
                "findings": [asdict(finding) for finding in dataset.findings],
                "candidates": selection.candidates,
            }
            | asdict(selection)
        )
        return

    from pandas import isna

    blank_shares = isna(dataset.table.values).mean(axis=0)
    columns = [
        [
            c.name,
            c.kind,
            f"{len(c.levels):,} levels" * bool(c.levels),
            f"{share:.1%} missing" * bool(share),
        ]
        for c, share in zip(dataset.schema.columns, blank_shares, strict=True)
    ]
    choices = [[c.family, c.role.replace("_", " "), c.reason] for c in selection.choices]
    sections = {
        f"{len(dataset.y):,} rows, scored by {plan.metric.title}": [
            [f.text] for f in dataset.findings
        ],
        "Columns": columns,
        "Flowchart": [[a.text, "yes" if a.yes else "no", a.reason] for a in selection.path],
        "Candidates": choices[: len(selection.candidates)],
        "Others": [[family, reason] for family, _, reason in choices[len(selection.candidates) :]],
    }
    click.echo(
        "\n\n".join(f"{title}\n{columns_text(rows)}" for title, rows in sections.items() if rows)
    )
