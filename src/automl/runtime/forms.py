"""Fitted models other than trees: kernel machines, networks and libraries' own formats."""

import pickle
from functools import cached_property
from typing import Any, Literal

import numpy as np

from automl.core.arrays import Array
from automl.core.plain import plain
from automl.runtime.steps import Affine

KernelName = Literal["rbf", "laplace", "poly", "sigmoid"]
_KERNEL_CELLS = 2**18  # similarities held at once; few enough to stay in cache


@plain("kernel")
class Kernel:
    """Each row's similarity to the stored training rows."""

    name: KernelName
    support: Array
    gamma: float
    degree: int = 3
    offset: float = 0.0

    @cached_property
    def _support(self) -> tuple[Array, Array]:
        support = self.support.astype(np.float64)
        return support.T, (support**2).sum(axis=1)

    def __call__(self, x: Array) -> Array:
        x = x.astype(np.float64)
        support, support_norms = self._support
        if self.name in ("poly", "sigmoid"):
            linear = self.gamma * x @ support + self.offset
            return linear**self.degree if self.name == "poly" else np.tanh(linear)
        squares = (-2 * x) @ support
        squares += support_norms
        squares += (x**2).sum(axis=1, keepdims=True)
        distances = np.abs(squares, dtype=np.float32)
        if self.name == "laplace":
            np.sqrt(distances, out=distances)
        distances *= -self.gamma
        return np.exp(distances, out=distances)


@plain("kernel_machine")
class KernelMachine:
    kernel: Kernel
    head: Affine

    def __call__(self, x: Array) -> Array:
        size = max(32, _KERNEL_CELLS // max(1, len(self.kernel.support)))
        return np.vstack([self.head(self.kernel(x[i : i + size])) for i in range(0, len(x), size)])


def silu_gate(x: Array) -> Array:
    """The logistic function, through the quicker tanh."""
    gate = np.tanh(np.multiply(x, 0.5, dtype=np.float32))
    gate += 1
    gate *= 0.5
    return gate


@plain("network")
class Network:
    layers: tuple[Affine, ...]
    activation: Literal["relu", "silu"]

    def __call__(self, x: Array) -> Array:
        for layer in self.layers[:-1]:
            x = layer(x)
            x *= x > 0 if self.activation == "relu" else silu_gate(x)
        return self.layers[-1](x)


def catboost_pool(x: Array, n_categories: int, **labels: Any) -> Any:
    """CatBoost's input, from features that end with `n_categories` columns of codes."""
    import pandas as pd
    from catboost import Pool

    if not n_categories:
        return Pool(x, thread_count=1, **labels)
    split = x.shape[1] - n_categories
    numbers, codes = pd.DataFrame(x[:, :split]), pd.DataFrame(x[:, split:].astype(np.int32))
    frame = pd.concat([numbers, codes], axis=1, ignore_index=True)
    return Pool(frame, cat_features=list(range(split, x.shape[1])), thread_count=1, **labels)


@plain("catboost")
class CatBoostModel:
    """In CatBoost's own format, since no tree can express its statistics of categories."""

    content: bytes
    n_categories: int
    n_trees: int

    @cached_property
    def _model(self) -> Any:
        from catboost import CatBoost

        return CatBoost().load_model(blob=self.content)

    def between(self, pool: Any, start: int, stop: int) -> Array:
        """The sum of some of the trees; the bias comes with the first."""
        raw = self._model.predict(pool, "RawFormulaVal", start, stop, thread_count=1)
        return np.reshape(raw, (pool.num_row(), -1))

    def __call__(self, x: Array) -> Array:
        return self.between(catboost_pool(x, self.n_categories), 0, self.n_trees)


@plain("pickled")
class Pickled:
    """A user's own estimator. Opening one runs code, so saving and loading it are explicit."""

    content: bytes
    method: str

    @cached_property
    def _estimator(self) -> Any:
        return pickle.loads(self.content)

    def __call__(self, x: Array) -> Array:
        return np.reshape(getattr(self._estimator, self.method)(x), (x.shape[0], -1))
