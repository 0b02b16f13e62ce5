"""The link network, set to read any distance matrix."""

import torch
from torch import Tensor, nn

from matching.instances import Integers
from matching.networks.link_network import Lines, LinkNetwork
from sim.tours.baselines.search import MOST_STARTS
from sim.tours.graphs import Graphs
from sim.tours.networks.links import FEATURES, TourLinks, list_links
from sim.tours.networks.walks import shortest_walks


class TourNetwork(LinkNetwork):
    """As in an assignment, one link leaves each node and one enters it.

    A tour also never turns back, so before each layer a link takes in its opposite's state.
    """

    NAME = "network"

    def __init__(self, width: int, depth: int) -> None:
        super().__init__(FEATURES, width, depth)
        self.sizes = {"width": width, "depth": depth}
        self.turns = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in range(depth))

    def logits(self, links: TourLinks) -> Tensor:
        features, tail, head, opposite = (
            torch.as_tensor(array, device=self.score.weight.device) for array in links[:4]
        )
        leaving, entering = Lines(tail), Lines(head)
        states = self.embed(features)
        for turn, layer in zip(self.turns, self.contests, strict=True):
            states = layer(turn(states.index_select(0, opposite)).add_(states), leaving, entering)
        return self.logits_of(states)

    @torch.inference_mode()
    def tours(self, graphs: Graphs, starts: int = MOST_STARTS) -> Integers:
        links = list_links(graphs.distance)
        scores = self.logits(links).double().cpu().numpy()
        return shortest_walks(graphs.distance, links, scores, starts)
