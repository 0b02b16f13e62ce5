"""Evolve a formula, and prune the winner."""

import random
from collections.abc import Callable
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

GENERATION_S = 4.0  # by default, a generation is sized to take about this long on one core
MIN_POPULATION = 6  # however slow the problem

# A formula that is too like a rule in `unlike` pays this many times the baseline's cost, times the
# share of decisions by which its disagreement falls short.
LIKENESS_PENALTY = 3.0

# For pruning that compares picks on the survey, and plays no episode:
DISAGREEMENT_PER_NODE = 0.001  # the share of changed picks that one node fewer is worth
MAX_PRUNING_LOSS_PCT = 0.05  # the pruned formula is refused if it loses more on validation


class Gp(GpSettings):
    """Genetic programming. Each generation's best formula is measured on validation."""

    def check(self, problem: DecisionProblem) -> None:
        layout = problem.draw("train", 1).layout
        founders = self._founders(problem).values()
        variables = [Formula.parse(variable) for variable in self.variables]
        for formula in (*founders, *variables, *self.unlike_formulas(problem)):
            formula.compiled(layout)  # which refuses a variable that the problem lacks

    def step_sizes(self, problem: DecisionProblem, most: float, workers: int) -> dict[str, int]:
        assert problem.pace
        usual_instances = max(2, self.decisions_per_formula(problem) / problem.pace.decisions)
        if self.population * usual_instances <= most:
            return {}
        population = min(self.population, max(MIN_POPULATION, int(most / 2)))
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
        survey = Survey.of(problem, seed, self.survey_episodes)
        founders = self._founders(problem)
        if founders and not self.unlike:
            selection.start_with(founders)
        evolution = _Evolution(self, problem, survey, selection, pool, seed)
        with seeded_deap(seed):
            evolution.begin([founder.tokens for founder in founders.values()])
            if saved := snapshot.load():
                evolution.restore(saved)
            for generation in self.steps_left(len(selection.history), selection):
                evolution.run_generation(generation)
                snapshot.save_if_due(evolution.state)
                progress(self.shown_step(generation, selection), selection)
        evolution.prune_winner()
        return selection

    def decisions_per_formula(self, problem: DecisionProblem) -> float:
        """How many decisions each formula plays in a generation, unless `instances` is set."""
        return GENERATION_S / problem.DECISION_S / self.population

    def unlike_formulas(self, problem: DecisionProblem) -> list[Formula]:
        return [Formula.parse(problem.rules.get(each, each)) for each in self.unlike]

    def _founders(self, problem: DecisionProblem) -> dict[str, Formula]:
        """The formulas that the first generation grows from, by name."""
        rules = {name: problem.rule(name) for name in problem.rules} if self.from_rules else {}
        rules |= {text: problem.formula(Formula.parse(text).tokens) for text in self.founders}
        if not self.start_from:
            return rules
        earlier = read_policy(self.start_from, problem.draw("train", 1).layout)
        if not isinstance(earlier, Formula):
            raise InputError(f"{self.start_from} is a network, and gp starts only from a formula")
        return {str(self.start_from): problem.formula(earlier.tokens), **rules}


