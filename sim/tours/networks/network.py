"""The link network of `matching`, adapted to score the links of a tour."""

import torch
from torch import Tensor, nn

from matching.instances import Integers
from matching.networks.link_network import Lines, LinkNetwork
from sim.tours.baselines.search import MOST_STARTS
from sim.tours.graphs import Graphs
from sim.tours.networks.links import FEATURES, TourLinks, list_links
from sim.tours.networks.walks import shortest_walks


class TourNetwork(LinkNetwork):
    """As in an assignment, a tour has one link in each row and each column of the matrix.

    Unlike an assignment, it never has both a link and its opposite. So before each layer, a link
    also takes in the state of its opposite.
    """

    NAME = "network"

    def __init__(self, width: int, depth: int) -> None:
        super().__init__(FEATURES, width, depth)
        self.sizes = {"width": width, "depth": depth}
        # Model files name their weights after this attribute.
        self.turns = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in range(depth))

    def logits(self, links: TourLinks) -> Tensor:
        features, tail, head, opposite = (
            torch.as_tensor(array, device=self.score.weight.device)
            for array in (links.features, links.tail, links.head, links.opposite)
        )
        leaving, entering = Lines(tail), Lines(head)
        states = self.embed(features)
        for from_opposite, layer in zip(self.turns, self.contests, strict=True):
            with_opposite = from_opposite(states.index_select(0, opposite)).add_(states)
            states = layer(with_opposite, leaving, entering)
        return self.logits_of(states)

    @torch.inference_mode()
    def tours(self, graphs: Graphs, starts: int = MOST_STARTS) -> Integers:
        links = list_links(graphs.distance)
        scores = self.logits(links).double().cpu().numpy()
        return shortest_walks(graphs.distance, links, scores, starts)
