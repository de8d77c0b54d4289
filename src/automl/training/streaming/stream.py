"""A stream under way: what it has learnt, and how it learns the next chunk."""

import time
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from automl.core.arrays import Array
from automl.core.errors import DataError
from automl.core.findings import Finding
from automl.core.streams import BITS
from automl.data.frames import find_column
from automl.data.schema import Parsed, Schema
from automl.data.table import UNSEEN, Table
from automl.data.target import Target
from automl.learners.ftrl.features import OnlineEncoder, lay_out, reserved_slots
from automl.learners.ftrl.learner import MOST_WEIGHT, Ftrl, table_size
from automl.runtime.holdout import Holdout
from automl.runtime.model import Model
from automl.runtime.stream_state import Place, Request, Reservoir, StreamState, state_of
from automl.training.streaming.classes import encode_growing
from automl.training.streaming.opening import Opening, read_opening, weighing_of
from automl.training.streaming.request import settings_of
from automl.training.streaming.samples import (
    empty_reservoir,
    extended_curve,
    latest,
    latest_examples,
    refilled,
)
from automl.training.streaming.source import Chunk


@dataclass(frozen=True)
class Rows:
    chunk: Chunk
    parsed: Parsed
    outcomes: pd.Series
    weights: Array


@dataclass
class Stream:
    request: Request
    schema: Schema
    target: Target
    weighing: Schema | None
    units: tuple[float, float]  # what the targets and the weights are divided by
    encoder: OnlineEncoder
    ftrl: Ftrl
    findings: tuple[Finding, ...]
    opening: bytes | None
    unreadable: Array
    curve: Array
    reservoir: Reservoir
    place: Place = Place()
    n_rows: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    late_classes: tuple[int, ...] = ()
    holdout: Holdout | None = None
    examples: Holdout | None = None
    started: float = field(default_factory=time.monotonic)

    @staticmethod
    def begin(request: Request, opening: Opening) -> "Stream":
        dataset, weighing = read_opening(opening, request), weighing_of(opening, request)
        schema, target, settings = dataset.schema, dataset.target, settings_of(request)
        weights = _weights(weighing, opening.frame)
        usable = weights[np.isfinite(weights) & (weights > 0)]
        if not len(usable):
            raise DataError(
                f"The weight {request.sample_weight!r} is not above 0 in any of the first rows."
            )
        bits, n_classes = BITS if request.bits is None else request.bits, len(target.labels)
        size = table_size(bits, len(settings) + 1, reserved_slots(schema.columns), n_classes)
        first_rows = schema.parse(opening.frame).table.values
        layout = lay_out(schema.columns, request.crosses, size, first_rows)
        if layout.n_binned:  # where the truth is straight, bins only add noise
            settings = np.vstack([settings, [*settings[len(settings) // 2, :4], layout.n_binned]])
        names, unwanted = list(opening.frame), (request.reading or {}).get("drop", ())
        dropped = {find_column(name, names, "drop") for name in unwanted} - {target.name}
        return Stream(
            request,
            schema,
            target,
            weighing,
            units=(target.scale, float(usable.mean())),
            encoder=OnlineEncoder.fresh(layout),
            ftrl=Ftrl(settings, size, n_classes),
            findings=dataset.findings,
            opening=opening.packed(sorted(dropped)),
            unreadable=np.zeros(len(schema.columns), int),
            curve=np.empty((0, 4 + len(settings))),
            reservoir=empty_reservoir(len(schema.columns)),
        )

    @staticmethod
    def resume(model: Model) -> "Stream":
        state, record = state_of(model), model.record
        return Stream(
            schema=model.predictor.schema,
            target=model.predictor.target,
            encoder=OnlineEncoder(state.layout, state.moments),
            ftrl=Ftrl.resume(state.ftrl),
            n_rows=record.n_rows,
            left_out=Counter(state.left_out),
            holdout=record.holdout,
            examples=record.examples,
            started=time.monotonic() - record.seconds,
            **{name: getattr(state, name) for name in _STORED_AS_THEY_ARE},
        )

    def state(self) -> StreamState:
        return StreamState(
            layout=self.encoder.layout,
            moments=self.encoder.moments,
            ftrl=self.ftrl.state(),
            left_out=dict(self.left_out),
            **{name: getattr(self, name) for name in _STORED_AS_THEY_ARE},
        )

    def read(self, chunk: Chunk) -> Rows:
        """Uses nothing that `learn` changes, so the two can run side by side."""
        frame = chunk.frame
        outcomes = frame[find_column(self.target.name, list(frame), "target")]
        weights = _weights(self.weighing, frame) / self.units[1]
        return Rows(chunk, self.schema.parse(frame), outcomes, weights)

    def learn(self, rows: Rows) -> None:
        used, y = self._usable(rows)
        positions = self.n_rows + self.left_out.total() - (len(rows.weights) - len(used)) + used
        self.place = rows.chunk.place
        # The latest input's findings replace their like, so that updates do not pile them up.
        topics = {finding.topic for finding in rows.chunk.findings}
        self.findings = (*(f for f in self.findings if f.topic not in topics), *rows.chunk.findings)
        if not len(used):
            return
        table, unreadable = rows.parsed.table, rows.parsed.unreadable
        if len(used) < len(table):
            table, unreadable = Table(table.values[used], table.texts), unreadable[used]
        self.unreadable = self.unreadable + np.count_nonzero(unreadable, axis=0)
        self.reservoir = refilled(self.reservoir, table, self.n_rows, self.schema)

        features, done = self.encoder.encode(table, learn=True), 0
        unit = 1 if self.target.labels else self.units[0]
        for scored in self.ftrl.learn(features, y / unit if unit != 1 else y, rows.weights[used]):
            own = slice(done, done := done + len(scored.truth))
            self.curve = extended_curve(self.curve, scored, self.n_rows)
            self.n_rows += len(scored.truth)
            made = Holdout(y[own], scored.values * unit, scored.weights, positions[own])
            self.holdout = latest(self.holdout, made, self.n_rows)
            self.examples = latest_examples(
                self.examples, made, table.values[own], self.schema, self.n_rows
            )

    def _usable(self, rows: Rows) -> tuple[Array, Array]:
        """The rows that can be learnt from, and their targets. The others are counted."""
        weighed = np.flatnonzero((rows.weights > 0) & (rows.weights <= MOST_WEIGHT))
        cells = rows.outcomes.iloc[weighed] if self.weighing else rows.outcomes
        firsts: list[int] = []
        if self.request.task == "binary":
            y = self.target.encode(cells)
        else:
            self.target, y, firsts = encode_growing(self.target, cells)
        is_known = np.abs(y) < 1e100 * self.units[0]
        is_used = is_known & (y != UNSEEN) if self.target.labels else is_known
        self.late_classes += tuple(self.n_rows + int(is_used[: at + 1].sum()) for at in firsts)
        self.left_out += Counter(
            weight=len(rows.weights) - len(weighed),
            target=int((~is_known).sum()),
            third_class=int((is_known & ~is_used).sum()),
        )
        return weighed[is_used], y[is_used].astype(int if self.target.labels else float)


_STORED_AS_THEY_ARE = (
    *("request", "place", "opening", "weighing", "units", "findings"),
    *("unreadable", "late_classes", "curve", "reservoir"),
)


def _weights(weighing: Schema | None, frame: pd.DataFrame) -> Array:
    return np.ones(len(frame)) if weighing is None else weighing.parse(frame).table.values[:, 0]