class _Evolution:
    """One run of GP: its population, and how that is scored.

    A formula's fitness is its mean cost, plus a price for each node (parsimony pressure), plus a
    penalty if it is too like a rule in `unlike`.
    """

    def __init__(
        self,
        settings: Gp,
        problem: DecisionProblem,
        survey: Survey,
        selection: Selection[Formula],
        pool: Pool,
        seed: int,
    ) -> None:
        self._settings = settings
        self._problem = problem
        self._survey = survey
        self._selection = selection
        self._pool = pool
        self._seed = seed
        self._baseline_cost = abs(selection.baseline[selection.objective.cost.field].mean())
        self._node_cost = settings.size_penalty_pct / 100 * self._baseline_cost
        self._unlike = [formula.tokens for formula in settings.unlike_formulas(problem)]
        self._instances = settings.instances or survey.episodes(
            settings.decisions_per_formula(problem)
        )
        self._breeder = Breeder(settings, survey)
        self._fitness = self._fitness_on(self._instances, first=0)
        self._trees: list[Tree] = []
        self._playing: Callable[[], list[float]] | None = None  # gives the costs of `_trees`
        self._episodes = 0

    def begin(self, founders: list[Tokens]) -> None:
        self._trees = self._breeder.first_generation(founders)

    def run_generation(self, generation: int) -> None:
        """Score the population, breed the next, and offer the best formula to the selection.

        The next generation plays during that validation, so the workers have no pause.
        """
        costs = self._playing or self._start(generation)
        known_before = len(self._fitness.known)
        formulas = [self._breeder.tokens(tree) for tree in self._trees]
        for tree, tokens, cost in zip(self._trees, formulas, costs(), strict=True):
            total = cost + self._node_cost * len(tree) + self._likeness_penalty(tokens)
            tree.fitness.values = (total,)
        self._episodes += (len(self._fitness.known) - known_before) * self._instances

        # DEAP orders fitnesses by merit, so the greatest has the least cost.
        best = self._breeder.tokens(max(self._trees, key=lambda tree: tree.fitness))
        self._trees = self._breeder.next_generation(self._trees)
        is_last = self._settings.share_done(generation, self._selection) == 1
        self._playing = None if is_last else self._start(generation + 1)
        formula = self._problem.formula(best)
        self._selection.offer(formula, generation, self._episodes, nodes=len(best))
        if self._unlike:
            # Validation ignores likeness, and so may prefer an earlier formula that is too alike.
            self._selection.keep_latest(formula)

    def prune_winner(self) -> None:
        """Shorten the selected formula, judging each cut by its picks or by its cost."""
        settings, selection = self._settings, self._selection
        self._playing = None  # which abandons a generation that there is no time for
        winner = selection.policy.tokens
        if settings.unlike or not settings.pruning_instances:
            disagreement = partial(self._survey.disagreement, reference=winner)
            pruned = prune(winner, disagreement, DISAGREEMENT_PER_NODE)
            selection.simplify(
                self._problem.formula(pruned), MAX_PRUNING_LOSS_PCT, nodes=len(pruned)
            )
            return
        fitness = self._fitness
        if settings.fresh_instances:
            first_unseen = (len(selection.history) + 1) * self._instances
            fitness = self._fitness_on(settings.pruning_instances, first_unseen)
        pruned = prune(winner, fitness, self._node_cost)
        selection.simplify(self._problem.formula(pruned), nodes=len(pruned))

    def state(self) -> dict[str, Any]:
        return self._selection.state() | {
            "formula": self._selection.policy.tokens,
            "population": [tree.tokens() for tree in self._trees],
            "known": [] if self._settings.fresh_instances else list(self._fitness.known.items()),
            "random": random.getstate()[1],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._selection.restore(state, self._problem.formula(tuple(state["formula"])))
        self._trees = [Tree.of(tokens) for tokens in state["population"]]
        self._episodes = state["history"][-1]["episodes"]
        self._fitness.known = {tuple(tokens): cost for tokens, cost in state["known"]}
        version = random.getstate()[0]
        random.setstate((version, tuple(state["random"]), None))

    def _start(self, generation: int) -> Callable[[], list[float]]:
        if self._settings.fresh_instances:
            self._fitness = self._fitness_on(self._instances, (generation - 1) * self._instances)
        return self._fitness.start(map(self._breeder.tokens, self._trees))

    def _fitness_on(self, count: int, first: int) -> Fitness:
        instances = self._problem.draw("train", count, self._seed, first)
        return Fitness(instances, self._selection.episode_s, self._pool)

    def _likeness_penalty(self, tokens: Tokens) -> float:
        if not self._unlike:
            return 0.0
        nearest = min(self._survey.disagreement(self._unlike, tokens))
        shortfall = max(0.0, self._settings.unlike_share - nearest)
        return self._baseline_cost * shortfall * LIKENESS_PENALTY
