"""The table of contents of a stream."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain

from automl.core.errors import AutoMLError
from automl.core.findings import Finding
from automl.core.progress import Progress, log
from automl.runtime.model import Model
from automl.runtime.stream_state import Place, Request, state_of
from automl.training.streaming.opening import gather
from automl.training.streaming.product import model_of, standing
from automl.training.streaming.source import Chunk, chunks_of
from automl.training.streaming.stream import Rows, Stream, settings_of


@dataclass
class Checkpoints:
    save: Callable[[Model], None]
    seconds: float  # from the end of one to the start of the next
    _last: float = 0.0

    def __post_init__(self) -> None:
        self._last = time.monotonic()

    def offer(self, stream: Stream) -> None:
        if time.monotonic() - self._last >= self.seconds:
            self.save(model_of(stream, "this is a checkpoint"))
            log.info("Checkpoint at %s rows: %s.", f"{stream.n_rows:,}", standing(stream))
            self._last = time.monotonic()


def learn_stream(
    source: str,
    request: Request,
    checkpoints: Checkpoints,
    earlier: Model | None = None,
    *,
    resume: bool = False,
) -> Model:
    """Learn from `source`, after `earlier` if there is one, and save the model.

    `resume` skips the rows of `source` that `earlier` had read. If the input turns out bad or the
    run is interrupted, the rows learnt until then are saved.
    """
    settings_of(request)  # a mistake in them should not wait for the first rows
    state = state_of(earlier) if earlier else None
    names = earlier.predictor.schema.input_names if earlier else ()
    start = state.place if state and resume else Place()
    chunks: Iterator[Chunk] = chunks_of(source, [request.target, *names], start)
    if earlier and state and state.opening is None:
        stream = Stream.resume(earlier)
    else:
        opening = gather(chunks, request, earlier)
        stream = Stream.begin(request, opening)
        chunks = chain([opening.chunk], chunks)
    known = earlier.record.findings if earlier else ()
    known += _announced(stream.findings, known)

    n_before = stream.n_rows
    try:
        _learn_all(stream, chunks, checkpoints)
    except (AutoMLError, KeyboardInterrupt) as stop:
        if stream.n_rows > n_before:
            reason = "the input was bad" if isinstance(stop, AutoMLError) else "it was interrupted"
            checkpoints.save(model_of(stream, reason))
            log.info(
                "Saved the model as it was after %s rows of this input. To go on from there, "
                "add --resume.",
                f"{stream.place.n_rows:,}",
            )
        raise
    model = model_of(stream, "the input ended")
    checkpoints.save(model)
    _announced(model.record.findings, known)
    return model


def _announced(findings: tuple[Finding, ...], known: tuple[Finding, ...]) -> tuple[Finding, ...]:
    for finding in findings:
        if finding not in known:
            log.info("%s", finding.text)
    return findings


def _learn_all(stream: Stream, chunks: Iterator[Chunk], checkpoints: Checkpoints) -> None:
    """One thread learns a chunk while this one reads the next.

    Interrupts reach only this one, so the stream is never left halfway through a chunk.
    """

    def learn(rows: Rows) -> None:
        stream.learn(rows)
        text = f"{standing(stream)} after {stream.n_rows:,} rows"
        log.info("%s", text, extra={"progress": Progress(len(stream.ftrl.settings), text, False)})
        checkpoints.offer(stream)

    learning: Future[None] | None = None
    with ThreadPoolExecutor(1) as learner:
        for chunk in chunks:
            rows = stream.read(chunk)
            if learning:
                learning.result()
            learning = learner.submit(learn, rows)
        if learning:
            learning.result()
