"""The table of contents of a stream."""

import math
import os
import pathlib
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from numbers import Real
from typing import Any

from automl.core.errors import AutoMLError, OptionError
from automl.core.findings import Finding
from automl.core.progress import Progress, log
from automl.core.writing import check_writable
from automl.data.files.stopping import Stopper
from automl.runtime.file import load_model, save_model
from automl.runtime.model import Model
from automl.runtime.stream_state import Place, state_of
from automl.training.streaming.belonging import check_belonging
from automl.training.streaming.model import model_of, standing
from automl.training.streaming.opening import gather
from automl.training.streaming.request import request_for
from automl.training.streaming.source import Chunk, chunks_of
from automl.training.streaming.stream import Rows, Stream

Path = str | os.PathLike[str]


def learn_stream(
    data: Any,
    arguments: Mapping[str, Any],
    *,
    out: Path | None,
    update: Path | None,
    resume: bool,
    checkpoint: float | None,
) -> Model:
    """Learn from `data`, after the model at `update` if there is one, and write `out` on the way.

    `resume` goes on from `out` instead, after the rows of `data` that it has read.
    """
    if resume and out is None:
        raise OptionError("resume goes on from the model at out, so it needs that path.")
    checkpoints = _Checkpoints(out, checkpoint)
    if resume and out and not pathlib.Path(out).exists():  # it stopped before any checkpoint
        log.info("There is no %s to resume yet, so this starts from the first row.", out)
        resume = False
    earlier = load_model(path) if (path := out if resume else update) else None
    state = state_of(earlier) if earlier else None
    request = request_for(arguments, state.request if state else None)

    names = earlier.predictor.schema.input_names if earlier else ()
    start, stopper = state.place if state and resume else Place(), Stopper()
    chunks = chunks_of(data, [request.target, *names], start, stopper)
    with stopper.listening():
        if earlier and not resume and _is_same_file(out, update):
            first = next(chunks)
            check_belonging(earlier, first.frame, str(out))
            chunks = chain([first], chunks)
        if earlier and state and state.opening is None:
            stream = Stream.resume(earlier)
        else:
            opening = gather(chunks, request, earlier)
            stream, chunks = Stream.begin(request, opening), chain([opening.chunk], chunks)
        known = earlier.record.findings if earlier else ()
        known += _announced(stream.findings, known)
        model = _learn_all(stream, chunks, checkpoints, stopper)
    _announced(model.record.findings, known)
    return model


def _is_same_file(out: Path | None, update: Path | None) -> bool:
    return bool(out and update and pathlib.Path(out).resolve() == pathlib.Path(update).resolve())


class _Checkpoints:
    def __init__(self, out: Path | None, seconds: float | None) -> None:
        if not (seconds is None or (isinstance(seconds, Real) and seconds >= 0)):
            raise OptionError(f"checkpoint must be a number of seconds, or None, not {seconds!r}.")
        if out:
            check_writable(out)
        self.out, self.seconds = out, math.inf if seconds is None else seconds
        self.due = time.monotonic() + self.seconds

    def offer(self, stream: Stream) -> None:
        if self.out and stream.n_rows and time.monotonic() >= self.due:
            save_model(model_of(stream, "this is a checkpoint"), self.out)
            log.info("Checkpoint: %s.", standing(stream))
            self.due = time.monotonic() + self.seconds

    def finish(self, stream: Stream) -> Model:
        model = model_of(stream, "the input ended")
        if self.out:
            save_model(model, self.out)
        return model

    def rescue(self, stream: Stream, n_before: int, reason: str) -> None:
        """Keep what this run has learnt, if anything."""
        if self.out and stream.n_rows > n_before:
            save_model(model_of(stream, reason), self.out)
            text = "Wrote %s, which has read %s rows of this input. To go on, add --resume."
            log.warning(text, self.out, f"{stream.place.n_rows:,}")


def _learn_all(
    stream: Stream, chunks: Iterator[Chunk], checkpoints: _Checkpoints, stopper: Stopper
) -> Model:
    """Another thread learns each chunk while this one reads the next.

    Interrupts reach only this one, so a stream is never saved halfway through a chunk, and no
    saving is cut short.
    """

    def learn(rows: Rows) -> None:
        stream.learn(rows)
        progress = Progress(len(stream.ftrl.settings), standing(stream), is_news=False)
        log.info("%s", progress.best, extra={"progress": progress})
        checkpoints.offer(stream)

    n_before = stream.n_rows
    with ThreadPoolExecutor(1) as learner:
        learning = learner.submit(lambda: None)
        try:
            for chunk in chunks:
                rows = stream.read(chunk)
                learning.result()
                learning = learner.submit(learn, rows)
            learning.result()
            if stopper.has_stopped:
                raise KeyboardInterrupt
        except (AutoMLError, KeyboardInterrupt) as stop:
            reason = "the input was bad" if isinstance(stop, AutoMLError) else "it was interrupted"
            learner.submit(checkpoints.rescue, stream, n_before, reason).result()
            raise
        return learner.submit(checkpoints.finish, stream).result()


def _announced(findings: tuple[Finding, ...], known: tuple[Finding, ...]) -> tuple[Finding, ...]:
    for finding in findings:
        if finding not in known:
            log.info("%s", finding.text)
    return findings
