"""A multilayer perceptron in NumPy that finishes its schedule in the time that it is given."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from automl.core.arrays import Array
from automl.core.sampling import thinned
from automl.learners.losses import Loss, derivatives, first_scores
from automl.learners.networks.curve_layer import CurveLayer
from automl.learners.networks.optimiser import Optimiser
from automl.learners.networks.schedule import Schedule
from automl.runtime.curves import with_curves
from automl.runtime.forms import Network, silu_gate
from automl.runtime.steps import Affine, Chain, Step

_N_KNOTS = 48


def batch_size(n_rows: int) -> int:
    return int(np.clip(2 ** round(math.log2(n_rows / 50)), 64, 512))


@dataclass(kw_only=True)
class Perceptron:
    """The model is the running average of its weights."""

    loss: Loss
    width: int = 128
    depth: int = 2
    activation: Literal["relu", "silu"] = "relu"
    curves: int = 0  # learnt functions of single features, for all of them together
    smoothness: float = 1.0  # the power by which their quicker waves fade
    second_order: bool = False  # see `Optimiser`
    learning_rate: float = 3e-3
    weight_decay: float = 0.02
    dropout: float = 0.0
    epochs: int = 60
    jitter: float = 0.0  # noise added to the features in training, as a share of their spread
    seed: int = 0

    def train(
        self, x: Array, targets: Array, weights: Array | None, deadline: float = math.inf
    ) -> Iterator[tuple[int, Step]]:
        """Yield the network at each checkpoint, for as long as the caller wants more."""
        random = np.random.default_rng(self.seed)
        self._curves = CurveLayer(x, self.curves, _N_KNOTS, self.smoothness)
        centre, targets = x.mean(axis=0), targets.astype(np.float32)
        row_weights = np.ones(len(x)) if weights is None else weights / weights.mean()
        batch = batch_size(len(x))
        row_weights = (row_weights / min(batch, len(x))).astype(np.float32)[:, None]
        optimiser = self._optimiser(x, targets, random)
        parts, gradients = self._parts(optimiser.weights), self._parts(optimiser.gradients)
        # Drawing afresh at each step would cost as much as the step; windows on one draw do not.
        kept = random.random((batch + 1024, self.width), np.float32) >= self.dropout
        masks = kept.astype(np.float32) / (1 - self.dropout)
        noise = random.standard_normal((len(masks), x.shape[1]), np.float32)
        noise *= self.jitter * thinned(x, 50_000).std(axis=0)

        schedule = self.schedule = Schedule(len(x), batch, self.epochs, deadline)
        for rows in schedule.batches(random):
            windows = random.integers(1024, size=self.depth if self.dropout else 0)
            dropped = [masks[start : start + len(rows)] for start in windows]
            inputs, places = x[rows] - centre, self._curves.places[rows]
            if self.jitter:
                inputs += noise[(start := random.integers(1024)) : start + len(rows)]
                places = self._curves.places_of(inputs + centre) if self.curves else places
            self._backpropagate(
                parts, gradients, inputs, places, targets[rows], row_weights[rows], dropped
            )
            optimiser.step(self.learning_rate * schedule.pace, self.weight_decay)
            for percent in schedule.checkpoints_passed():
                yield percent, self._network(optimiser.average.copy(), centre)

    def _optimiser(self, x: Array, targets: Array, random: np.random.Generator) -> Optimiser:
        n_inputs = x.shape[1] + self._curves.n_outputs
        self._sizes = [n_inputs, *[self.width] * self.depth, targets.shape[1]]
        size = sum((a + 1) * b for a, b in pairwise(self._sizes)) + math.prod(self._curves.shape)
        optimiser = Optimiser(
            size, lambda flat: self._parts(flat)[:-1] if self.second_order else []
        )
        *layers, curves = self._parts(optimiser.weights)
        curves[:] = random.normal(0, 0.6, curves.shape)
        for layer in layers:
            layer[:-1] = random.normal(0, (len(layer) - 1) ** -0.5, layer[:-1].shape)
        rows = thinned(np.arange(len(x)), 500)
        first_inputs = with_curves(x[rows], self._curves.places[rows], self._curves.heights(curves))
        layers[0][:-1] /= max(0.3, float(first_inputs.var(axis=0).mean()) ** 0.5)
        layers[0][-1] = random.normal(0, 0.3, self.width)
        layers[-1][:-1] *= 0.2
        layers[-1][-1] = first_scores(self.loss, targets, None)
        return optimiser

    def _parts(self, flat: Array) -> list[Array]:
        """Views of one flat array: each layer's matrix, with its bias last; then the curves'."""
        parts, start = [], 0
        for n_inputs, n_outputs in pairwise(self._sizes):
            block = flat[start : (start := start + (n_inputs + 1) * n_outputs)]
            parts.append(block.reshape(-1, n_outputs))
        return [*parts, flat[start:]]

    def _network(self, flat: Array, centre: Array) -> Step:
        *layers, curves = self._parts(flat)
        layers[0][-1] -= centre @ layers[0][: len(centre)]
        network = Network(tuple(Affine(layer[:-1], layer[-1]) for layer in layers), self.activation)
        return Chain((self._curves.step(curves), network)) if len(curves) else network

    def _backpropagate(
        self,
        parts: list[Array],
        gradients: list[Array],
        x: Array,
        places: Array,
        targets: Array,
        row_weights: Array,
        dropped: list[Array],
    ) -> None:
        *layers, curves = parts
        inputs = [with_curves(x, places, self._curves.heights(curves)) if len(curves) else x]
        gains = []
        for depth, layer in enumerate(layers[:-1]):
            hidden = inputs[-1] @ layer[:-1]
            hidden += layer[-1]
            if self.activation == "relu":
                gain = (hidden > 0).astype(np.float32)
                hidden *= gain
            else:
                gain = silu_gate(hidden)
                hidden *= gain
                gain += hidden - hidden * gain
            if dropped:
                hidden *= dropped[depth]
                gain *= dropped[depth]
            inputs.append(hidden)
            gains.append(gain)
        scores = inputs[-1] @ layers[-1][:-1] + layers[-1][-1]
        upstream = derivatives(self.loss, scores.T, targets.T)[0].T * row_weights
        ones = np.ones(len(x), np.float32)
        for depth in reversed(range(len(layers))):
            np.dot(inputs[depth].T, upstream, out=gradients[depth][:-1])
            np.dot(ones, upstream, out=gradients[depth][-1])
            if depth:
                upstream = np.dot(upstream, layers[depth][:-1].T)
                upstream *= gains[depth - 1]
        if len(curves):
            from_curves = layers[0][x.shape[1] : -1]
            gradients[-1][:] = self._curves.gradients(places, upstream @ from_curves.T)
