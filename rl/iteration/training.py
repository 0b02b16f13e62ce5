"""Actors label the network's decisions by search; it learns from them, and guides the next."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt, model_validator

from cluster import Pool
from cluster.devices import Device, place_learners
from data import random_seed, random_stream
from data.snapshots import Snapshot
from rl.first_network import NetworkSettings
from rl.learner_settings import Presets
from rl.selection import Progress, Selection
from rl.survey import Survey
from sim.decisions import DecisionProblem, Instances, Network
from sim.decisions.labels import DEVIATIONS, Labels

WORK_S = 4.0  # of one round on one core, by default


class PolicyIteration(NetworkSettings):
    PRESETS: ClassVar[Presets] = {
        "policy-iteration": {"default": {"network": {"queues": True, "hidden": (32, 16)}}}
    }

    method: str = "policy-iteration"
    rounds: PositiveInt = 30
    decisions_per_round: PositiveInt | None = None  # played; by default sized to the problem
    jobs_per_round: PositiveInt = 8  # for the actors
    updates_per_round: PositiveInt = 100
    batch_size: PositiveInt = 1024
    replay_size: PositiveInt = 200_000  # labels
    learning_rate: tuple[PositiveFloat, PositiveFloat] = (4e-3, 5e-4)  # first and last
    cost_unit: PositiveFloat | None = None  # of scores; by default, fitted to the first round
    validate_every: PositiveInt = 3  # rounds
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

    def step_sizes(self, problem: DecisionProblem, decisions: float, most: float) -> dict[str, int]:
        plays = DEVIATIONS + 2  # of each instance
        usual = plays * max(
            self.jobs_per_round, WORK_S / problem.DECISION_S / DEVIATIONS / decisions
        )
        if usual <= most:
            return {"validate_every": min(self.validate_every, int(most / usual))}
        instances = max(2, int(most / plays))
        return {
            "jobs_per_round": min(self.jobs_per_round, instances),
            "decisions_per_round": int(instances * decisions),
            "validate_every": 1,
        }

    def train(
        self,
        problem: DecisionProblem,
        pool: Pool,
        seed: int,
        progress: Progress,
        snapshot: Snapshot,
    ) -> Selection[Network]:
        from rl.iteration.fitting import Fitter  # these load torch
        from rl.trainer import one_thread

        problem = problem.tuned(seed)
        selection = Selection[Network].of(problem, self.validation_instances, seed, pool)
        survey = Survey.of(problem, seed, self.survey_episodes)
        first = self.first_network(problem, survey, selection, seed)
        decisions = self.decisions_per_round or WORK_S / problem.DECISION_S / DEVIATIONS
        count = survey.episodes(decisions / self.jobs_per_round, least=1)
        device, is_remote = place_learners(*self.hardware)
        fitter = Fitter(first, self.replay_size, "cpu" if is_remote else device)
        done, unit = 0, self.cost_unit

        def state() -> dict[str, Any]:
            kept = {"weights": dict(selection.policy.weights), "fitter": fitter.state()}
            return selection.state() | kept | {"round": round_, "unit": unit}

        if saved := snapshot.load():
            selection.restore(saved, replace(first, weights=saved["weights"]))
            fitter.restore(saved["fitter"])
            done, unit = saved["round"], saved["unit"]
        for round_ in self.steps_left(done, selection):
            numbers = range((round_ - 1) * self.jobs_per_round, round_ * self.jobs_per_round)
            jobs = (
                (problem.draw("train", count, seed, n * count), random_seed(seed, "labels", n))
                for n in numbers
            )
            labels = Labels.joined(pool.map(_labelled, jobs, fitter.network()))
            if labels.rises.any():
                unit = unit or 2 * float(np.sqrt(np.mean(np.square(labels.rises))))
                fitter.add(labels._replace(rises=labels.rises / unit))
                rate = np.interp(self.share_done(round_, selection), (0, 1), self.learning_rate)
                rng = random_stream(seed, "batches", round_)
                with one_thread():
                    fitter.fit(self.updates_per_round, self.batch_size, float(rate), rng)
            if round_ % self.validate_every == 0 or self.share_done(round_, selection) == 1:
                selection.offer(fitter.network(), round_, count * numbers.stop, labels=fitter.size)
                snapshot.save_if_due(state)
                progress(self.shown_step(round_, selection), selection)
        return selection


def _labelled(job: tuple[Instances, int], network: Network) -> Labels:
    instances, seed = job
    return instances.labelled(network, seed)
