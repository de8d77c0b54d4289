"""Trains a TokenNetwork on PyTorch: the runtime's own form, with tensors in place of its arrays."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from torch.optim.adamw import adamw

from automl.core.arrays import Array
from automl.core.plain import flatten, rebuild
from automl.learners.losses import SmoothLoss
from automl.learners.networks.schedule import Schedule, averaging_pull
from automl.runtime.forms import Network
from automl.runtime.steps import Affine
from automl.runtime.tokens import LEAST_VARIANCE, Attention, Convolution, Embedding, TokenNetwork


def forward(form: Any, x: Any) -> Any:
    """What calling the form does, for one that holds tensors."""
    match form:
        case Affine(weights, bias):
            return x @ weights + bias
        case Network(layers):
            for layer in layers[:-1]:
                x = forward(layer, x).relu()
            return forward(layers[-1], x)
        case Embedding(inputs, weights, bias):
            features = functional.pad(x, (0, 1))[:, inputs]
            return torch.einsum("rtf,tfw->rtw", features, weights).contiguous() + bias
        case Convolution(0, network):
            return forward(network, x)
        case Convolution(reach, network):
            padded = functional.pad(x, (0, 0, reach, reach))
            shifted = [padded[:, i : i + x.shape[1]] for i in range(2 * reach + 1)]
            return forward(network, torch.cat(shifted, dim=2))
        case Attention(n_heads, projection, merge):
            parts = forward(projection, x).unflatten(2, (3, n_heads, -1)).permute(2, 0, 3, 1, 4)
            gathered = functional.scaled_dot_product_attention(*parts)
            return forward(merge, gathered.transpose(1, 2).flatten(2))
    tokens = forward(form.embedding, x)
    for layer in form.layers:
        tokens = tokens + forward(layer, _normalised(tokens))
    return forward(form.head, _normalised(tokens).flatten(1))


def _normalised(tokens: Any) -> Any:
    return functional.layer_norm(tokens, tokens.shape[2:], eps=LEAST_VARIANCE)


def _row_losses(loss: SmoothLoss, scores: Any, targets: Any) -> Any:
    if loss == "squared":
        return (scores - targets).square()
    if loss == "absolute":
        return functional.smooth_l1_loss(scores, targets, reduction="none", beta=0.1)
    if scores.shape[1] == 1:
        return functional.binary_cross_entropy_with_logits(scores, targets, reduction="none")
    return functional.cross_entropy(scores, targets, reduction="none")


def as_tensor(array: Any) -> Any:
    """A copy, on the GPU if there is one."""
    dtype = torch.float32 if array.dtype.kind == "f" else None
    return torch.tensor(array, dtype=dtype, device="cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def _one_thread() -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


class _AdamW:
    """On PyTorch's bare update, since its optimiser classes take seconds to import a compiler."""

    def __init__(self, tensors: list[Any], weight_decay: float) -> None:
        self.tensors, self.weight_decay = tensors, weight_decay
        self.first, self.second = ([torch.zeros_like(t) for t in tensors] for _ in range(2))
        self.counts = [tensor.new_zeros(()) for tensor in tensors]

    def step(self, loss: Any, rate: float) -> None:
        gradients = [gradient.contiguous() for gradient in torch.autograd.grad(loss, self.tensors)]
        with torch.no_grad():
            adamw(
                *(self.tensors, gradients, self.first, self.second, [], self.counts),
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.99,
                lr=rate,
                weight_decay=self.weight_decay,
                eps=1e-8,
                maximize=False,
            )


@dataclass(kw_only=True)
class TorchTrainer:
    """Trains by AdamW. The model is a running average of its weights.

    All chance comes from `random`, so PyTorch's global generator is never drawn from.
    """

    untrained: TokenNetwork
    loss: SmoothLoss
    learning_rate: float
    weight_decay: float
    epochs: int
    batch_size: int
    random: np.random.Generator

    def train(
        self, x: Array, targets: Array, weights: Array | None, deadline: float = math.inf
    ) -> Iterator[tuple[int, TokenNetwork]]:
        """Yield the network at each checkpoint, for as long as the caller wants more."""
        layout, arrays = flatten(self.untrained)
        tensors, averages = ([as_tensor(array) for array in arrays] for _ in range(2))
        learnt = [tensor.requires_grad_() for tensor in tensors if tensor.is_floating_point()]
        averaged = [average for average in averages if average.is_floating_point()]
        network = rebuild(layout, tensors.__getitem__)
        optimiser = _AdamW(learnt, self.weight_decay)
        row_weights = np.ones(len(x)) if weights is None else weights / weights.mean()
        inputs, wanted, shares = map(as_tensor, (x, targets.astype(float), row_weights))

        schedule = self.schedule = Schedule(len(x), self.batch_size, self.epochs, deadline)
        with _one_thread():
            for rows in map(as_tensor, schedule.batches(self.random)):
                losses = _row_losses(self.loss, forward(network, inputs[rows]), wanted[rows])
                loss = (losses.flatten() * shares[rows]).mean()
                optimiser.step(loss, self.learning_rate * schedule.pace)
                for average, tensor in zip(averaged, learnt, strict=True):
                    average.lerp_(tensor.detach(), averaging_pull(schedule.n_steps_taken))
                for percent in schedule.checkpoints_passed():
                    copies = [average.cpu().numpy().copy() for average in averages]
                    yield percent, rebuild(layout, copies.__getitem__)
