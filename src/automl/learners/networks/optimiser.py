"""AdamW over one flat array of weights, with a running average of them.

For the matrices among them it can work along the principal axes of their gradients (SOAP; Vyas et
al. 2025). A step then costs more, but far fewer are needed.
"""

import math
from collections.abc import Callable

import numpy as np

from automl.core.arrays import Array
from automl.core.compiling import njit
from automl.learners.networks.schedule import averaging_pull

MOST_TURNED = 256  # inputs; a larger matrix would take longer to turn than that saves
_WATCH_EVERY = 4
_LONGEST_WAIT = 200  # steps between finding the axes anew


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _normalise(gradients: Array, first: Array, second: Array) -> None:
    tiny = np.float32(1e-12)  # keeps the moments of idle weights from going subnormal, and slow
    for i in range(len(gradients)):
        gradient = gradients[i] + tiny
        first[i] += np.float32(0.1) * (gradient - first[i])
        second[i] += np.float32(0.01) * (gradient * gradient - second[i])
        gradients[i] = first[i] / (np.sqrt(second[i]) + np.float32(1e-7))


@njit(cache=True, nogil=True, fastmath=True)
def _move(
    weights: Array, average: Array, way: Array, rate: float, decay: float, pull: float
) -> None:
    for i in range(len(weights)):
        weights[i] = np.float32(1 - decay) * weights[i] - np.float32(rate) * way[i]
        average[i] += np.float32(pull) * (weights[i] - average[i])


class _Axes:
    """Of one matrix's gradients: among its inputs, and among its outputs."""

    def __init__(self, gradients: Array, first: Array, second: Array) -> None:
        self._gradients, self._first, self._second = gradients, first, second
        self._spreads = [np.zeros((size, size), np.float32) for size in gradients.shape]
        self._axes = [np.eye(len(spread), dtype=np.float32) for spread in self._spreads]

    def watch(self) -> None:
        both_ways = self._gradients, self._gradients.T
        for spread, gradients in zip(self._spreads, both_ways, strict=True):
            spread *= 0.97
            spread += gradients @ gradients.T

    def renew(self) -> None:
        axes = [np.linalg.eigh(spread)[1] for spread in self._spreads]
        turns = [old.T @ new for old, new in zip(self._axes, axes, strict=True)]
        _turn(self._first, turns)
        _turn(self._second, [turn * turn + 1e-12 for turn in turns])
        self._axes = axes

    def enter(self) -> None:
        _turn(self._gradients, self._axes)

    def leave(self) -> None:
        _turn(self._gradients, [axes.T for axes in self._axes])


def _turn(matrix: Array, axes: list[Array]) -> None:
    np.dot(axes[0].T @ matrix, axes[1], out=matrix)


class Optimiser:
    def __init__(self, size: int, matrices: Callable[[Array], list[Array]]) -> None:
        """`matrices` gives the views of a flat array that are to be turned."""
        state = np.zeros((5, size), np.float32)
        self.weights, self.average, self.gradients, self._first, self._second = state
        parts = zip(*map(matrices, state[2:]), strict=True)
        self._axes = [_Axes(a, b, c) for a, b, c in parts if len(a) <= MOST_TURNED + 1]
        self._n_steps, self._next_renewal = 0, 10

    def step(self, rate: float, decay: float) -> None:
        """Move against `gradients`, which this overwrites."""
        step = self._n_steps = self._n_steps + 1
        for axes in self._axes:
            if step % _WATCH_EVERY == 0 or step < 30:
                axes.watch()
            if step == self._next_renewal:
                axes.renew()
            axes.enter()
        if step == self._next_renewal:
            self._next_renewal += min(step, _LONGEST_WAIT)
        _normalise(self.gradients, self._first, self._second)
        for axes in self._axes:
            axes.leave()
        unbiased = math.sqrt(1 - 0.99**step) / (1 - 0.9**step)
        pull = averaging_pull(step)
        _move(self.weights, self.average, self.gradients, rate * unbiased, rate * decay, pull)
