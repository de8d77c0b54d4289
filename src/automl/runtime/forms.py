"""Fitted models other than trees: kernel machines, networks and libraries' own formats."""

import pickle
from functools import cached_property
from typing import Any, Literal

import numpy as np

from automl.core.arrays import Array
from automl.core.plain import plain
from automl.runtime.batches import in_batches
from automl.runtime.layers import through_layer
from automl.runtime.steps import Affine

KernelName = Literal["rbf", "laplace", "poly", "sigmoid"]


@plain("kernel")
class Kernel:
    """Each row's similarity to the stored training rows."""

    name: KernelName
    support: Array
    gamma: float
    degree: int = 3
    offset: float = 0.0

    @cached_property
    def _support(self) -> Array:
        """With two more rows, so that one product gives squared distances."""
        support = self.support.T.astype(np.float64)
        return np.vstack([support, (support**2).sum(axis=0), np.ones(support.shape[1])])

    def __call__(self, x: Array) -> Array:
        x = x.astype(np.float64)
        if self.name in ("poly", "sigmoid"):
            linear = self.gamma * x @ self._support[:-2] + self.offset
            return linear**self.degree if self.name == "poly" else np.tanh(linear)
        squares = np.column_stack([-2 * x, np.ones(len(x)), (x**2).sum(axis=1)]) @ self._support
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
        return in_batches(
            lambda rows: self.head(self.kernel(rows)), x, 2 * len(self.kernel.support)
        )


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
        return in_batches(self._scores, x, cells_per_row=512)

    def _scores(self, x: Array) -> Array:
        hidden = x.T
        for layer in self.layers[:-1]:
            hidden = through_layer(hidden, layer.weights, layer.bias)
            if self.activation == "relu":
                np.maximum(hidden, 0, out=hidden)
            else:
                hidden *= silu_gate(hidden)
        last = self.layers[-1]
        return through_layer(hidden, last.weights, last.bias).T.astype(np.float64, order="C")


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
