"""Networks that see a row as a sequence of vectors, with one token for each column."""

import numpy as np

from automl.core.arrays import Array
from automl.core.plain import plain
from automl.runtime.batches import in_batches
from automl.runtime.forms import Network
from automl.runtime.steps import Affine, Step

LEAST_VARIANCE = 1e-5


def _normalised(tokens: Array) -> Array:
    centred = tokens - tokens.mean(axis=2, keepdims=True)
    return centred / np.sqrt((centred**2).mean(axis=2, keepdims=True) + LEAST_VARIANCE)


def _to_each(step: Step, tokens: Array) -> Array:
    return step(tokens.reshape(-1, tokens.shape[2])).reshape(*tokens.shape[:2], -1)


@plain("embedding")
class Embedding:
    """Each token is an affine function of its own column's features."""

    inputs: Array  # a row per token: its features, filled out with -1
    weights: Array  # tokens by features by width
    bias: Array  # tokens by width

    def __call__(self, x: Array) -> Array:
        features = np.column_stack([x, np.zeros(len(x))])[:, self.inputs]
        return (features.swapaxes(0, 1) @ self.weights).swapaxes(0, 1) + self.bias


@plain("convolution")
class Convolution:
    """One small network slides along the tokens, with zeros past both ends."""

    reach: int  # tokens that it sees to each side
    network: Network  # of those tokens, end to end

    def __call__(self, tokens: Array) -> Array:
        padded = np.pad(tokens, ((0, 0), (self.reach, self.reach), (0, 0)))
        shifted = [padded[:, i : i + tokens.shape[1]] for i in range(2 * self.reach + 1)]
        return _to_each(self.network, np.concatenate(shifted, axis=2))


@plain("attention")
class Attention:
    """Scaled dot-product self-attention."""

    n_heads: int
    projection: Affine  # to queries, keys and values, each with its heads end to end
    merge: Affine

    def __call__(self, tokens: Array) -> Array:
        parts = _to_each(self.projection, tokens).reshape(*tokens.shape[:2], 3, self.n_heads, -1)
        queries, keys, values = parts.transpose(2, 0, 3, 1, 4)
        affinities = queries @ keys.swapaxes(2, 3) / np.sqrt(keys.shape[3])
        shares = np.exp(affinities - affinities.max(axis=3, keepdims=True))
        gathered = shares @ values / shares.sum(axis=3, keepdims=True)
        return _to_each(self.merge, gathered.swapaxes(1, 2).reshape(tokens.shape))


@plain("token_network")
class TokenNetwork:
    """Each layer reads the normalised tokens and adds to them; the head reads them end to end."""

    embedding: Embedding
    layers: tuple[Convolution | Attention, ...]
    head: Network

    def __call__(self, x: Array) -> Array:
        return in_batches(self._scores, x, 4 * self.embedding.bias.size)

    def _scores(self, x: Array) -> Array:
        tokens = self.embedding(x)
        for layer in self.layers:
            tokens = tokens + layer(_normalised(tokens))
        return self.head(_normalised(tokens).reshape(len(x), -1))
