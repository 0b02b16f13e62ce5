import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from sim.terminal.env import TerminalEnv
from sim.terminal.features import FEATURES
from sim.terminal.generator import dataset


def test_it_is_a_gymnasium_environment_with_the_thesis_state_and_actions():
    env = TerminalEnv(dataset("small"))
    check_env(env, skip_render_check=True)
    assert env.action_space.n == 10
    assert env.observation_space.shape == (4 * 4 + 10,)


def test_it_is_registered_and_takes_one_config_as_rllib_passes_it():
    config = {"problem": "big", "actions": "queues"}
    for env in (gym.make("heuray/Terminal-v0", **config), TerminalEnv(config)):
        observation, info = env.reset(seed=0)
        assert observation.shape == (6, len(FEATURES))
        assert env.action_space.contains(env.action_space.sample(mask=info["action_mask"]))


@pytest.mark.parametrize("seed", range(8))
def test_rewards_sum_to_the_objective(random_problem, seed):
    env = TerminalEnv(random_problem(seed), "queues")
    (_, info), rewards, done = env.reset(seed=seed), [], False
    while not done:
        action = env.np_random.choice(np.flatnonzero(info["action_mask"]))
        _, reward, done, _, info = env.step(action)
        rewards.append(reward)
    assert max(rewards) <= 1e-9
    assert sum(rewards) == pytest.approx(-env.episode.outcome()["crane_idle_s"])
