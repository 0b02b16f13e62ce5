"""One step of the advantage actor-critic policy gradient (algorithm 2). It sees no optimum."""

import torch
from torch import Tensor

from data import random_seed
from matching.costs import UNASSIGNED, CostMatrices
from matching.networks.paper.decoding import decode
from matching.networks.paper.features import describe_links
from matching.networks.paper.masks import PartialAssignment
from matching.networks.paper.pgn import Critic, PointerNetwork
from matching.training_settings import PaperTraining

# Losses beyond this many mean link costs grow only as a logarithm, so that one missed request
# does not drown the small differences in the rest of the batch.
LINEAR_LOSS = 0.2


class ActorCritic:
    def __init__(self, settings: PaperTraining, seed: int, worker: int, device: str) -> None:
        self.network = PointerNetwork(settings.width).to(device)
        self.critic = Critic(settings.width).to(device)
        self.sampler = torch.Generator(device)
        self._seed = random_seed(seed, worker)
        self.modules = [self.network, self.critic]

    def loss(self, matrices: CostMatrices, step: int) -> tuple[Tensor, dict[str, Tensor]]:
        """The actor's and the critic's loss together, from one sampled plan for each instance."""
        self.sampler.manual_seed(self._seed + step)
        with self.sampler.device:  # new tensors are made on the network's device
            actor_loss, critic_loss = self._losses(matrices)
        return actor_loss + critic_loss, {"actor_loss": actor_loss, "critic_loss": critic_loss}

    def _losses(self, matrices: CostMatrices) -> tuple[Tensor, Tensor]:
        sampled, likeliest = PartialAssignment(matrices), PartialAssignment(matrices)
        worth = _worth_of_columns(sampled)
        expected = self.critic(describe_links(sampled), len(matrices))
        log_probability = decode(self.network, sampled, sampler=self.sampler)
        with torch.no_grad():
            decode(self.network, likeliest)
        # Instances differ far more than two plans for one instance do. Measuring a sample against
        # the actor's own likeliest plan removes that variance; the critic predicts what is left.
        excess = _net_cost(sampled, worth) - _net_cost(likeliest, worth)
        advantage = (excess / LINEAR_LOSS).asinh() - expected
        actor_loss = (advantage.detach() * log_probability).mean()  # Equation 5.16.
        critic_loss = advantage.square().mean()  # Equation 5.17.
        return actor_loss, critic_loss


def _worth_of_columns(start: PartialAssignment) -> Tensor:
    """The reward for filling a column: more than its dearest link, and a request above a slot."""
    slot = (start.cost.abs() * ~start.is_request).amax((1, 2)) + 1
    request = (start.cost.abs() * start.is_request).amax((1, 2)) + slot
    return torch.where(start.is_request, request[:, None], slot[:, None])


def _net_cost(state: PartialAssignment, worth: Tensor) -> Tensor:
    """The cost of each plan, less the rewards for the columns that it fills."""
    net = state.cost - worth[:, None, :]
    chosen = net.gather(2, state.column_of.clamp(min=0)[:, :, None]).squeeze(2)
    return chosen.where(state.column_of != UNASSIGNED, 0).sum(1)
