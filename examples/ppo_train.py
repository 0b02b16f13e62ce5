"""Train stock RLlib PPO on the terminal, and put it into the comparison.

python examples/ppo_train.py [ITERATIONS]      (each has 4,000 dispatches)
heuray terminal evaluate --policy examples/ppo_agent.py --policy least-wait
"""

import sys
from math import inf
from pathlib import Path

from ray.rllib.algorithms.ppo import PPOConfig

import sim.terminal.env  # noqa: F401, which registers the environment
from cluster import connect

iterations = int(sys.argv[1]) if len(sys.argv) > 1 else 50
config = (
    PPOConfig()
    .environment("heuray/Terminal-v0", env_config={"problem": "small", "actions": "heuristics"})
    .env_runners(num_env_runners=0)  # the environment is registered only in this process
    .training(num_epochs=8, lr=3e-4, vf_clip_param=inf)  # returns are thousands of seconds
    .debugging(seed=0)
)
with connect():
    ppo = config.build_algo()
    for _ in range(iterations):
        mean_return = ppo.train()["env_runners"]["episode_return_mean"]
        print(f"Idle time: {-mean_return:.0f} s")
    ppo.get_module().save_to_path(Path("runs/ppo").resolve())
    ppo.stop()
