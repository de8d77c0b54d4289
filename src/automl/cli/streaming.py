"""The command that learns in one pass."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from automl.cli.flags import fit_flags, given, json_flag, names, scalar
from automl.cli.output import beside, check_destination, model_destination, print_json
from automl.core.streams import ALPHAS, BITS, CHECKPOINT_SECONDS, L1, L2, READING, TASKS

if TYPE_CHECKING:
    from automl.runtime.model import Model


def _reading_flags() -> list[click.Parameter]:
    every = click.command()(fit_flags(lambda: None)).params
    return [flag for flag in every if flag.name in READING]


def _numbers(flag: str, what: str, *default: float) -> Any:
    help = f"{what} to run side by side.  [default: {','.join(f'{n:g}' for n in default)}]"
    return click.option(flag, multiple=True, metavar="N,N", help=help)


@click.command()
@click.argument("data")
@click.option("--target", help="The column to predict. An update knows it already.")
@click.option("--out", help="The model file.  [default: the one being updated, or model.automl]")
@click.option("--update", metavar="MODEL", help="Go on from this streamed model.")
@click.option("--resume", is_flag=True, help="Go on from --out, after the rows that it has read.")
@click.option("--task", type=click.Choice(TASKS), help="If the guess is wrong.")
@click.option("--weight", "sample_weight", help="A column of row weights.")
@click.option(
    "--cross",
    "crosses",
    multiple=True,
    metavar="A,B",
    help="Learn each combination of these columns; all crosses every pair of categories.",
)
@_numbers("--alpha", "Learning rates", *ALPHAS)
@_numbers("--l1", "L1 penalties", L1)
@_numbers("--l2", "L2 penalties", L2)
@click.option("--bits", type=int, help=f"There are 2 to this power weights.  [default: {BITS}]")
@click.option(
    "--checkpoint",
    type=click.FloatRange(min=0),
    default=CHECKPOINT_SECONDS,
    metavar="SECONDS",
    help=f"How often to write the model so far.  [default: {CHECKPOINT_SECONDS}]",
)
@click.option("--report/--no-report", default=True, help="Write the report beside the model.")
@json_flag
def stream(
    data: str,
    out: str | None,
    update: str | None,
    resume: bool,
    checkpoint: float,
    report: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Learn in one pass, from a table of any size."""
    out = out or update or "model.automl"
    files = {"model": model_destination(out)}
    if report:
        files["report"] = beside(out, ".html")
    for path in files.values():
        check_destination(path, data)

    from automl.cli.display import showing_progress
    from automl.training.streaming.run import learn_stream

    with showing_progress(None), _stopping_politely():
        model = learn_stream(
            data, _arguments(flags), out=out, update=update, resume=resume, checkpoint=checkpoint
        )
    if report:
        from automl.report.page import write_report

        write_report(model, files["report"])
    _tell(model, files, as_json)


stream.params[-2:-2] = _reading_flags()


def _arguments(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that were typed, as the values that Python would give."""
    typed = given(flags)
    for name in typed.keys() & {"alpha", "l1", "l2"}:
        typed[name] = [scalar(text) for text in names(typed[name])]
    if "crosses" in typed:
        typed["crosses"] = [names((cross,)) for cross in typed["crosses"]]
    return typed


@contextmanager
def _stopping_politely() -> Iterator[None]:
    """A service is stopped with SIGTERM, which should save the model as Ctrl-C does."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _tell(model: "Model", files: dict[str, Path], as_json: bool) -> None:
    from automl.report.sections.verdict import verdict
    from automl.report.wording import counted, metric_title
    from automl.runtime.running_loss import RunningLoss

    record = model.record
    (running,) = (d.content for d in record.details if isinstance(d.content, RunningLoss))
    if as_json:
        result = {
            "task": model.predictor.target.task,
            "rows": record.n_rows,
            "running_loss": float(running.served[-1]),
            "estimate": record.estimate,
            "scores": record.scores,
            "winner": record.winner,
            "settings": {
                t.name: t.params | {"loss": t.score, "note": t.note} for t in record.trials
            },
            "seconds": record.seconds,
            "findings": record.findings,
        }
        print_json(files | result)
        return
    click.echo(
        f"Learnt from {counted(record.n_rows, 'row')}, scoring each one first: the running "
        f"{metric_title(running.metric)} is {running.served[-1]:.5g}."
    )
    click.echo("\n".join([*verdict(model), f"Wrote {' and '.join(map(str, files.values()))}."]))
