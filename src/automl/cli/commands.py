"""The commands and their flags."""

import io
import sys
from pathlib import Path
from typing import Any

import click

from automl.cli.completion import complete_values, script_for
from automl.cli.flags import fit_flags, given, json_flag, names, refit_flags, scalars
from automl.cli.output import beside, columns_text, print_json
from automl.cli.runs import Run, read_runs
from automl.cli.streaming import stream
from automl.core.errors import AutoMLError

_target = click.option("--target", required=True, help="The column to predict.")
_out = click.option("--out", help="A .csv, .tsv, .parquet or .xlsx file.  [default: stdout]")
_out_of_fold = click.option(
    "--out-of-fold", metavar="FILE", help="Also write each row's fold and out-of-fold prediction."
)
_path = click.Path(path_type=Path)
_copy = click.option("--copy", multiple=True, metavar="A,B", help="Input columns to put first.")


class _Commands(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        # On Windows, click would take a name such as sales[1].csv for a pattern.
        return super().main(*args, windows_expand_args=False, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        for console in (sys.stdout, sys.stderr):
            if isinstance(console, io.TextIOWrapper):  # its encoding may not have every script
                console.reconfigure(errors="backslashreplace")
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
@_out_of_fold
@fit_flags
@json_flag
def fit(as_json: bool, **flags: Any) -> None:
    """Train a model, and write it and its report."""
    from automl.cli.fitting import fit_and_report

    result = fit_and_report(Run.of(given(flags)), as_json)
    if as_json:
        print_json(result)


@main.command()
@click.argument("run_file", type=_path)
@click.option("--data", help="The table to learn from.")
@click.option("--target", help="The column to predict.")
@click.option("--out", help="The model file; the report goes beside it.")
@_out_of_fold
@fit_flags
@json_flag
def run(run_file: Path, as_json: bool, **flags: Any) -> None:
    """Fit with the settings of a TOML file; flags overrule them."""
    from automl.cli.fitting import fit_and_report

    results = [fit_and_report(each, as_json) for each in read_runs(run_file, given(flags))]
    if as_json:
        print_json(results[0] if len(results) == 1 else results)


@main.command()
@click.argument("data")
@_target
@click.option("--out", type=_path, help="Write the guesses as a run file.")
@click.option("--new", metavar="FILE", help="Rows as they will be at prediction, to compare with.")
@fit_flags
@json_flag
def plan(out: Path | None, new: str | None, as_json: bool, **flags: Any) -> None:
    """Show how the data is read and which models would be tried."""
    from automl.cli.planning import show_plan

    show_plan(Run.of(given(flags)), out, new, as_json)


@main.command()
@click.argument("model")
@click.argument("data")
@click.option("--target", help="The column to predict, if it is not named as in training.")
@click.option("--out", help="The new model file.  [default: MODEL.refit.automl]")
@click.option("--use", multiple=True, metavar="A,B", help="Leaderboard rows to train instead.")
@click.option("--time", "time_budget", metavar="N", help="A limit in seconds.  [default: none]")
@_out_of_fold
@refit_flags
@json_flag
def refit(model: str, use: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Train a model's recipes on new rows, with no search."""
    from automl.cli.fitting import refit_and_report

    result = refit_and_report(model, given(flags), names(use), as_json)
    if as_json:
        print_json(result)


@main.command()
@click.argument("model")
@click.argument("data")
@_out
@_copy
@click.option(
    "--coverage", metavar="SHARE", help="Add low and high, or the plausible classes; such as 0.9."
)
@click.option("--reasons", metavar="N", help="Add each row's strongest reasons, in words.")
@click.option("--top", metavar="N", help="Only the likeliest or highest rows, best first.")
@click.option("--top-class", help="The class that --top ranks by.  [default: the positive one]")
@json_flag
def predict(
    model: str,
    data: str,
    out: str | None,
    copy: tuple[str, ...],
    top_class: str | None,
    as_json: bool,
    **numbers: str | None,
) -> None:
    """Write a prediction for each row, in order.

    An .xlsx file also gets every input column, 90% intervals or sets, and three reasons.
    """
    from automl.cli import applying
    from automl.report.results import Wanted

    wanted = Wanted(**scalars(numbers), top_class=top_class)
    applying.predict(model, data, out, names(copy), wanted, as_json)


@main.command()
@click.argument("model")
@click.argument("data")
@_out
@_copy
@json_flag
def explain(model: str, data: str, out: str | None, copy: tuple[str, ...], as_json: bool) -> None:
    """Write SHAP values for each row and column."""
    from automl.cli import applying

    applying.explain_rows(model, data, out, names(copy), as_json)


@main.command()
@click.argument("model")
@click.argument("data")
@click.option("--target", help="The column of true values, if it is not named as in training.")
@click.option("--out", type=_path, help="The report.  [default: MODEL.evaluation.html]")
@click.option("--no-report", is_flag=True, help="Write no file.")
@click.option("--max-drift", metavar="N", help="Exit with 3 if a column drifts more; try 0.25.")
@click.option("--ignore-drift", multiple=True, metavar="A,B", help="Columns that may drift.")
@click.option("--worst-score", metavar="N", help="Exit with 3 if the model's metric is worse.")
@json_flag
def evaluate(
    model: str,
    data: str,
    target: str | None,
    out: Path | None,
    no_report: bool,
    ignore_drift: tuple[str, ...],
    as_json: bool,
    **numbers: str | None,
) -> None:
    """Score labelled rows, and measure their drift from training."""
    from automl.cli.monitoring import evaluate_file
    from automl.training.evaluating import Limits

    limits = Limits(**scalars(numbers), ignore_drift=names(ignore_drift))
    out = None if no_report else out or beside(model, ".evaluation.html")
    evaluate_file(model, data, target, out, limits, as_json)


@main.command()
@click.argument("model")
@click.option("--out", type=_path, help="The page.  [default: MODEL.html, unless --json]")
@click.option("--json", "as_json", is_flag=True, help="Print the report's figures as JSON.")
def report(model: str, out: Path | None, as_json: bool) -> None:
    """Write a stored model's report again, or print its figures."""
    from automl.cli.monitoring import write_again

    write_again(model, out, as_json)


main.add_command(stream)


@main.command()
@json_flag
def models(as_json: bool) -> None:
    """List the model families."""
    from automl.families.listing import family_facts, family_rows

    if as_json:
        print_json(family_facts())
    else:
        click.echo(columns_text(family_rows()))
        click.echo("Cost of training: n rows, p features, k classes, B trees or rounds.")


@main.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that makes Tab complete in a shell.

    \b
    ~/.bashrc                   eval "$(automl completion bash)"
    ~/.zshrc, after compinit    eval "$(automl completion zsh)"
    ~/.config/fish/config.fish  automl completion fish | source
    """
    click.echo(script_for(shell, main).encode())  # as bytes, or Windows would end lines in CR LF


complete_values(main)
