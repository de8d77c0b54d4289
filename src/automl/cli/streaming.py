"""The command that learns in one pass."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from automl.cli.flags import fit_flags, given, names, scalar
from automl.cli.output import check_destination, print_json
from automl.core.errors import OptionError
from automl.core.options import Options, check_options

if TYPE_CHECKING:
    from automl.runtime.model import Model
    from automl.runtime.stream_state import Request

_READING = ("kinds", "missing", "drop", "keep", "positive_class", "day_first", "decimal")
_TASKS = ("binary", "multiclass", "classification", "regression")


def _reading_flags() -> list[click.Parameter]:
    every = click.command()(fit_flags(lambda: None)).params
    return [flag for flag in every if flag.name in _READING]


def _numbers(flag: str, help: str) -> Any:
    return click.option(flag, multiple=True, metavar="N,N", help=help)


@click.command()
@click.argument("data")
@click.option("--target", help="The column to predict. An update knows it already.")
@click.option("--out", help="The model file.  [default: the one being updated, or model.automl]")
@click.option("--update", metavar="MODEL", help="Go on from this streamed model.")
@click.option("--resume", is_flag=True, help="Go on from --out, after the rows that it has read.")
@click.option("--task", type=click.Choice(_TASKS), help="If the guess is wrong.")
@click.option("--weight", help="A column of row weights.")
@click.option(
    "--cross",
    "crosses",
    multiple=True,
    metavar="A,B",
    help="Learn each combination of these columns; all crosses every pair of categories.",
)
@_numbers("--alpha", "Learning rates to run side by side.  [default: 0.01,0.03,0.1,0.3]")
@_numbers("--l1", "L1 penalties to run side by side.  [default: 0]")
@_numbers("--l2", "L2 penalties to run side by side.  [default: 1]")
@click.option("--bits", type=int, help="There are 2 to this power weights.  [default: 20]")
@click.option(
    "--checkpoint",
    type=click.FloatRange(min=0),
    default=60,
    metavar="SECONDS",
    help="How often to write the model so far.  [default: 60]",
)
@click.option("--report/--no-report", default=True, help="Write the report beside the model.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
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
    files = {"model": Path(out)}
    if not Path(out).name or Path(out).suffix == ".html" or out == "-":
        raise OptionError(f"out names the model file, such as model.automl, not {out!r}.")
    if report:
        files["report"] = Path(out).with_suffix(".html")
    for path in files.values():
        check_destination(path, data)

    from automl.cli.display import showing_progress
    from automl.runtime.file import load_model, save_model
    from automl.training.streaming.run import Checkpoints, learn_stream

    earlier = load_model(before) if (before := out if resume else update) else None
    request = _request(flags, earlier)
    checkpoints = Checkpoints(lambda model: save_model(model, out), checkpoint)
    with showing_progress(None), _stopping_politely():
        model = learn_stream(data, request, checkpoints, earlier, resume=resume)
    if report:
        from automl.report.page import write_report

        write_report(model, files["report"])
    _tell(model, files, as_json)


stream.params[-2:-2] = _reading_flags()


def _request(flags: dict[str, Any], earlier: "Model | None") -> "Request":
    from automl.runtime.stream_state import Request, state_of

    reading = given({name: flags.pop(name) for name in _READING})
    check_options(Options(**reading))
    flags |= {name: tuple(map(scalar, names(flags[name]))) for name in ("alpha", "l1", "l2")}
    flags["crosses"] = tuple(tuple(names((cross,))) for cross in flags["crosses"])
    typed = {name: value for name, value in flags.items() if value not in (None, ())}
    if earlier is None:
        if "target" not in typed:
            raise OptionError("Name the column to predict with --target.")
        return Request(**typed, reading=reading)
    request = state_of(earlier).request
    stored = vars(request) | (request.reading or {})
    for name, value in (typed | reading).items():
        if _as_stored(value) != stored.get(name):
            flag = "--cross" if name == "crosses" else f"--{name.replace('_', '-')}"
            raise OptionError(
                f"{flag} is not what this model was started with, and cannot change midway. "
                "Leave it out, or start a new model."
            )
    return request


def _as_stored(value: Any) -> Any:
    from automl.core.plain import flatten, rebuild

    tree, blobs = flatten(value)
    return rebuild(tree, blobs.__getitem__)


@contextmanager
def _stopping_politely() -> Iterator[None]:
    """A service is stopped with SIGTERM, which should save the model as Ctrl-C does."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _tell(model: "Model", files: dict[str, Path], as_json: bool) -> None:
    from automl.report.verdict import verdict
    from automl.report.wording import counted, metric_title
    from automl.runtime.running_loss import RunningLoss

    record = model.record
    (running,) = (d.content for d in record.details if isinstance(d.content, RunningLoss))
    if as_json:
        result = {
            "task": model.predictor.target.task,
            "rows": record.n_rows,
            "running_loss": float(running.served[-1]),
            "estimate": asdict(record.estimate),
            "scores": record.scores,
            "winner": record.winner,
            "settings": {t.name: t.params | {"running_loss": t.score} for t in record.trials},
            "seconds": record.seconds,
            "findings": [asdict(finding) for finding in record.findings],
        }
        print_json(files | result)
        return
    click.echo(
        f"Learnt from {counted(record.n_rows, 'row')}, scoring each one first: the running "
        f"{metric_title(running.metric)} is {running.served[-1]:.5g}."
    )
    click.echo("\n".join([*verdict(model), f"Wrote {' and '.join(map(str, files.values()))}."]))
