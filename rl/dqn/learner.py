"""RLlib's DQN learner, with our optimisers and two corrections to its targets."""

from typing import Any

import torch
from ray.rllib.algorithms.dqn.torch.dqn_torch_learner import DQNTorchLearner
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.utils.metrics import NUM_ENV_STEPS_SAMPLED_LIFETIME

from rl.dqn.replay import GROUP
from rl.rllib import follow_learning_rate

LUCK_SHARE = 0.95  # of a group's mean error is forgiven; the rest still pins the level of values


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
        if persistence := config.learner_config_dict["persistence"]:
            module: Any = self.module[module_id].unwrapped()
            values = module.target(batch["obs"])
            rewards = rewards - persistence * (values.amax(1) - _of(values, batch["actions"]))
        if GROUP in batch:
            rewards = rewards - LUCK_SHARE * _luck(rewards, batch, fwd_out, config.gamma)
        batch = {**batch, "rewards": rewards}
        return super().compute_loss_for_module(
            module_id=module_id, config=config, batch=batch, fwd_out=fwd_out
        )

    def before_gradient_based_update(self, *, timesteps: dict[str, Any]) -> None:
        super().before_gradient_based_update(timesteps=timesteps)
        follow_learning_rate(self, timesteps)

    def after_gradient_based_update(self, *, timesteps: dict[str, Any]) -> None:
        """RLlib's state leaves out when the target was last renewed, so it is worked out here."""
        every = self.config.target_network_update_freq  # type: ignore[attr-defined]
        last = (timesteps[NUM_ENV_STEPS_SAMPLED_LIFETIME] - 1) // every * every
        self.last_update_ts_by_mid[DEFAULT_MODULE_ID] = last
        super().after_gradient_based_update(timesteps=timesteps)


@torch.no_grad()
def _luck(rewards: torch.Tensor, batch: Any, values: Any, discount: float) -> torch.Tensor:
    """For each row, the mean temporal-difference error of its group."""
    best = values["qf_next_preds"].argmax(1)
    ahead = discount ** batch["n_step"] * _of(values["qf_target_next_preds"], best)
    errors = (
        rewards + ahead * ~batch["terminateds"].bool() - _of(values["qf_preds"], batch["actions"])
    )
    together = (batch[GROUP][:, None] == batch[GROUP]).float()
    return together @ errors / together.sum(1)


def _of(values: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
    return values.gather(1, actions.long()[:, None])[:, 0]
