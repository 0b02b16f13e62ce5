"""The fleet thesis's two pointer networks: `cbpn` reads coordinates, and `dbpn` distances."""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from data import InputError
from matching.instances import Integers
from matching.networks.paper.layers import Pointer, gumbel_noise
from sim.tours.graphs import Graphs

MAX_NODES = 2000


class Move(NamedTuple):
    """One step of every tour in a batch."""

    node: Tensor
    log_probability: Tensor
    features: Tensor  # (instance, node, feature), of the nodes that were still unvisited


class TourPointer(Pointer):
    """Starts at node 0, and points at one unvisited node after another."""

    NAME: ClassVar[str]
    STATIC: ClassVar[int]  # the number of features that a node has by itself
    DYNAMIC: ClassVar[int]  # and of those of its links from the current node, and to node 0

    def __init__(self, width: int, mish: bool) -> None:
        super().__init__(self.STATIC, self.DYNAMIC, width, nn.Mish if mish else nn.ReLU)
        self.sizes = {"width": width, "mish": mish}

    def features(self, graphs: Graphs) -> tuple[Tensor, Tensor]:
        """Features of the nodes, by (instance, node), and of the links, by (instance, from, to)."""
        raise NotImplementedError

    def moves(self, graphs: Graphs, sampler: torch.Generator | None = None) -> Iterator[Move]:
        """Each move takes the most likely node, or with a `sampler` it draws one."""
        device = self.decoder.weight_hh.device
        of_nodes, of_links = (each.to(device) for each in self.features(graphs))
        instance = torch.arange(len(graphs), device=device)[:, None]
        here = torch.zeros_like(instance)
        memory = of_nodes.new_zeros(len(graphs), self.width)
        unvisited = torch.arange(1, graphs.nodes, device=device).expand(len(graphs), -1)
        for count in range(graphs.nodes - 1, 0, -1):
            static = of_nodes[instance, unvisited]
            from_here = of_links[instance, here, unvisited]
            to_start = of_links[instance, unvisited, 0]
            dynamic = torch.cat([from_here, to_start], 2)
            embedded = self.embed(static.flatten(0, 1), dynamic.flatten(0, 1))
            log_probability = self(embedded, instance.repeat_interleave(count), memory)

            preference = log_probability
            if sampler is not None:
                preference = log_probability + gumbel_noise(len(log_probability), sampler)
            choice = preference.view(-1, count).argmax(1, keepdim=True)
            here = unvisited.gather(1, choice)
            chosen_row = (instance * count + choice)[:, 0]
            yield Move(here[:, 0], log_probability[chosen_row], torch.cat([static, dynamic], 2))

            memory = self.decoder(embedded[chosen_row], memory)
            is_before_choice = torch.arange(count - 1, device=device) < choice
            unvisited = torch.where(is_before_choice, unvisited[:, :-1], unvisited[:, 1:])

    @torch.inference_mode()
    def tours(self, graphs: Graphs) -> Integers:
        if graphs.nodes > MAX_NODES:
            raise InputError(f"{self.NAME} takes up to {MAX_NODES:,} nodes")
        return tours_of([move.node for move in self.moves(graphs)])


class CoordinatePointer(TourPointer):
    """Sees each node's x and y, and each link's differences in them."""

    NAME = "cbpn"
    STATIC = 2
    DYNAMIC = 4

    def features(self, graphs: Graphs) -> tuple[Tensor, Tensor]:
        if graphs.point is None:
            raise InputError("cbpn reads coordinates, and this problem has only distances")
        centred = graphs.point - graphs.point.mean(1, keepdims=True)
        point = _normalised(torch.tensor(centred))
        return point, point[:, None] - point[:, :, None]


class DistancePointer(TourPointer):
    """Sees each node's mean and least distance, and each link's length, all in both directions."""

    NAME = "dbpn"
    STATIC = 4
    DYNAMIC = 4

    def features(self, graphs: Graphs) -> tuple[Tensor, Tensor]:
        distance = _normalised(torch.tensor(graphs.distance))
        both_ways = torch.stack([distance, distance.mT], 3)
        nearest = both_ways.kthvalue(2, dim=2).values  # the least is the node's own zero
        return torch.cat([both_ways.mean(2) - 1, nearest], 2), both_ways


def tours_of(nodes: list[Tensor]) -> Integers:
    """Whole tours, from the nodes that the moves chose after node 0."""
    return torch.stack([torch.zeros_like(nodes[0]), *nodes], 1).cpu().numpy()


def _normalised(values: Tensor) -> Tensor:
    """Scale each instance so that its mean absolute value is 1."""
    return (values / values.abs().mean((1, 2), keepdim=True).clamp(min=1e-300)).float()
