"""Time whole training rounds of our DQN against those of RLlib's own.

Both train the same flat 128x128 network on the small set at batch 256, in one process with one
thread, and both take 32 environment steps for each update.
"""

from cluster import Pool, RaySettings, connect
from pipelines.bench.timing import median_s
from pipelines.terminal.learners import learner
from rl import Selection
from rl.dqn.collector import Collector
from rl.survey import Survey
from sim.terminal.env import TerminalEnv
from sim.terminal.features import THESIS_FEATURES
from sim.terminal.generator import dataset

BATCH = 256
STEPS_PER_UPDATE = 32
UPDATES = 36  # in one timed round
NETWORK = {"shape": "flat", "features": THESIS_FEATURES, "hidden": (128, 128), "dueling": False}


def measure(seed: int) -> dict[str, float]:
    with connect(RaySettings(workers=1)):
        import torch

        torch.set_num_threads(1)
        ours = _our_updates_per_s(seed)
        stock = _stock_updates_per_s(seed)
    return {"heuray_updates_per_s": ours, "stock_updates_per_s": stock, "speedup": ours / stock}


def _our_updates_per_s(seed: int) -> float:
    from rl.dqn.algorithm import running_algorithm

    problem = dataset("small").tuned(seed)
    settings = learner(
        "drl-hh",
        network=NETWORK,
        batch_size=BATCH,
        n_step=1,
        priority_exponent=0,
        updates_per_round=UPDATES,
        decisions_per_round=UPDATES * STEPS_PER_UPDATE,
    )
    survey = Survey.of(problem, seed)
    network = settings.first_network(problem, survey, Selection.of(problem, 2, seed), seed)
    collector = Collector(problem, survey, network, settings, Pool(), seed)
    with running_algorithm(settings, collector, seed) as algorithm:
        return UPDATES / median_s(algorithm.train)


def _stock_updates_per_s(seed: int) -> float:
    from ray.rllib.algorithms.dqn import DQNConfig

    from rl.dqn.algorithm import StockDqn

    config = (
        DQNConfig()
        .environment(TerminalEnv)
        .env_runners(num_env_runners=0, rollout_fragment_length=STEPS_PER_UPDATE)
        .rl_module(model_config={"fcnet_hiddens": [128, 128], "head_fcnet_hiddens": []})
        .training(
            train_batch_size_per_learner=BATCH,
            dueling=False,
            num_steps_sampled_before_learning_starts=0,
            replay_buffer_config={"type": "EpisodeReplayBuffer", "capacity": 200_000},
        )
        .reporting(
            min_time_s_per_iteration=0,
            min_sample_timesteps_per_iteration=UPDATES * STEPS_PER_UPDATE,
        )
        .debugging(seed=seed, log_level="ERROR")
    )
    return UPDATES / median_s(StockDqn(config).train)
