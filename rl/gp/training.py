"""Evolve a formula, and prune the winner."""

import random
from functools import partial
from typing import Any

from cluster import Pool
from data import InputError
from data.snapshots import Snapshot
from rl.evolution import seeded_deap
from rl.gp.fitness import Fitness
from rl.gp.settings import GpSettings
from rl.gp.simplify import prune
from rl.gp.trees import Breeder, Tree
from rl.policy_files import read_policy
from rl.selection import Progress, Selection
from rl.survey import Survey
from sim.decisions import DecisionProblem, Formula
from sim.decisions.expressions import Tokens

WORK_S = 4.0  # of one generation on one core, by default
FEWEST_FORMULAS = 6  # in a generation, however slow the problem
DISAGREEMENT_PER_NODE = 0.001  # the share of other picks that a node saved is worth
LIKENESS_PRICE = 3.0  # in baseline costs, for a formula whose every pick is too alike
MOST_LOST_PCT = 0.05  # on validation, by pruning that plays no episode


class Gp(GpSettings):
    """Each generation's best formula is offered for selection."""

    def check(self, problem: DecisionProblem) -> None:
        layout = problem.draw("train", 1).layout
        unlike = (problem.rules.get(each, each) for each in self.unlike)
        for formula in (
            *self._founders(problem).values(),
            *map(Formula.parse, (*self.variables, *unlike)),
        ):
            formula.compiled(layout)

    def step_sizes(self, problem: DecisionProblem, decisions: float, most: float) -> dict[str, int]:
        usual = max(2, WORK_S / problem.DECISION_S / self.population / decisions)
        if self.population * usual <= most:
            return {}
        population = min(self.population, max(FEWEST_FORMULAS, int(most / 2)))
        return {"population": population, "instances": max(2, int(most / population))}

    def train(
        self,
        problem: DecisionProblem,
        pool: Pool,
        seed: int,
        progress: Progress,
        snapshot: Snapshot,
    ) -> Selection[Formula]:
        problem = problem.tuned(seed)
        selection = Selection[Formula].of(problem, self.validation_instances, seed, pool)
        survey, founders = Survey.of(problem, seed, self.survey_episodes), self._founders(problem)
        if founders and not self.unlike:
            selection.start_with(founders)
        baseline_cost = abs(selection.baseline[selection.objective.cost.field].mean())
        node_cost = self.size_penalty_pct / 100 * baseline_cost
        count = self.instances or survey.episodes(WORK_S / problem.DECISION_S / self.population)

        others = [Formula.parse(problem.rules.get(each, each)).tokens for each in self.unlike]

        def likeness_cost(tokens: Tokens) -> float:
            nearest = min(survey.disagreement(others, tokens)) if others else 1.0
            return baseline_cost * max(0.0, self.unlike_share - nearest) * LIKENESS_PRICE

        def fitness_on(count: int, first: int) -> Fitness:
            episode_s = selection.episode_s
            return Fitness(problem.draw("train", count, seed, first), episode_s, pool)

        def state() -> dict[str, Any]:
            return selection.state() | {
                "formula": selection.policy.tokens,
                "population": [tree.tokens() for tree in trees],
                "known": [] if self.fresh_instances else list(fitness.known.items()),
                "random": random.getstate()[1],
            }

        breeder, fitness = Breeder(self, survey), fitness_on(count, 0)
        with seeded_deap(seed):
            trees, episodes = (
                breeder.first_generation([each.tokens for each in founders.values()]),
                0,
            )
            if saved := snapshot.load():
                selection.restore(saved, problem.formula(tuple(saved["formula"])))
                trees, episodes = (
                    list(map(Tree.of, saved["population"])),
                    saved["history"][-1]["episodes"],
                )
                fitness.known = {tuple(tokens): cost for tokens, cost in saved["known"]}
                random.setstate((random.getstate()[0], tuple(saved["random"]), None))
            for generation in self.steps_left(len(selection.history), selection):
                if self.fresh_instances:
                    fitness = fitness_on(count, (generation - 1) * count)
                simulated = len(fitness.known)
                for tree, cost in zip(trees, fitness(map(breeder.tokens, trees)), strict=True):
                    tree.fitness.values = (
                        cost + node_cost * len(tree) + likeness_cost(breeder.tokens(tree)),
                    )
                episodes += (len(fitness.known) - simulated) * count
                best = breeder.tokens(max(trees, key=lambda tree: tree.fitness))
                selection.offer(problem.formula(best), generation, episodes, nodes=len(best))
                if self.unlike:  # an earlier best may owe its place to being too alike
                    selection.simplify(problem.formula(best), nodes=len(best))
                trees = breeder.next_generation(trees)
                snapshot.save_if_due(state)
                progress(self.shown_step(generation, selection), selection)

        winner = selection.policy.tokens
        if self.unlike or not self.pruning_instances:
            pruned = prune(
                winner, partial(survey.disagreement, reference=winner), DISAGREEMENT_PER_NODE
            )
            selection.simplify(problem.formula(pruned), MOST_LOST_PCT, nodes=len(pruned))
            return selection
        if self.fresh_instances:
            fitness = fitness_on(self.pruning_instances, (len(selection.history) + 1) * count)
        pruned = prune(winner, fitness, node_cost)
        selection.simplify(problem.formula(pruned), nodes=len(pruned))
        return selection

    def _founders(self, problem: DecisionProblem) -> dict[str, Formula]:
        rules = {name: problem.rule(name) for name in problem.rules if self.from_rules}
        if not self.start_from:
            return rules
        earlier = read_policy(self.start_from, problem.draw("train", 1).layout)
        if not isinstance(earlier, Formula):
            raise InputError(f"{self.start_from} is a network, and gp starts only from a formula")
        return {str(self.start_from): problem.formula(earlier.tokens), **rules}
