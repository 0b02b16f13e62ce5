"""RLlib's DQN learner, with two corrections to its targets.

RLlib moves Q(s, a) towards the n-step target of double Q-learning. Here R is the discounted reward
of the next n steps (see `transitions`), s' the state after them, and Q' the target network:

    y = R + discount ** n * Q'(s', argmax_b Q(s', b))

In dispatching, one decision changes the final cost very little, and the instance changes it a lot.
So the differences between actions, which are all that a policy needs, are small beside the noise
in y. The first correction enlarges those differences, and the second removes noise.

**Advantage learning** (the setting `persistence`) lowers the target of an action by a share of its
action gap, which is how far its value lies below the best action's:

    y -= persistence * (max_b Q'(s, b) - Q'(s, a))

The best action's target is unchanged. The gaps of the others grow towards 1 / (1 - persistence)
times their true size, so an error in the values is less likely to change the choice.

**A control variate from common random numbers** (the setting `plays`). Each instance is played
several times, with different exploration. The transitions of these plays at one step form a group.
They face the same future events, so most of their temporal-difference error is shared, and says
nothing about the action. The group's mean error is therefore taken off each of its targets:

    y -= GROUP_ERROR_WEIGHT * mean over the group of (y - Q(s, a))

Both corrections are made by changing R before RLlib computes its loss.
"""

from collections.abc import Mapping
from typing import Any

import torch
from ray.rllib.algorithms.dqn.torch.dqn_torch_learner import DQNTorchLearner
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.utils.metrics import NUM_ENV_STEPS_SAMPLED_LIFETIME

from rl.dqn.replay import GROUP
from rl.rllib import follow_learning_rate

# At 1, the errors of each group would sum to zero, and nothing would hold the values' common level.
GROUP_ERROR_WEIGHT = 0.95

Tensors = Mapping[str, torch.Tensor]


class QLearner(DQNTorchLearner):
    def configure_optimizers_for_module(self, module_id: str, config: Any = None) -> None:
        parameters = [p for p in self.get_parameters(self.module[module_id]) if p.requires_grad]
        optimiser: torch.optim.Optimizer
        if config.learner_config_dict["optimiser"] == "rmsprop":
            optimiser = torch.optim.RMSprop(parameters)
        else:
            optimiser = torch.optim.Adam(parameters, fused=True)
        self.register_optimizer(
            module_id=module_id, optimizer=optimiser, params=parameters, lr_or_lr_schedule=config.lr
        )

    def compute_loss_for_module(
        self, *, module_id: str, config: Any, batch: Any, fwd_out: Any
    ) -> Any:
        rewards = batch["rewards"]
        persistence = config.learner_config_dict["persistence"]
        if persistence:
            module: Any = self.module[module_id].unwrapped()
            gaps = action_gaps(module.target(batch["obs"]), batch["actions"])
            rewards = rewards - persistence * gaps
        if GROUP in batch:
            group_errors = group_mean_errors(rewards, batch, fwd_out, config.gamma)
            rewards = rewards - GROUP_ERROR_WEIGHT * group_errors
        batch = {**batch, "rewards": rewards}
        return super().compute_loss_for_module(
            module_id=module_id, config=config, batch=batch, fwd_out=fwd_out
        )

    def before_gradient_based_update(self, *, timesteps: dict[str, Any]) -> None:
        super().before_gradient_based_update(timesteps=timesteps)
        follow_learning_rate(self, timesteps)

    def after_gradient_based_update(self, *, timesteps: dict[str, Any]) -> None:
        """Renew the target network on schedule, also in a training that was resumed.

        RLlib does not save when it last renewed it, so that is worked out from the update's number.
        """
        every = self.config.target_network_update_freq  # type: ignore[attr-defined]
        last = (timesteps[NUM_ENV_STEPS_SAMPLED_LIFETIME] - 1) // every * every
        self.last_update_ts_by_mid[DEFAULT_MODULE_ID] = last
        super().after_gradient_based_update(timesteps=timesteps)


def action_gaps(values: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
    """For each transition, how far its action's Q-value lies below the best action's."""
    return values.amax(1) - _value_of(values, actions)


@torch.no_grad()
def group_mean_errors(
    rewards: torch.Tensor, batch: Tensors, predictions: Tensors, discount: float
) -> torch.Tensor:
    """For each transition, the mean temporal-difference error of its group, itself included."""
    best_next = predictions["qf_next_preds"].argmax(1)
    next_values = _value_of(predictions["qf_target_next_preds"], best_next)
    goes_on = ~batch["terminateds"].bool()
    targets = rewards + discount ** batch["n_step"] * next_values * goes_on
    errors = targets - _value_of(predictions["qf_preds"], batch["actions"])
    same_group = (batch[GROUP][:, None] == batch[GROUP]).float()
    return same_group @ errors / same_group.sum(1)


def _value_of(values: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
    """From Q-values of the shape (row, action), the value of each row's own action."""
    return values.gather(1, actions.long()[:, None])[:, 0]
