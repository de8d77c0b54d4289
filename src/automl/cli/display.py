"""Progress on stderr: a live line on a terminal, and plain lines elsewhere."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import click
from rich import progress
from rich.console import Console
from rich.progress_bar import ProgressBar

from automl.core.progress import log


class _Lines(logging.Handler):
    """Of the trials, only those that are news."""

    def emit(self, record: logging.LogRecord) -> None:
        if not hasattr(record, "progress") or record.progress.is_news:
            click.echo(record.getMessage(), err=True)


class _Seconds(progress.BarColumn):
    def render(self, task: progress.Task) -> ProgressBar:
        task.completed = task.elapsed or 0
        return super().render(task)


class _Live(logging.Handler):
    def __init__(self, seconds: float | None) -> None:
        super().__init__()
        console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self.display = progress.Progress(
            progress.SpinnerColumn("line" if console.options.ascii_only else "dots"),
            _Seconds(bar_width=20),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.description}", markup=False),
            console=console,
            refresh_per_second=4,
            transient=True,
        )
        self.task = self.display.add_task("starting", total=seconds)

    def emit(self, record: logging.LogRecord) -> None:
        if state := getattr(record, "progress", None):
            self.display.update(
                self.task, description=f"{state.n_trials} trials, best {state.best}"
            )
        else:
            self.display.console.print(record.getMessage())


@contextmanager
def showing_progress(seconds: float | None) -> Iterator[None]:
    handler = _Live(seconds) if sys.stderr.isatty() else _Lines()
    level = log.level
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        with handler.display if isinstance(handler, _Live) else nullcontext():
            yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
