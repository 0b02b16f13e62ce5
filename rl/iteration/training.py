"""The config keys of policy iteration, and its loop: label decisions, fit, and validate."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt, model_validator

from cluster import Pool
from cluster.devices import Device, place_learners
from cluster.pool import Started
from data import random_seed, random_stream
from data.snapshots import Snapshot
from rl.first_network import NetworkSettings
from rl.learner_settings import Presets
from rl.selection import Progress, Selection
from rl.survey import Survey
from sim.decisions import DecisionProblem, Instances, Network
from sim.decisions.deviations import REPLAYS
from sim.decisions.labels import Labels

ROUND_S = 3.0  # by default, a round is sized to take about this long on one core
FEWEST_INSTANCES = 8  # in a round of the default size
JOBS_PER_WORKER = 2


class PolicyIteration(NetworkSettings):
    """Approximate policy iteration with rollouts."""

    PRESETS: ClassVar[Presets] = {
        "policy-iteration": {"default": {"network": {"queues": True, "hidden": (32, 16)}}}
    }

    method: str = "policy-iteration"
    rounds: PositiveInt = 40
    decisions_per_round: PositiveInt | None = None
    """How many decisions are played, apart from rollouts. By default it is sized to the problem."""

    jobs_per_round: PositiveInt = 32
    """A round's episodes are split into at most this many jobs, and two rounds are played at once.
    Under a budget of time, it is raised to give every worker some."""

    updates_per_round: PositiveInt = 50
    batch_size: PositiveInt = 1024
    replay_size: PositiveInt = 200_000
    """How many of the latest labels are kept."""

    learning_rate: tuple[PositiveFloat, PositiveFloat] = (2e-3, 2e-4)
    """At the start and at the end of training. It changes in a straight line."""

    cost_unit: PositiveFloat | None = None
    """Labels are divided by this. By default, it is twice the first ones' root mean square."""

    huber_delta: PositiveFloat = 10.0
    """An error beyond this, in units of `cost_unit`, counts in proportion and not squared.

    A low value learns the median rise in place of the mean. That is steadier, but it is wrong where
    a choice mostly saves a little and sometimes costs a lot, as ordering less stock does."""

    device: Device = "auto"

    @model_validator(mode="after")
    def _check_network(self) -> Self:
        if self.network.shape != "set" or self.network.first_candidate or not self.network.queues:
            raise ValueError("its network must be a set network whose only actions are queues")
        return self

    @property
    def steps(self) -> int:
        return self.rounds

    @property
    def hardware(self) -> tuple[Device, int]:
        return self.device, 1

    def step_sizes(self, problem: DecisionProblem, most: float, workers: int) -> dict[str, int]:
        """It first validates after fewer rounds, and then makes the rounds smaller."""
        assert problem.pace
        decisions = problem.pace.decisions
        plays_per_instance = REPLAYS + 2  # `by_deviation` plays it twice without a deviation
        usual_instances = max(FEWEST_INSTANCES, _default_decisions(problem) / decisions)
        usual_episodes = plays_per_instance * usual_instances
        if usual_episodes <= most:
            return {"validate_every": min(self.validate_every, int(most / usual_episodes))}
        instances = max(2, int(most / plays_per_instance))
        return {"decisions_per_round": int(instances * decisions), "validate_every": 1}

    def train(
        self,
        problem: DecisionProblem,
        pool: Pool,
        seed: int,
        progress: Progress,
        snapshot: Snapshot,
    ) -> Selection[Network]:
        from rl.iteration.fitting import LabelFitter  # these load torch
        from rl.trainer import one_thread

        problem = problem.tuned(seed)
        selection = Selection[Network].of(problem, self.validation_instances, seed, pool)
        survey = Survey.of(problem, seed, self.survey_episodes)
        first = self.first_network(problem, survey, selection, seed)
        if self.decisions_per_round:
            instances = survey.episodes(self.decisions_per_round)
        else:
            instances = survey.episodes(_default_decisions(problem), FEWEST_INSTANCES)
        # The fitter runs in this process, so it cannot use another machine's GPU.
        device, is_remote = place_learners(*self.hardware)
        fitter = LabelFitter(
            first, self.replay_size, "cpu" if is_remote else device, self.huber_delta
        )
        cost_unit = self.cost_unit
        done = 0

        def state() -> dict[str, Any]:
            return selection.state() | {
                "weights": dict((selection.policy if selection.improved else first).weights),
                "fitter": fitter.state(),
                "round": round_,
                "unit": cost_unit,
                "guide": dict(guide.weights),
            }

        def start(round_: int, network: Network) -> Started[Labels]:
            jobs = self._jobs(problem, round_, instances, pool.workers, seed)
            return pool.start(_labelled, jobs, network)

        guide = fitter.network()  # of the round that is being played
        if saved := snapshot.load():
            best = replace(first, weights=saved["weights"])
            selection.restore(saved, best if saved["best"]["step"] else selection.policy)
            fitter.restore(saved["fitter"])
            done = saved["round"]
            cost_unit = saved["unit"]
            guide = replace(first, weights=saved["guide"]) if "guide" in saved else fitter.network()
        playing = start(done + 1, guide)
        for round_ in self.steps_left(done, selection):
            # The next round starts now, so that the workers play on while the network is fitted.
            results, guide = playing, fitter.network()
            playing = start(round_ + 1, guide)
            labels = Labels.joined(results())
            if labels.rises.any():
                if not cost_unit:
                    cost_unit = 2 * float(np.sqrt(np.mean(np.square(labels.rises))))
                fitter.add(labels._replace(rises=labels.rises / cost_unit))
                rate = np.interp(self.share_done(round_, selection), (0, 1), self.learning_rate)
                rng = random_stream(seed, "batches", round_)
                with one_thread():
                    fitter.fit(self.updates_per_round, self.batch_size, float(rate), rng)
            if round_ % self.validate_every == 0 or self.share_done(round_, selection) == 1:
                selection.offer(fitter.network(), round_, round_ * instances, labels=fitter.size)
                snapshot.save_if_due(state)
                progress(self.shown_step(round_, selection), selection)
        return selection

    def _jobs(
        self, problem: DecisionProblem, round_: int, instances: int, workers: int, seed: int
    ) -> Iterator[tuple[Instances, int]]:
        """For each job of a round, new training instances and a seed for their labels."""
        jobs = max(self.jobs_per_round, JOBS_PER_WORKER * workers if self.seconds else 0)
        numbers = (round_ - 1) * instances + np.arange(instances)
        for own in np.array_split(numbers, min(jobs, instances)):
            first = int(own[0])
            yield problem.draw("train", len(own), seed, first), random_seed(seed, "labels", first)


def _default_decisions(problem: DecisionProblem) -> float:
    """The decisions that fit in a round, when each is played again in every replay."""
    return ROUND_S / problem.DECISION_S / REPLAYS


def _labelled(job: tuple[Instances, int], network: Network) -> Labels:
    instances, seed = job
    return instances.labelled(network, seed)
