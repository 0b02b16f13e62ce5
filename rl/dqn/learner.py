"""RLlib's DQN learner, with the replay buffer on its device and three corrections to its targets.

Q(s, a) is moved towards the n-step target of double Q-learning. Here R is the discounted reward of
the next n steps (see `transitions`), s' the state after them, and Q' the target network:

    y = R + discount ** n * Q'(s', argmax_b Q(s', b))

In dispatching, one decision changes the final cost very little, and the instance changes it a lot.
So the differences between actions, which are all that a policy needs, are small beside the noise
in y. The first correction enlarges those differences, and the others remove noise and bias.

**Advantage learning** (the setting `persistence`) lowers the target of an action by a share of its
action gap, which is how far its value lies below the best action's:

    y -= persistence * (max_b Q'(s, b) - Q'(s, a))

The best action's target is unchanged. The gaps of the others grow towards 1 / (1 - persistence)
times their true size, and average the evidence of about so many target networks.

**A control variate from common random numbers** (the setting `plays`). Each instance is played
several times, with different exploration. The transitions of these plays at one step form a group.
They face the same future events, so most of their temporal-difference error is shared, and says
nothing about the action. The group's mean error is therefore taken off each of its targets:

    y -= GROUP_ERROR_WEIGHT * mean over the group of (y - Q(s, a))

**Behaviour dueling** (wherever transitions are shortlisted). An ordinary dueling network measures
advantages from their plain mean. It can then explain a state's value by the score of the candidate
that is usually picked there, which corrupts the scores. Here the mean is weighted by each action's
chance in the play that was recorded, so that no function of the state alone can move the scores.

A round's updates read nothing back from the device, so that a GPU never waits for the host.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torch.distributed as distributed
from ray.rllib.algorithms.dqn.torch.dqn_torch_learner import DQNTorchLearner
from ray.rllib.core import DEFAULT_MODULE_ID
from torch import Tensor
from torch.nn.functional import huber_loss

from rl.dqn.module import QNetwork
from rl.dqn.replay import GROUP, ROW, PrioritisedBuffer, ReplayBuffer, Sample
from rl.dqn.settings import DqnSettings
from rl.dqn.transitions import Batch

# At 1, the errors of each group would sum to zero, and nothing would hold the values' common level.
GROUP_ERROR_WEIGHT = 0.95


class QLearner(DQNTorchLearner):
    """Of several learners, each holds the whole buffer and takes its own part of every sample."""

    replay: ReplayBuffer

    @property
    def settings(self) -> DqnSettings:
        return self.config.learner_config_dict["settings"]

    def build(self) -> None:
        super().build()
        settings = self.settings
        size, plays, exponent = settings.replay_size, settings.plays, settings.priority_exponent
        if exponent:
            self.replay = PrioritisedBuffer(size, exponent, plays, self._device)
        else:
            self.replay = ReplayBuffer(size, plays, self._device)

    def configure_optimizers_for_module(self, module_id: str, config: Any = None) -> None:
        parameters = [p for p in self.get_parameters(self.module[module_id]) if p.requires_grad]
        optimiser: torch.optim.Optimizer
        if self.settings.optimiser == "rmsprop":
            optimiser = torch.optim.RMSprop(parameters, foreach=True)
        else:
            optimiser = torch.optim.AdamW(
                parameters, weight_decay=self.settings.weight_decay, fused=True
            )
        self.register_optimizer(
            module_id=module_id, optimizer=optimiser, params=parameters, lr_or_lr_schedule=config.lr
        )

    def learn(self, batches: Sequence[Batch], done: int, rate: float, seed: int) -> float:
        """Store the transitions, and take a round's updates after the `done` ones. Gives a loss."""
        settings = self.settings
        module: Any = self.module[DEFAULT_MODULE_ID].unwrapped()
        for batch in batches:
            self.replay.add(batch)
        if not self.replay.added:
            return 0.0
        self._optimiser.param_groups[0]["lr"] = rate
        groups = math.ceil(settings.batch_size / settings.learners / settings.plays)
        rank = distributed.get_rank() if settings.learners > 1 else 0
        shape = settings.updates_per_round, settings.learners, groups
        draws = np.random.default_rng(seed).random(shape)[:, rank]
        for update, own in enumerate(torch.tensor(draws, device=self._device), done + 1):
            samples = {DEFAULT_MODULE_ID: self.replay.sample(own)}
            losses = self.compute_losses(fwd_out=self.module.forward_train(samples), batch=samples)
            self.apply_gradients(self.compute_gradients(losses))
            if update % settings.target_every == 0:
                module.renew_target()
        return losses[DEFAULT_MODULE_ID].item()

    def compute_loss_for_module(
        self, *, module_id: str, config: Any, batch: Any, fwd_out: Any
    ) -> Any:
        module: Any = self.module[module_id].unwrapped()
        values = _value_of(fwd_out["qf_preds"], batch["actions"])
        with torch.no_grad():
            targets = corrected_targets(batch, values, module.online, module.target, self.settings)
            if isinstance(self.replay, PrioritisedBuffer):
                rows, errors = self._from_all(batch[ROW]), self._from_all(targets - values)
                self.replay.update_priorities(rows, errors)
        losses = huber_loss(values, targets, reduction="none", delta=self.settings.huber_delta)
        return (batch["weights"] * losses if "weights" in batch else losses).mean()

    def apply_gradients(self, gradients_dict: Any) -> None:
        """Like RLlib's, it zeroes a gradient that is not a number, but without a look at it."""
        for gradient in gradients_dict.values():
            gradient.nan_to_num_(posinf=0, neginf=0)
        self._optimiser.step()

    def replay_state(self) -> dict[str, Any]:
        return self.replay.state()

    def restore_replay(self, state: dict[str, Any]) -> None:
        self.replay.restore(state)

    @property
    def _optimiser(self) -> Any:
        return self.get_optimizer()

    def _from_all(self, own: Tensor) -> Tensor:
        """The values of all learners, so that their buffers stay alike."""
        if self.settings.learners == 1:
            return own
        parts = [torch.empty_like(own) for _ in range(self.settings.learners)]
        distributed.all_gather(parts, own)
        return torch.cat(parts)


