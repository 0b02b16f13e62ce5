"""Layers over a flat list of items, each of which belongs to one instance of a batch.

Most cells of a padded matrix are masked, so a list is about a tenth of the work.
"""

import torch
from torch import Tensor, nn


class Convolution(nn.Conv1d):
    """A 1-D convolution of width 1 along a list of (item, channel), with Xavier's weights."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, kernel_size=1)
        nn.init.xavier_uniform_(self.weight)

    def forward(self, items: Tensor) -> Tensor:
        # The same sums as torch's convolution, which is slow when the length changes every call.
        return nn.functional.linear(items, self.weight.squeeze(2), self.bias)


class Attention(nn.Module):
    """Scores each item against its instance's query: v · tanh(W [item; query])."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.item = Convolution(width, width)
        self.query = Convolution(width, width)
        self.score = Convolution(width, 1)

    def forward(self, items: Tensor, instance: Tensor, query: Tensor) -> Tensor:
        joined = self.item(items) + self.query(query).index_select(0, instance)
        return self.score(joined.tanh()).squeeze(1)


def sum_by_instance(values: Tensor, instance: Tensor, batch: int) -> Tensor:
    return values.new_zeros(batch, *values.shape[1:]).index_add(0, instance, values)


def log_softmax_by_instance(scores: Tensor, instance: Tensor, batch: int) -> Tensor:
    top = scores.new_full((batch,), -torch.inf).scatter_reduce(0, instance, scores.detach(), "amax")
    shifted = scores - top[instance]
    return shifted - sum_by_instance(shifted.exp(), instance, batch).index_select(0, instance).log()
