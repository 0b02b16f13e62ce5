"""The pointer generation network (the actor) and its critic."""

import torch
from torch import Tensor, nn

from matching.networks.paper.decoding import NetworkSolver
from matching.networks.paper.features import DYNAMIC_FEATURES, STATIC_FEATURES, Links
from matching.networks.paper.layers import (
    Attention,
    Convolution,
    log_softmax_by_instance,
    sum_by_instance,
)
from matching.solvers import Solver

CRITIC_BOTTLENECK = 20


class PointerNetwork(nn.Module):
    """Points at the next link to take. No weight depends on the size of an instance."""

    NAME = "pgn-paper"

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width, self.sizes = width, {"width": width}
        self.static_embedding = Convolution(STATIC_FEATURES, width)
        self.dynamic_embedding = Convolution(DYNAMIC_FEATURES, width)
        self.mix = nn.Sequential(nn.LeakyReLU(), Convolution(width, width), nn.LeakyReLU())
        self.decoder = nn.GRUCell(width, width)
        self.alignment = Attention(width)
        self.pointer = Attention(width)

    def solver(self, decoding: str = "greedy") -> Solver:
        return NetworkSolver(self, decoding)

    def embed(self, links: Links) -> Tensor:
        return self.mix(self.static_embedding(links.static) + self.dynamic_embedding(links.dynamic))

    def forward(self, embedded: Tensor, instance: Tensor, memory: Tensor) -> Tensor:
        """The log-probability of each link, given the decoder's memory of those already taken."""
        batch = len(memory)
        alignment = self.alignment(embedded, instance, memory)  # Equation 5.4.
        attention = log_softmax_by_instance(alignment, instance, batch).exp()  # Equation 5.3.
        context = sum_by_instance(attention[:, None] * embedded, instance, batch)  # Equation 5.5.
        scores = self.pointer(embedded, instance, context)  # Equation 5.7.
        return log_softmax_by_instance(scores, instance, batch)  # Equation 5.6.


class Critic(nn.Module):
    """Predicts the actor's loss on an instance from its links (equations 5.13 to 5.15)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Convolution(STATIC_FEATURES + DYNAMIC_FEATURES, width),
            nn.ReLU(),
            Convolution(width, CRITIC_BOTTLENECK),
            nn.ReLU(),
            Convolution(CRITIC_BOTTLENECK, 1),
        )

    def forward(self, links: Links, batch: int) -> Tensor:
        values = self.layers(torch.cat([links.static, links.dynamic], dim=1)).squeeze(1)
        counts = sum_by_instance(torch.ones_like(values), links.instance, batch)
        return sum_by_instance(values, links.instance, batch) / counts.clamp(min=1)
