"""Evolve a dispatch formula (thesis algorithm 12)."""

import random
from dataclasses import replace
from typing import Any

from cluster import Pool
from data.snapshots import Snapshot
from rl.evolution import seeded_deap
from rl.gp.fitness import Fitness
from rl.gp.settings import GpSettings
from rl.gp.simplify import prune
from rl.gp.trees import Breeder
from rl.selection import Progress, Selection
from sim.terminal.policies.formula import Formula
from sim.terminal.policies.mch import tune_mch
from sim.terminal.problem import Problem

PRUNING_INSTANCES = 200


def train_gp(
    problem: Problem,
    settings: GpSettings,
    pool: Pool,
    seed: int,
    progress: Progress,
    snapshot: Snapshot,
) -> Selection[Formula]:
    """Each generation's best formula is offered for selection, and the winner is then pruned."""
    mch = tune_mch(problem, seed)
    selection = Selection[Formula](
        problem.draw("validation", settings.validation_instances, seed), mch
    )
    node_cost_s = settings.size_penalty_pct / 100 * selection.baseline["crane_idle_s"].mean()

    def fitness_on(count: int, first: int) -> Fitness:
        instances = problem.draw("train", count, seed, first)
        return Fitness(instances, mch, settings.makespan_weight, pool)

    def state() -> dict[str, Any]:
        return {
            **selection.state(),
            "formula": selection.policy.tokens,
            "population": [tree.tokens() for tree in trees],
            "known": [] if settings.fresh_instances else list(fitness.known.items()),
            "random": random.getstate()[1],
        }

    breeder, fitness = Breeder(settings), fitness_on(settings.instances, 0)
    with seeded_deap(seed):
        trees, episodes = breeder.first_generation(), 0
        if saved := snapshot.load():
            selection.restore(saved, Formula(tuple(saved["formula"]), mch))
            trees, episodes = (
                list(map(breeder.tree, saved["population"])),
                saved["history"][-1]["episodes"],
            )
            fitness.known = {tuple(tokens): cost_s for tokens, cost_s in saved["known"]}
            random.setstate((random.getstate()[0], tuple(saved["random"]), None))
        for generation in range(len(selection.history) + 1, settings.generations + 1):
            if settings.fresh_instances:
                fitness = fitness_on(settings.instances, (generation - 1) * settings.instances)
            simulated = len(fitness.known)
            for tree, cost_s in zip(trees, fitness(t.tokens() for t in trees), strict=True):
                tree.fitness.values = (cost_s + node_cost_s * len(tree),)
            episodes += (len(fitness.known) - simulated) * settings.instances
            best = max(trees, key=lambda tree: tree.fitness)
            selection.offer(Formula(best.tokens(), mch), generation, episodes, nodes=len(best))
            trees = breeder.next_generation(trees)
            snapshot.save_if_due(state)
            progress(generation, selection)

    if settings.fresh_instances:
        fitness = fitness_on(PRUNING_INSTANCES, (settings.generations + 1) * settings.instances)
    pruned = prune(selection.policy.tokens, fitness, node_cost_s)
    selection.simplify(replace(selection.policy, tokens=pruned), nodes=len(pruned))
    return selection
