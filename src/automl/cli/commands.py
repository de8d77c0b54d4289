"""The commands and their flags."""

import sys
from pathlib import Path
from typing import Any

import click

from automl.cli.flags import fit_flags, given, names
from automl.cli.output import columns_text, print_json
from automl.cli.runs import Run, read_runs
from automl.core.errors import AutoMLError

_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
_target = click.option("--target", required=True, help="The column to predict.")
_out = click.option("--out", help="A .csv, .tsv or .parquet file. The default is standard output.")
_copy = click.option("--copy", multiple=True, metavar="A,B", help="Input columns to put first.")


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):  # a console may not have every script
            stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        try:
            return super().invoke(ctx)
        except AutoMLError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="flowchart-automl")
def main() -> None:
    """Turn a table into a tuned, explained model.

    DATA is a CSV, TSV, Parquet or Excel file, or - for standard input.
    """


@main.command()
@click.argument("data")
@_target
@click.option("--out", help="The model file; the report goes beside it.  [default: model.automl]")
@fit_flags
@_json
def fit(as_json: bool, **flags: Any) -> None:
    """Train a model, and write it and its report."""
    from automl.cli.fitting import fit_and_report

    result = fit_and_report(Run.of(given(flags)), as_json)
    if as_json:
        print_json(result)


@main.command()
@click.argument("run_file", type=click.Path(path_type=Path))
@click.option("--data", help="The table to learn from.")
@click.option("--target", help="The column to predict.")
@click.option("--out", help="The model file; the report goes beside it.")
@fit_flags
@_json
def run(run_file: Path, as_json: bool, **flags: Any) -> None:
    """Fit with the settings of a TOML file; flags overrule them."""
    from automl.cli.fitting import fit_and_report

    results = [fit_and_report(each, as_json) for each in read_runs(run_file, given(flags))]
    if as_json:
        print_json(results[0] if len(results) == 1 else results)


@main.command()
@click.argument("data")
@_target
@click.option("--out", type=click.Path(path_type=Path), help="Write the guesses as a run file.")
@fit_flags
@_json
def plan(out: Path | None, as_json: bool, **flags: Any) -> None:
    """Show how the data is read and which models would be tried."""
    from automl.cli.fitting import show_plan

    show_plan(Run.of(given(flags)), out, as_json)


@main.command()
@click.argument("model")
@click.argument("data")
@_out
@_copy
@_json
def predict(model: str, data: str, out: str | None, copy: tuple[str, ...], as_json: bool) -> None:
    """Write a prediction for each row, in order."""
    from automl.cli import applying

    applying.predict(model, data, out, names(copy), as_json)


@main.command()
@click.argument("model")
@click.argument("data")
@_out
@_copy
@_json
def explain(model: str, data: str, out: str | None, copy: tuple[str, ...], as_json: bool) -> None:
    """Write SHAP values for each row and column."""
    from automl.cli import applying

    applying.explain_rows(model, data, out, names(copy), as_json)


@main.command()
@click.argument("model")
@click.argument("data")
@click.option("--target", help="The column of true values, if it is not named as in training.")
@_json
def evaluate(model: str, data: str, target: str | None, as_json: bool) -> None:
    """Score labelled rows, and measure their drift from training."""
    from automl.cli import applying

    applying.evaluate(model, data, target, as_json)


@main.command()
@_json
def models(as_json: bool) -> None:
    """List the model families."""
    from automl.families.listing import family_facts, family_rows

    if as_json:
        print_json(family_facts())
    else:
        click.echo(columns_text(family_rows()))
        click.echo("Cost of training: n rows, p features, k classes, B trees or rounds.")
