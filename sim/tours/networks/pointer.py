"""The thesis's pointer networks for tours: CBPN reads coordinates, and DBPN distances."""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from data import InputError
from matching.instances import Integers
from matching.networks.paper.layers import Pointer, gumbel_noise
from sim.tours.graphs import Graphs

ACTIVATIONS = (nn.ReLU, nn.Mish)
MAX_NODES = 2000


class Move(NamedTuple):
    """One step of every tour in a batch."""

    node: Tensor
    log_probability: Tensor
    seen: Tensor  # the features of the nodes that were open: (instance, open node, feature)


class TourPointer(Pointer):
    """Starts at node 0, and points at one open node after another."""

    NAME: ClassVar[str]
    STATIC: ClassVar[int]
    DYNAMIC: ClassVar[int]

    def __init__(self, width: int, mish: bool) -> None:
        super().__init__(self.STATIC, self.DYNAMIC, width, ACTIVATIONS[mish])
        self.sizes = {"width": width, "mish": mish}

    def read(self, graphs: Graphs) -> tuple[Tensor, Tensor]:
        """Features of each node, and of each node as seen from each other."""
        raise NotImplementedError

    def moves(self, graphs: Graphs, sampler: torch.Generator | None = None) -> Iterator[Move]:
        device = self.decoder.weight_hh.device
        static, between = (each.to(device) for each in self.read(graphs))
        batch = torch.arange(len(graphs), device=device)[:, None]
        here, memory = torch.zeros_like(batch), static.new_zeros(len(graphs), self.width)
        waiting = torch.arange(1, graphs.nodes, device=device).expand(len(graphs), -1)
        while count := waiting.shape[1]:
            own = static[batch, waiting]
            dynamic = torch.cat([between[batch, here, waiting], between[batch, waiting, 0]], 2)
            embedded = self.embed(own.flatten(0, 1), dynamic.flatten(0, 1))
            pointers = self(embedded, batch.repeat_interleave(count), memory)
            preference = pointers + gumbel_noise(len(pointers), sampler) if sampler else pointers
            choice = preference.view(-1, count).argmax(1, keepdim=True)
            here, taken = waiting.gather(1, choice), (batch * count + choice)[:, 0]
            yield Move(here[:, 0], pointers[taken], torch.cat([own, dynamic], 2))
            memory = self.decoder(embedded[taken], memory)
            is_before = torch.arange(count - 1, device=device) < choice
            waiting = torch.where(is_before, waiting[:, :-1], waiting[:, 1:])

    @torch.inference_mode()
    def tours(self, graphs: Graphs) -> Integers:
        if graphs.nodes > MAX_NODES:
            raise InputError(f"{self.NAME} takes up to {MAX_NODES:,} nodes")
        return tours_of([move.node for move in self.moves(graphs)])


class CoordinatePointer(TourPointer):
    NAME, STATIC, DYNAMIC = "cbpn", 2, 4

    def read(self, graphs: Graphs) -> tuple[Tensor, Tensor]:
        if graphs.point is None:
            raise InputError("cbpn reads coordinates, and this problem has only distances")
        centred = graphs.point - graphs.point.mean(1, keepdims=True)
        point = _in_units(torch.tensor(centred))
        return point, point[:, None] - point[:, :, None]


class DistancePointer(TourPointer):
    NAME, STATIC, DYNAMIC = "dbpn", 4, 4

    def read(self, graphs: Graphs) -> tuple[Tensor, Tensor]:
        distance = _in_units(torch.tensor(graphs.distance))
        both_ways = torch.stack([distance, distance.mT], 3)
        nearest = both_ways.kthvalue(2, dim=2).values  # the least is the node's own zero
        return torch.cat([both_ways.mean(2) - 1, nearest], 2), both_ways


def tours_of(nodes: list[Tensor]) -> Integers:
    return torch.stack([torch.zeros_like(nodes[0]), *nodes], 1).cpu().numpy()


def _in_units(values: Tensor) -> Tensor:
    return (values / values.abs().mean((1, 2), keepdim=True).clamp(min=1e-300)).float()
