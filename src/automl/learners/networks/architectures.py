"""A convolutional network and a Transformer before training: runtime forms, random weights."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from automl.core.arrays import Array
from automl.runtime.forms import Network
from automl.runtime.steps import Affine
from automl.runtime.tokens import Attention, Convolution, Embedding, TokenNetwork

_N_HEADS = 4
_HEAD_WIDTH = 64


@dataclass(kw_only=True)
class Architect:
    columns: Array  # of the table, one for each feature
    means: Array  # of the features
    n_outputs: int
    width: int  # of a token
    depth: int
    random: np.random.Generator

    def convolutional(self) -> TokenNetwork:
        """Convolutions along the columns in the table's order, then a dense layer over them all."""
        width, embedding = self.width, self._embedding()
        layers = [Convolution(1, self._dense(3 * width, width, width)) for _ in range(self.depth)]
        head = self._dense(embedding.bias.size, _HEAD_WIDTH, self.n_outputs)
        return TokenNetwork(embedding, tuple(layers), head)

    def transformer(self) -> TokenNetwork:
        width, embedding = self.width, self._embedding()
        layers: list[Convolution | Attention] = []
        for _ in range(self.depth):
            layers += [
                Attention(_N_HEADS, self._affine(width, 3 * width), self._affine(width, width)),
                Convolution(0, self._dense(width, 2 * width, width)),  # the feed-forward layer
            ]
        head = self._dense(embedding.bias.size, self.n_outputs)
        return TokenNetwork(embedding, tuple(layers), head)

    def _embedding(self) -> Embedding:
        columns, counts = np.unique(self.columns, return_counts=True)
        inputs = np.full((len(columns), counts.max()), -1)
        inputs[np.arange(counts.max()) < counts[:, None]] = np.argsort(self.columns, kind="stable")
        weights = self.random.normal(size=(*inputs.shape, self.width))
        weights *= ((inputs >= 0) / np.sqrt(counts)[:, None])[:, :, None]
        # Each token starts out centred on a point of its own, which tells the columns apart.
        centres = self.random.normal(size=(len(columns), self.width))
        bias = centres - np.einsum("tf,tfw->tw", self.means[inputs], weights)
        return Embedding(inputs, 0.3 * weights, 0.3 * bias)

    def _affine(self, n_inputs: int, n_outputs: int, gain: float = 1.0) -> Affine:
        weights = self.random.normal(0, gain / n_inputs**0.5, (n_inputs, n_outputs))
        return Affine(weights, np.zeros(n_outputs))

    def _dense(self, *sizes: int) -> Network:
        hidden = [self._affine(*pair) for pair in pairwise(sizes[:-1])]
        return Network((*hidden, self._affine(sizes[-2], sizes[-1], gain=0.2)), "relu")