def corrected_targets(
    batch: Sample, values: Tensor, online: QNetwork, target: QNetwork, settings: DqnSettings
) -> Tensor:
    """`values` has Q(s, a) for each transition."""
    targets = batch["rewards"]
    if "new_obs" in batch:
        ahead = target(batch["new_obs"])
        best = (online(batch["new_obs"]) if settings.double else ahead).argmax(1)
        shares = (settings.discount ** batch["n_step"]).masked_fill_(batch["terminateds"], 0)
        targets = targets.addcmul(shares, _value_of(ahead, best))
    if settings.persistence:
        gaps = action_gaps(target(batch["obs"]), batch["actions"])
        targets = targets - settings.persistence * gaps
    if GROUP in batch:
        shared = group_means(targets - values, batch[GROUP], settings.plays)
        targets = targets - GROUP_ERROR_WEIGHT * shared
    return targets


def action_gaps(values: Tensor, actions: Tensor) -> Tensor:
    """For each transition, how far its action's Q-value lies below the best action's."""
    return values.amax(1) - _value_of(values, actions)


def group_means(errors: Tensor, groups: Tensor, size: int) -> Tensor:
    """For each transition, its group's mean error. A group lies within one run of `size` rows."""
    groups = groups.view(-1, size)
    is_same = groups[:, :, None] == groups[:, None, :]
    return ((is_same * errors.view(-1, 1, size)).sum(2) / is_same.sum(2)).ravel()


def _value_of(values: Tensor, actions: Tensor) -> Tensor:
    """From Q-values of the shape (row, action), the value of each row's own action."""
    return values.gather(1, actions[:, None])[:, 0]
