"""The commands that tell how good a stored model is: evaluate and report."""

from pathlib import Path

import click

from automl.cli.output import beside, check_destination, print_json
from automl.cli.telling import evaluation_as_json, evaluation_lines
from automl.runtime.file import load_model
from automl.training import evaluating
from automl.training.evaluating import Limits

PAST_A_LIMIT = 3  # the exit code; 1 is a crash, and 2 a mistake in the input


def evaluate_file(
    model_path: str, data: str, target: str | None, out: Path | None, limits: Limits, as_json: bool
) -> None:
    check_destination(out, model_path, data)
    model = load_model(model_path)
    result = evaluating.evaluate_file(model, data, target, limits)
    if out is not None:
        from automl.report.page import write_evaluation_report

        write_evaluation_report(model, result, out)
    if as_json:
        print_json(evaluation_as_json(result) | {"estimate": model.record.estimate, "report": out})
    else:
        click.echo("\n".join([*evaluation_lines(model, result), *[f"Wrote {out}."] * bool(out)]))
    if result.breaches:
        click.echo("\n".join(result.breaches), err=True)
        raise SystemExit(PAST_A_LIMIT)


def write_again(model_path: str, out: Path | None, as_json: bool) -> None:
    from automl.report.page import figures_as_json, write_report

    model = load_model(model_path)
    if out is None and not as_json:
        out = beside(model_path, ".html")
    check_destination(out, model_path)
    if out is not None:
        write_report(model, out)
    if as_json:
        print_json(figures_as_json(model))
    else:
        click.echo(f"Wrote {out}.")
