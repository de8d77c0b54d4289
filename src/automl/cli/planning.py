"""The command that looks before training: plan."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
from pandas import isna

from automl.cli.fitting import inputs_of
from automl.cli.output import check_destination, columns_text, print_json
from automl.cli.runs import Run, run_file_text
from automl.core.options import Options, check_options
from automl.core.writing import replacing
from automl.data.files import read_table
from automl.training.availability import unavailable
from automl.training.plan import make_plan


def show_plan(run: Run, out: Path | None, new: str | None, as_json: bool) -> None:
    options = Options(**run.options)
    check_options(options)
    check_destination(out, run.data, *filter(None, [run.test, new]))
    plan = make_plan(inputs_of(run), options)
    dataset, selection = plan.problem.dataset, plan.selection
    kinds = {column.name: column.kind for column in dataset.schema.columns}
    lacking: dict[str, str] = {}
    if new is not None:
        lacking = unavailable(dataset, read_table(new, expected=dataset.schema.input_names).frame)
    if out is not None:
        guesses: dict[str, Any] = {"task": dataset.target.task, "metric": plan.metric.name}
        if dataset.target.task == "binary":
            guesses["positive_class"] = dataset.target.labels[-1]
        names = dataset.schema.input_names
        guesses["drop"] = [name for name in names if name not in kinds or name in lacking]
        with replacing(out) as draft:
            draft.write_text(run_file_text(run, guesses | {"kinds": kinds}, out), "utf-8")
    if as_json:
        print_json(
            {
                "task": dataset.target.task,
                "metric": plan.metric.name,
                "rows": len(dataset.y),
                "columns": kinds,
                "findings": dataset.findings,
                "candidates": selection.candidates,
            }
            | asdict(selection)
            | ({} if new is None else {"unavailable": lacking})
        )
        return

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
    if lacking:
        title = f"Not there at prediction, going by {new}; leave these out with --drop"
        sections[title] = [list(each) for each in lacking.items()]
    elif new is not None:
        sections["At prediction"] = [[f"{new} has every column that the model would use."]]
    click.echo(
        "\n\n".join(f"{title}\n{columns_text(rows)}" for title, rows in sections.items() if rows)
    )
