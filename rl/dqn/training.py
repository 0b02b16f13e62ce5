"""Train a Q-network on a problem, and keep its best checkpoint."""

import math
from typing import Any, ClassVar, Self

from cluster import Pool
from data.snapshots import Snapshot
from rl.dqn.settings import DqnSettings
from rl.gp.diverse import diverse_formulas
from rl.gp.training import Gp
from rl.learner_settings import Interface, Presets
from rl.selection import Progress, Selection
from rl.survey import Survey
from sim.decisions import DecisionProblem, Network

AVERAGED_SHARE = 0.1  # of the rounds so far, which the moving average mostly spans
EVOLVING_SHARE = 0.4  # of a budget of time, for the rules that a hyper-heuristic chooses among
SLOW_EPISODE_S = 0.05  # from here on, a round under a budget of time has work for every worker

_PLANNING: dict[str, Any] = {"hidden": (32, 32), "queues": True, "visions": (5, 10, 15, 20)}


class Dqn(DqnSettings):
    """A deep Q-network. RLlib's learner takes the gradient steps while actors play."""

    def step_sizes(self, problem: DecisionProblem, most: float, workers: int) -> dict[str, int]:
        """It first validates after fewer rounds, and then makes the rounds smaller.

        In so few rounds, a network that began at random would not catch up with the rules.
        """
        assert problem.pace
        decisions = problem.pace.decisions
        usual_episodes = max(self.jobs_per_round * self.plays, self.decisions_per_round / decisions)
        if usual_episodes <= most:
            return {"validate_every": min(self.validate_every, int(most / usual_episodes))}
        sizes = {"decisions_per_round": max(1, int(most * decisions)), "validate_every": 1}
        return sizes | {"from_rules": True}

    def sized_for(self, problem: DecisionProblem, seconds: float, workers: int) -> dict[str, int]:
        assert problem.pace
        if self._evolves:
            seconds *= 1 - EVOLVING_SHARE
        sizes, least = super().sized_for(problem, seconds, workers), 0
        if problem.pace.episode_s >= SLOW_EPISODE_S:
            least = int(2 * workers * problem.pace.decisions)
        usual = sizes.get("decisions_per_round", self.decisions_per_round)
        return sizes | {"decisions_per_round": max(usual, least)}

    def train(
        self,
        problem: DecisionProblem,
        pool: Pool,
        seed: int,
        progress: Progress,
        snapshot: Snapshot,
    ) -> Selection[Network]:
        # These load torch, RLlib and SciPy's filters, which take seconds and only training needs.
        from rl.dqn.algorithm import running_algorithm
        from rl.dqn.collector import Collector

        problem = problem.tuned(seed)
        selection = Selection[Network].of(problem, self.validation_instances, seed, pool)
        survey = Survey.of(problem, seed, self.survey_episodes)
        saved = snapshot.load()
        evolved = saved.get("evolved", []) if saved else self._evolve(problem, survey, pool, seed)
        network = self._among(evolved, problem).first_network(problem, survey, selection, seed)
        if selection.began_as in evolved:
            selection.best_formula = selection.began_as
        collector = Collector(problem, survey, network, self, pool, seed)

        average = network.weights

        def state() -> dict[str, Any]:
            best = selection.policy if selection.improved else network
            weights = {"weights": dict(best.weights), "average": dict(average)}
            others = {"algorithm": algorithm.state(), "evolved": evolved}
            return selection.state() | weights | others

        with running_algorithm(self, collector, seed) as algorithm:
            if saved:
                best = collector.network(saved["weights"])
                selection.restore(saved, best if saved["best"]["step"] else selection.policy)
                algorithm.go_on_from(saved["algorithm"])
                average = saved.get("average") or algorithm.weights()
            for round_ in self.steps_left(algorithm.rounds_done, selection):
                algorithm.share_done = self.share_done(round_ - 1, selection)
                algorithm.train()
                share = 1 / max(1.0, AVERAGED_SHARE * round_ * self.averaged)
                average = {
                    name: (1 - share) * average[name] + share * layer
                    for name, layer in algorithm.weights().items()
                }
                if self.validates(round_, collector.episodes, selection):
                    policy = collector.network(average)
                    selection.offer(policy, round_, collector.episodes, loss=algorithm.loss)
                    snapshot.save_if_due(state)
                    progress(self.shown_step(round_, selection), selection)
        if self.averaged and selection.history:
            selection.prefer_latest(collector.network(average))
        return selection

    @property
    def _evolves(self) -> bool:
        """Whether the network's only actions would be the problem's own rules, so it needs more."""
        has_actions = self.network.queues or self.network.heuristics or self.start_from
        return bool(self.evolved_rules) and not has_actions

    def _evolve(self, problem: DecisionProblem, survey: Survey, pool: Pool, seed: int) -> list[str]:
        if not self._evolves:
            return []
        gp = Gp(
            population=50,
            generations=math.ceil(self.rounds / 20),
            instances=survey.episodes(self.decisions_per_round / 8),
            seconds=self.seconds and EVOLVING_SHARE * self.seconds,
            validation_instances=self.validation_instances,
            survey_episodes=max(1, self.survey_episodes // 4),
        )
        return diverse_formulas(gp, self.evolved_rules, problem, pool, seed)

    def _among(self, evolved: list[str], problem: DecisionProblem) -> Self:
        if not evolved:
            return self
        new = (each for each in evolved if each not in problem.rules.values())
        return self.override(network=self.network.override(heuristics=(*new, *problem.rules)))


class PlanningDqn(Dqn):
    """Some of its actions call a genetic algorithm, which plans with the problem's foresight."""

    NEEDS = Interface.FORESIGHT
    PRESETS: ClassVar[Presets] = {
        "drl-ga-hh": {"default": {"network": _PLANNING}},
        "drl-gasn-hh": {"default": {"network": _PLANNING | {"ga": {"surrogate": (32,)}}}},
    }

    method: str = "drl-ga-hh"
