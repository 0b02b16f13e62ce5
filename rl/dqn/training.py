"""Train a Q-network on a problem, and keep its best checkpoint."""

from typing import Any

from cluster import Pool
from data.snapshots import Snapshot
from rl.dqn.collector import Collector
from rl.dqn.settings import DqnSettings
from rl.ga.policies import with_planner
from rl.selection import Progress, Selection
from sim.terminal.generator import varied_terminal
from sim.terminal.policies.mch import tune_mch
from sim.terminal.problem import Problem

VALIDATION_TERMINALS = 10  # of a spread, beside the problem itself


def train_dqn(
    problem: Problem,
    settings: DqnSettings,
    pool: Pool,
    seed: int,
    progress: Progress,
    snapshot: Snapshot,
) -> Selection:
    import torch

    from rl.dqn.algorithm import build_algorithm

    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # batches this small gain nothing from threads, and actors need cores
    mch, count = tune_mch(problem, seed), settings.validation_instances
    selection: Selection = Selection(problem.draw("validation", count, seed), mch)
    for number in range(VALIDATION_TERMINALS if settings.spread else 0):
        other = varied_terminal(seed, "validation", number, settings.spread)
        selection.also_on(other.draw("validation", 1 + count // 8, seed), tune_mch(other, seed))
    collector = Collector(problem, mch, settings, pool, seed)

    def state() -> dict[str, Any]:
        best = getattr(selection.policy, "network", selection.policy)
        return {**selection.state(), "weights": dict(best.weights), "algorithm": algorithm.state()}

    algorithm = build_algorithm(settings, collector, seed)
    try:
        if saved := snapshot.load():
            selection.restore(saved, with_planner(collector.network(saved["weights"])))
            algorithm.go_on_from(saved["algorithm"])
        for round_ in range(algorithm.rounds_done + 1, settings.rounds + 1):
            algorithm.train()
            if round_ % settings.validate_every == 0 or round_ == settings.rounds:
                policy = with_planner(collector.network(algorithm.weights()))
                selection.offer(policy, round_, collector.episodes, loss=algorithm.loss)
                snapshot.save_if_due(state)
                progress(round_, selection)
    finally:
        algorithm.stop()
        torch.set_num_threads(threads)
    return selection
