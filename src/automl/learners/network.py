"""A multilayer perceptron in NumPy that finishes its schedule in the time that it is given."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from numba import njit

from automl.core.arrays import Array
from automl.runtime.forms import Network, silu_gate
from automl.runtime.steps import Affine

Loss = Literal["log_loss", "squared", "absolute"]
CHECKPOINTS = (2, 4, 7, 11, 17, 25, 35, 50, 65, 80, 100)  # percent of the schedule


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _adam_step(state: Array, rate: float, decay: float, averaging: float) -> None:
    """One pass updates the weights, both moments and the running average of the weights."""
    weights, slopes, first, second, average = state[0], state[1], state[2], state[3], state[4]
    step, keep, pull = np.float32(rate), np.float32(1 - decay), np.float32(averaging)
    tiny = np.float32(1e-12)  # keeps the moments of idle weights from going subnormal, and slow
    for i in range(len(weights)):
        slope = slopes[i] + tiny
        first[i] += np.float32(0.1) * (slope - first[i])
        second[i] += np.float32(0.01) * (slope * slope - second[i])
        weights[i] = keep * weights[i] - step * first[i] / (np.sqrt(second[i]) + np.float32(1e-7))
        average[i] += pull * (weights[i] - average[i])


def output_slopes(loss: Loss, scores: Array, targets: Array) -> Array:
    """The loss's derivative by the scores. Targets have one column per score."""
    if loss != "log_loss":
        errors = scores - targets
        return errors if loss == "squared" else (10 * errors).clip(-1, 1)
    if scores.shape[1] == 1:
        return silu_gate(scores) - targets
    odds = np.exp((scores - scores.max(axis=1, keepdims=True)).clip(-30))
    return odds / odds.sum(axis=1, keepdims=True) - targets


@dataclass(kw_only=True)
class Perceptron:
    """AdamW with a short warm-up and cosine decay. The model is its weights' running average."""

    loss: Loss
    width: int = 128
    depth: int = 2
    activation: Literal["relu", "silu"] = "relu"
    learning_rate: float = 3e-3
    weight_decay: float = 0.02
    dropout: float = 0.0
    epochs: int = 60
    seed: int = 0

    def train(
        self, x: Array, targets: Array, weights: Array | None, deadline: float = math.inf
    ) -> Iterator[tuple[int, Network]]:
        """Yield the network at each of CHECKPOINTS, for as long as the caller wants more."""
        random = np.random.default_rng(self.seed)
        centre = x.mean(axis=0)
        x, targets = x - centre, targets.astype(np.float32)
        row_weights = np.ones(len(x)) if weights is None else weights / weights.mean()
        batch = int(np.clip(2 ** round(math.log2(len(x) / 50)), 32, 512))
        row_weights = (row_weights / min(batch, len(x))).astype(np.float32)[:, None]
        state = self._initial_state(x, targets, random)
        layers, slopes = self._layers(state[0]), self._layers(state[1])
        # Drawing afresh at each step would cost as much as the step; windows on one draw do not.
        kept = random.random((batch + 1024, self.width), np.float32) >= self.dropout
        masks = kept.astype(np.float32) / (1 - self.dropout)

        n_steps = self.epochs * -(-len(x) // batch)
        started, checkpoints = time.monotonic(), list(CHECKPOINTS)
        batches = _batches(len(x), batch, random)
        for step in range(1, n_steps + 1):
            rows = next(batches)
            windows = random.integers(1024, size=self.depth if self.dropout else 0)
            dropped = [masks[start : start + len(rows)] for start in windows]
            self._backpropagate(layers, slopes, x[rows], targets[rows], row_weights[rows], dropped)
            spent = (time.monotonic() - started) / max(deadline - started, 1e-3)
            progress = min(1, max(step / n_steps, spent))
            rate = (
                self.learning_rate
                * min(1, step / 20)
                * (0.51 + 0.49 * math.cos(math.pi * progress))
            )
            unbiased = math.sqrt(1 - 0.99**step) / (1 - 0.9**step)
            _adam_step(state, rate * unbiased, rate * self.weight_decay, min(1, 12 / step))
            while checkpoints and 100 * progress >= checkpoints[0]:
                yield checkpoints.pop(0), self._network(state[4].copy(), centre)
            if not checkpoints:
                return

    def _initial_state(self, x: Array, targets: Array, random: np.random.Generator) -> Array:
        self._sizes = [x.shape[1], *[self.width] * self.depth, targets.shape[1]]
        state = np.zeros((5, sum((a + 1) * b for a, b in pairwise(self._sizes))), np.float32)
        layers = self._layers(state[0])
        for matrix, _ in layers:
            matrix[:] = random.normal(0, len(matrix) ** -0.5, matrix.shape)
        layers[0][0][:] /= max(0.3, float(x.var(axis=0).mean()) ** 0.5)
        layers[0][1][:] = random.normal(0, 0.3, self.width)
        layers[-1][0][:] *= 0.2
        means = targets.mean(axis=0)
        if self.loss == "log_loss":
            means = np.log(means + 1e-6) - (np.log(1 - means + 1e-6) if len(means) == 1 else 0)
        layers[-1][1][:] = means
        return state

    def _layers(self, flat: Array) -> list[tuple[Array, Array]]:
        """Each layer's matrix and bias, as views of one flat array."""
        layers, start = [], 0
        for n_inputs, n_outputs in pairwise(self._sizes):
            block = flat[start : (start := start + (n_inputs + 1) * n_outputs)].reshape(
                -1, n_outputs
            )
            layers.append((block[:-1], block[-1]))
        return layers

    def _network(self, flat: Array, centre: Array) -> Network:
        layers = self._layers(flat)
        layers[0][1][:] -= centre @ layers[0][0]
        return Network(tuple(Affine(*layer) for layer in layers), self.activation)

    def _backpropagate(
        self,
        layers: list[tuple[Array, Array]],
        slopes: list[tuple[Array, Array]],
        x: Array,
        targets: Array,
        row_weights: Array,
        dropped: list[Array],
    ) -> None:
        inputs, gains = [x], []
        for depth, (matrix, bias) in enumerate(layers[:-1]):
            hidden = inputs[-1] @ matrix
            hidden += bias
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
        scores = inputs[-1] @ layers[-1][0] + layers[-1][1]
        blame = output_slopes(self.loss, scores, targets) * row_weights
        ones = np.ones(len(x), np.float32)
        for depth in reversed(range(len(layers))):
            np.dot(inputs[depth].T, blame, out=slopes[depth][0])
            np.dot(ones, blame, out=slopes[depth][1])
            if depth:
                blame = np.dot(blame, layers[depth][0].T)
                blame *= gains[depth - 1]


def _batches(n_rows: int, size: int, random: np.random.Generator) -> Iterator[Array]:
    while True:
        yield from np.array_split(random.permutation(n_rows), -(-n_rows // size))
