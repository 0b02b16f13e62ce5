"""One training step of the tour network: first it imitates search, then it learns from itself."""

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
SAMPLES = 16
IMITATION_KEPT = 0.2  # of its weight; without it the scores run away, and tours are twice as poor


class TourLearner:
    def __init__(self, settings: LinkTraining, seed: int, worker: int, device: str) -> None:
        self.network = TourNetwork(settings.width, settings.depth).to(device)
        self.modules = [self.network]
        self._settings, self._seed, self._worker = settings, seed, worker

    def loss(self, graphs: Graphs, step: int) -> tuple[torch.Tensor, dict[str, float]]:
        links = list_links(graphs.distance)
        logits = self.network.logits(links)
        taught = torch.as_tensor(_taught(graphs, links)).to(logits)
        loss = binary_cross_entropy_with_logits(logits, taught, reduction="sum") / graphs.nodes
        if step > self._settings.imitation_share * self._settings.steps:
            rng = random_stream(self._seed, "samples", self._worker, step)
            noise = -np.log(rng.standard_exponential((SAMPLES, len(logits))))
            scores = logits.detach().double().cpu().numpy()
            gradient = policy_gradient(graphs.distance, links, scores, noise)
            loss = IMITATION_KEPT * loss + logits @ torch.as_tensor(gradient).to(logits)
        return loss / len(graphs), {"loss": loss.item() / len(graphs)}


def _taught(graphs: Graphs, links: TourLinks) -> Floats:
    """1 for the links of a searched tour; a half for both ways, if they are equally long."""
    tours = iterated_search(graphs, TEACHER_KICKS_PER_NODE * graphs.nodes)
    either_way = np.isclose(graphs.lengths(tours), graphs.lengths(tours[:, ::-1]))
    numbered = tours + graphs.nodes * np.arange(len(graphs))[:, None]
    following = np.empty(tours.size, np.int64)
    following[numbered] = np.roll(numbered, -1, 1)
    taken = (following[links.tail] == links.head).astype(float)
    return np.where(
        either_way[links.tail // graphs.nodes], (taken + taken[links.opposite]) / 2, taken
    )
