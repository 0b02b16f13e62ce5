"""The network that ppo_train.py saved, as an agent. Any file with `act` can be a policy."""

from pathlib import Path

import torch
from ray.rllib.core.rl_module import RLModule

actions = "heuristics"  # as in the environment that it was trained on
network = RLModule.from_checkpoint(Path("runs/ppo").resolve())


def act(observation, mask):
    outputs = network.forward_inference({"obs": torch.from_numpy(observation[None])})
    return int(outputs["action_dist_inputs"].argmax())
