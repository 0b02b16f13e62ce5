"""The compiled simulator against the SimPy model, both dispatching the big set by mch."""

from pipelines.bench.timing import median_s
from sim.terminal.engine.simpy_model import SimpyTerminal, mch_rule
from sim.terminal.generator import dataset
from sim.terminal.policies.mch_tuning import tune_mch

EPISODES, SIMPY_EPISODES = 2000, 20


def measure(seed: int) -> dict[str, float]:
    problem = dataset("big")
    mch, instances = tune_mch(problem, seed), problem.draw("bench", EPISODES, seed)
    shifts = [instances.one(index) for index in range(SIMPY_EPISODES)]
    ours_s = median_s(lambda: mch.run(instances)) / EPISODES
    simpy_s = median_s(lambda: [SimpyTerminal(*s, mch_rule(mch)) for s in shifts]) / SIMPY_EPISODES
    return {
        "heuray_us_per_episode": 1e6 * ours_s,
        "simpy_us_per_episode": 1e6 * simpy_s,
        "speedup": simpy_s / ours_s,
    }
