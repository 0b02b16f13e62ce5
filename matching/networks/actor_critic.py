"""One step of the advantage actor-critic policy gradient (algorithm 2). It sees no optimum."""

import torch
from torch import Tensor, nn

from matching.costs import UNASSIGNED, CostMatrices
from matching.networks.decoding import decode
from matching.networks.features import describe_links
from matching.networks.links import PartialAssignment
from matching.networks.pgn import Critic, PointerNetwork
from matching.training_settings import TrainingSettings

GRADIENT_LIMIT = 1.0

# Losses beyond this many mean link costs grow only as a logarithm, so that one missed request
# does not drown the small differences in the rest of the batch.
LINEAR_LOSS = 0.2


class ActorCritic:
    def __init__(self, settings: TrainingSettings, seed: int) -> None:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.actor = PointerNetwork(settings.width)
            self.critic = Critic(settings.width)
        self.sampler = torch.Generator().manual_seed(seed)
        parameters = [*self.actor.parameters(), *self.critic.parameters()]
        self.optimizer = torch.optim.Adam(parameters, settings.learning_rate)
        self.schedule = torch.optim.lr_scheduler.CosineAnnealingLR(self.optimizer, settings.steps)

    def step(self, matrices: CostMatrices) -> dict[str, float]:
        """Sample one assignment per instance and learn from it. Returns the step's metrics."""
        sampled, likeliest = PartialAssignment(matrices), PartialAssignment(matrices)
        worth = _worth_of_columns(sampled)
        expected = self.critic(describe_links(sampled), len(matrices))
        log_probability = decode(self.actor, sampled, sampler=self.sampler)
        with torch.no_grad():
            decode(self.actor, likeliest)
        # Instances differ far more than two plans for one instance do. Measuring a sample against
        # the actor's own likeliest plan removes that variance; the critic predicts what is left.
        excess = _net_cost(sampled, worth) - _net_cost(likeliest, worth)
        advantage = (excess / LINEAR_LOSS).asinh() - expected
        actor_loss = (advantage.detach() * log_probability).mean()  # Equation 5.16.
        critic_loss = advantage.square().mean()  # Equation 5.17.
        self._descend(actor_loss + critic_loss)
        return {"actor_loss": actor_loss.item(), "critic_loss": critic_loss.item()}

    def _descend(self, loss: Tensor) -> None:
        self.optimizer.zero_grad()
        loss.backward()
        for network in (self.actor, self.critic):
            nn.utils.clip_grad_norm_(network.parameters(), GRADIENT_LIMIT)
        self.optimizer.step()
        self.schedule.step()


def _worth_of_columns(start: PartialAssignment) -> Tensor:
    """The reward for filling a column: more than its dearest link, and a request above a slot."""
    slot = (start.cost.abs() * ~start.is_request).amax((1, 2)) + 1
    request = (start.cost.abs() * start.is_request).amax((1, 2)) + slot
    return torch.where(start.is_request, request[:, None], slot[:, None])


def _net_cost(state: PartialAssignment, worth: Tensor) -> Tensor:
    net = state.cost - worth[:, None, :]
    chosen = net.gather(2, state.column_of.clamp(min=0)[:, :, None]).squeeze(2)
    return chosen.where(state.column_of != UNASSIGNED, 0).sum(1)
