"""The loss of the link network.

At first the network only imitates a teacher, iterated local search: it learns to say which links
are in the teacher's tour. Later it mostly follows the policy gradient of its own sampled tours.
"""

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from data import random_stream
from matching.instances import Floats
from sim.tours.baselines.search import iterated_search
from sim.tours.graphs import Graphs
from sim.tours.networks.links import TourLinks, list_links
from sim.tours.networks.network import TourNetwork
from sim.tours.networks.walks import policy_gradient
from sim.tours.settings import LinkTraining

TEACHER_KICKS_PER_NODE = 2
SAMPLES = 16  # tours of each graph, for the policy gradient

# The weight of imitation beside the policy gradient. With none, the scores grow without bound, and
# the tours are twice as poor.
IMITATION_WEIGHT = 0.2


class TourLearner:
    def __init__(self, settings: LinkTraining, seed: int, worker: int, device: str) -> None:
        self.network = TourNetwork(settings.width, settings.depth).to(device)
        self.modules = [self.network]
        self._settings = settings
        self._seed = seed
        self._worker = worker

    def loss(self, graphs: Graphs, step: int) -> tuple[torch.Tensor, dict[str, torch.Tensor]]:
        links = list_links(graphs.distance)
        logits = self.network.logits(links)
        targets = torch.as_tensor(_imitation_targets(graphs, links)).to(logits)
        loss = binary_cross_entropy_with_logits(logits, targets, reduction="sum") / graphs.nodes
        if step > self._settings.imitation_share * self._settings.steps:
            rng = random_stream(self._seed, "samples", self._worker, step)
            gumbel_noise = -np.log(rng.standard_exponential((SAMPLES, len(logits))))
            scores = logits.detach().double().cpu().numpy()
            gradient = policy_gradient(graphs.distance, links, scores, gumbel_noise)
            # This product's gradient by the logits is `gradient`, which torch carries onwards.
            loss = IMITATION_WEIGHT * loss + logits @ torch.as_tensor(gradient).to(logits)
        loss = loss / len(graphs)
        return loss, {"loss": loss}


def _imitation_targets(graphs: Graphs, links: TourLinks) -> Floats:
    """1 for each link of the teacher's tour, and 0 for the others.

    If the tour is just as long backwards, its links and their opposites each get a half.
    """
    tours = iterated_search(graphs, TEACHER_KICKS_PER_NODE * graphs.nodes)
    is_reversible = np.isclose(graphs.lengths(tours), graphs.lengths(tours[:, ::-1]))
    batch_nodes = tours + graphs.nodes * np.arange(len(graphs))[:, None]
    following = np.empty(tours.size, np.int64)
    following[batch_nodes] = np.roll(batch_nodes, -1, 1)
    taken = (following[links.tail] == links.head).astype(float)
    graph_of_link = links.tail // graphs.nodes
    return np.where(is_reversible[graph_of_link], (taken + taken[links.opposite]) / 2, taken)
