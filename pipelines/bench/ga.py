"""What one GA call costs: as it is, with the surrogate, and with its fitness spread over Ray."""

import numpy as np

from cluster import RaySettings, connect
from pipelines.bench.timing import median_s
from pipelines.terminal.learners import PAPER_GA
from rl.ga.policies import FixedVision
from sim.decisions.plans import GaSettings
from sim.terminal import Episode, dataset
from sim.terminal.engine.model import Terminal
from sim.terminal.engine.state import State
from sim.terminal.episodes import choose
from sim.terminal.planning.plans import PlanEvaluator
from sim.terminal.policies.learned import Learned

VISION = 20
# For each size of GA: its settings, and the hidden layers of its surrogate.
SIZES = {
    "default": (GaSettings(), (32,)),
    "paper": (GaSettings().override(**PAPER_GA), (200, 300, 200)),
}


def measure(seed: int) -> dict[str, float]:
    episode = Episode(dataset("big-multi").draw("bench", 1, seed))
    for decision in range(60):
        episode.advance()
        episode.dispatch(decision % episode.terminal.cranes)
    episode.advance()
    moment = episode.terminal, episode.state

    def call_ms(settings: GaSettings) -> float:
        policy = Learned(FixedVision(VISION, settings))
        rule = policy.compiled(episode.terminal)
        choose(rule, *moment)  # this fills in the policy's view of the decision
        return 1000 * median_s(policy.decider(rule, *moment))

    figures = {}
    for name, (settings, hidden) in SIZES.items():
        figures[f"{name}_call_ms"] = call_ms(settings)
        figures[f"{name}_surrogate_call_ms"] = call_ms(settings.override(surrogate=hidden))
    plans = np.random.default_rng(seed).integers(episode.terminal.cranes, size=(60, VISION))
    figures["generation_of_60_ms"] = 1000 * median_s(lambda: _costs_s(plans, *moment))
    with connect(RaySettings()) as pool:
        parts = np.array_split(plans, max(1, pool.workers))
        figures["generation_on_ray_ms"] = 1000 * median_s(
            lambda: pool.map(_costs_s, parts, *moment)
        )
    return figures


def _costs_s(plans: np.ndarray, terminal: Terminal, state: State) -> np.ndarray:
    # Arrays from Ray are read-only.
    return PlanEvaluator(terminal, state, tail=0).costs(plans.copy())
