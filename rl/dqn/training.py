"""Train a Q-network on a problem, and keep its best checkpoint."""

from typing import Any, ClassVar

from cluster import Pool
from data.snapshots import Snapshot
from rl.dqn.settings import DqnSettings
from rl.learner_settings import Interface, Presets
from rl.selection import Progress, Selection
from rl.survey import Survey
from sim.decisions import DecisionProblem, Network

_PLANNING: dict[str, Any] = {"hidden": (32, 32), "queues": True, "visions": (5, 10, 15, 20)}


class Dqn(DqnSettings):
    """A deep Q-network. RLlib's learner takes the gradient steps while actors play."""

    def step_sizes(self, problem: DecisionProblem, decisions: float, most: float) -> dict[str, int]:
        """It first validates after fewer rounds, and then makes the rounds smaller."""
        usual_episodes = max(self.jobs_per_round * self.plays, self.decisions_per_round / decisions)
        if usual_episodes <= most:
            return {"validate_every": min(self.validate_every, int(most / usual_episodes))}
        return {"decisions_per_round": max(1, int(most * decisions)), "validate_every": 1}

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
        network = self.first_network(problem, survey, selection, seed)
        collector = Collector(problem, survey, network, self, pool, seed)

        def state() -> dict[str, Any]:
            weights = dict(selection.policy.weights)
            return selection.state() | {"weights": weights, "algorithm": algorithm.state()}

        with running_algorithm(self, collector, seed) as algorithm:
            if saved := snapshot.load():
                selection.restore(saved, collector.network(saved["weights"]))
                algorithm.go_on_from(saved["algorithm"])
            for round_ in self.steps_left(algorithm.rounds_done, selection):
                algorithm.share_done = self.share_done(round_ - 1, selection)
                algorithm.train()
                if round_ % self.validate_every == 0 or self.share_done(round_, selection) == 1:
                    policy = collector.network(algorithm.weights())
                    selection.offer(policy, round_, collector.episodes, loss=algorithm.loss)
                    snapshot.save_if_due(state)
                    progress(self.shown_step(round_, selection), selection)
        return selection


class PlanningDqn(Dqn):
    """Some of its actions call a genetic algorithm, which plans with the problem's foresight."""

    NEEDS = Interface.FORESIGHT
    PRESETS: ClassVar[Presets] = {
        "drl-ga-hh": {"default": {"network": _PLANNING}},
        "drl-gasn-hh": {"default": {"network": _PLANNING | {"ga": {"surrogate": (32,)}}}},
    }

    method: str = "drl-ga-hh"
