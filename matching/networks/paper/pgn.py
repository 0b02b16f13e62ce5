"""The pointer generation network (the actor) and its critic."""

import torch
from torch import Tensor, nn

from matching.networks.paper.decoding import NetworkSolver
from matching.networks.paper.features import DYNAMIC_FEATURES, STATIC_FEATURES, EligibleLinks
from matching.networks.paper.layers import Pointer, critic_layers, sum_by_instance
from matching.solvers import Solver


class PointerNetwork(Pointer):
    """Points at the next link to take."""

    NAME = "pgn-paper"

    def __init__(self, width: int) -> None:
        super().__init__(STATIC_FEATURES, DYNAMIC_FEATURES, width, nn.LeakyReLU)
        self.sizes = {"width": width}

    def solver(self, decoding: str = "greedy") -> Solver:
        return NetworkSolver(self, decoding)


class Critic(nn.Module):
    """Predicts the actor's loss on an instance from its links."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = critic_layers(STATIC_FEATURES + DYNAMIC_FEATURES, width)

    def forward(self, links: EligibleLinks, batch: int) -> Tensor:
        values = self.layers(torch.cat([links.static, links.dynamic], dim=1)).squeeze(1)
        counts = sum_by_instance(torch.ones_like(values), links.instance, batch)
        return sum_by_instance(values, links.instance, batch) / counts.clamp(min=1)
