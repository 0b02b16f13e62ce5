"""Layers over a flat list of items, each of which belongs to one instance of a batch.

Most cells of a padded matrix are masked, so such a list needs about a tenth of the work.
"""

import torch
from torch import Tensor, nn

CRITIC_BOTTLENECK = 20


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


class Pointer(nn.Module):
    """Points at the next item to take. No weight depends on the number of items."""

    def __init__(self, static: int, dynamic: int, width: int, activation: type[nn.Module]) -> None:
        super().__init__()
        self.width = width
        self.static_embedding = Convolution(static, width)
        self.dynamic_embedding = Convolution(dynamic, width)
        self.mix = nn.Sequential(activation(), Convolution(width, width), activation())
        self.decoder = nn.GRUCell(width, width)
        self.alignment = Attention(width)
        self.pointer = Attention(width)

    def embed(self, static: Tensor, dynamic: Tensor) -> Tensor:
        return self.mix(self.static_embedding(static) + self.dynamic_embedding(dynamic))

    def forward(self, embedded: Tensor, instance: Tensor, memory: Tensor) -> Tensor:
        """The log-probability of each item, given the decoder's memory of those already taken."""
        batch = len(memory)
        alignment = self.alignment(embedded, instance, memory)  # Equation 5.4.
        attention = log_softmax_by_instance(alignment, instance, batch).exp()  # Equation 5.3.
        context = sum_by_instance(attention[:, None] * embedded, instance, batch)  # Equation 5.5.
        scores = self.pointer(embedded, instance, context)  # Equation 5.7.
        return log_softmax_by_instance(scores, instance, batch)  # Equation 5.6.


def critic_layers(features: int, width: int) -> nn.Sequential:
    """One value for each item (equations 5.13 to 5.15)."""
    return nn.Sequential(
        Convolution(features, width),
        nn.ReLU(),
        Convolution(width, CRITIC_BOTTLENECK),
        nn.ReLU(),
        Convolution(CRITIC_BOTTLENECK, 1),
    )


def gumbel_noise(count: int, sampler: torch.Generator) -> Tensor:
    """The largest of log-probability plus this noise is a draw from the distribution."""
    uniform = torch.rand(count, generator=sampler, device=sampler.device)
    return -(-uniform.clamp(min=torch.finfo().tiny).log()).log()


def sum_by_instance(values: Tensor, instance: Tensor, batch: int) -> Tensor:
    return values.new_zeros(batch, *values.shape[1:]).index_add(0, instance, values)


def log_softmax_by_instance(scores: Tensor, instance: Tensor, batch: int) -> Tensor:
    top = scores.new_full((batch,), -torch.inf).scatter_reduce(0, instance, scores.detach(), "amax")
    shifted = scores - top[instance]
    return shifted - sum_by_instance(shifted.exp(), instance, batch).index_select(0, instance).log()
