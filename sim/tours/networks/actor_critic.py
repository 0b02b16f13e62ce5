"""One step of the actor-critic policy gradient for CBPN and DBPN. It sees no optimum."""

import numpy as np
import torch

from data import random_seed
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
        self._accumulates, self._seed = settings.loss == "aacel", random_seed(seed, worker)
        self._sampler = torch.Generator(device)

    def loss(self, graphs: Graphs, step: int) -> tuple[torch.Tensor, dict[str, float]]:
        """The plain loss weighs all of a tour's moves by one advantage (equation 5.16).

        AACEL adds up the moves' cross-entropies, each weighed by the advantage of what is left.
        """
        moves = list(self.network.moves(graphs, self._sampler.manual_seed(self._seed + step)))
        log_probability = torch.stack([move.log_probability for move in moves], 1)
        judged = moves if self._accumulates else moves[:1]
        expected = torch.stack([self._expected(move.seen, graphs.nodes) for move in judged], 1)
        left = _length_left(graphs, tours_of([move.node for move in moves]))[:, : len(judged)]
        advantage = torch.tensor(left).to(expected) - expected
        actor_loss = (advantage.detach() * log_probability).sum(1).mean()
        critic_loss = advantage.square().mean()  # Equation 5.17.
        parts = {"actor_loss": actor_loss.item(), "critic_loss": critic_loss.item()}
        return actor_loss + critic_loss, parts

    def _expected(self, seen: torch.Tensor, nodes: int) -> torch.Tensor:
        """The critic's guess at the length left: a sum over the open nodes, and the way home."""
        open_share = torch.full_like(seen[..., :1], seen.shape[1] / nodes)
        values = self.critic(torch.cat([seen, open_share], 2))
        return values.mean((1, 2)) * (seen.shape[1] + 1) ** 0.5


def _length_left(graphs: Graphs, tours: np.ndarray) -> np.ndarray:
    """Before each move, in mean distances."""
    legs = graphs.distance[np.arange(len(graphs))[:, None], tours, np.roll(tours, -1, 1)]
    return legs[:, ::-1].cumsum(1)[:, ::-1] / graphs.distance.mean((1, 2))[:, None]
