"""The loss of the pointer networks: an actor-critic policy gradient, which needs no known tours.

The network, or actor, samples a tour. A critic estimates the length that is left, and a move is
made more likely if the tour turns out shorter than that. Equations are those of the fleet thesis.
"""

import torch

from data import random_seed
from matching.instances import Floats, Integers
from matching.networks.paper.layers import critic_layers
from sim.tours.graphs import Graphs
from sim.tours.networks.pointer import CoordinatePointer, DistancePointer, tours_of
from sim.tours.settings import PointerTraining


class TourActorCritic:
    def __init__(self, settings: PointerTraining, seed: int, worker: int, device: str) -> None:
        kind = CoordinatePointer if settings.NETWORK == CoordinatePointer.NAME else DistancePointer
        self.network = kind(settings.width, settings.activation == "mish").to(device)
        self.critic = critic_layers(kind.STATIC + kind.DYNAMIC + 1, settings.width).to(device)
        self.modules = [self.network, self.critic]
        self._has_advantage_per_move = settings.loss == "aacel"
        self._seed = random_seed(seed, worker)
        self._sampler = torch.Generator(device)

    def loss(self, graphs: Graphs, step: int) -> tuple[torch.Tensor, dict[str, torch.Tensor]]:
        """The plain loss weighs all of a tour's moves by one advantage (equation 5.16).

        The loss `aacel` adds up the moves' cross-entropies, and weighs each by the advantage of
        the rest of the tour. An advantage here is a length, so a lower one is better.
        """
        moves = list(self.network.moves(graphs, self._sampler.manual_seed(self._seed + step)))
        log_probability = torch.stack([move.log_probability for move in moves], 1)
        judged = moves if self._has_advantage_per_move else moves[:1]
        expected = torch.stack([self._estimate(move.features, graphs.nodes) for move in judged], 1)
        tours = tours_of([move.node for move in moves])
        left = _length_left(graphs, tours)[:, : len(judged)]
        advantage = torch.tensor(left).to(expected) - expected
        actor_loss = (advantage.detach() * log_probability).sum(1).mean()
        critic_loss = advantage.square().mean()  # Equation 5.17.
        return actor_loss + critic_loss, {"actor_loss": actor_loss, "critic_loss": critic_loss}

    def _estimate(self, features: torch.Tensor, nodes: int) -> torch.Tensor:
        """The critic's estimate of the length that is left, from the unvisited nodes' features."""
        unvisited = features.shape[1]
        unvisited_share = torch.full_like(features[..., :1], unvisited / nodes)
        values = self.critic(torch.cat([features, unvisited_share], 2))
        # A short tour's length grows with the square root of its legs, one of which leads home.
        return values.mean((1, 2)) * (unvisited + 1) ** 0.5


def _length_left(graphs: Graphs, tours: Integers) -> Floats:
    """The length of the rest of the tour before each move, in units of the mean distance."""
    left = graphs.legs(tours)[:, ::-1].cumsum(1)[:, ::-1]
    return left / graphs.distance.mean((1, 2))[:, None]
