"""Builds assignments from the network's pointers: sampled, greedy, or top-k."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from matching.costs import CostMatrices
from matching.instances import Integers
from matching.networks.paper.features import EligibleLinks, describe_links
from matching.networks.paper.layers import Pointer, gumbel_noise
from matching.networks.paper.masks import PartialAssignment

CELLS_PER_PASS = 100_000


@dataclass(frozen=True)
class NetworkSolver:
    """A trained network as a `Solver`.

    `greedy` takes the likeliest link and asks the network again. `top-k` takes as many links as
    there are vehicles from one answer, likeliest first, and skips those that have been masked.
    """

    network: Pointer
    decoding: str = "greedy"

    @torch.inference_mode()
    def __call__(self, matrices: CostMatrices) -> Integers:
        _, rows, columns = matrices.cost.shape
        links_per_step = rows if self.decoding == "top-k" else 1
        size = max(1, CELLS_PER_PASS // max(1, rows * columns))
        parts = []
        for start in range(0, max(1, len(matrices)), size):
            state = PartialAssignment(matrices[start : start + size])
            decode(self.network, state, links_per_step=links_per_step)
            parts.append(state.column_of.numpy())
        return np.concatenate(parts)


def decode(
    network: Pointer,
    state: PartialAssignment,
    *,
    links_per_step: int = 1,
    sampler: torch.Generator | None = None,
) -> Tensor:
    """Complete the plans in `state`, and return the log-probability of each.

    With a `sampler`, links are drawn from the network's distribution. Without one, the likeliest
    are taken.
    """
    batch = len(state.cost)
    memory = torch.zeros(batch, network.width)
    log_probability = torch.zeros(batch)
    while state.open.any():
        links = describe_links(state)
        embedded = network.embed(links.static, links.dynamic)
        pointers = network(embedded, links.instance, memory)
        preference = pointers.detach()
        if sampler is not None:
            preference = preference + gumbel_noise(len(preference), sampler)
        for _ in range(links_per_step):
            taken = _take_best(state, links, preference)
            instance = links.instance[taken]
            log_probability = log_probability.index_add(0, instance, pointers[taken])
            remembered = network.decoder(embedded[taken], memory[instance])
            memory = memory.index_copy(0, instance, remembered)
    return log_probability


def _take_best(state: PartialAssignment, links: EligibleLinks, preference: Tensor) -> Tensor:
    """Take each instance's favourite among the links still open; return their places in `links`."""
    is_open = state.open.flatten(1)
    grid = torch.full(is_open.shape, -torch.inf)
    grid[links.instance, links.link] = preference
    favourite = grid.where(is_open, -torch.inf).argmax(1)
    chosen = (links.link == favourite[links.instance]) & is_open[links.instance, links.link]
    taken = chosen.nonzero().squeeze(1)
    state.take(links.instance[taken], links.link[taken])
    return taken
