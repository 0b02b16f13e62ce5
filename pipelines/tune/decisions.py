"""The subject of every decision problem."""

import tempfile
from pathlib import Path
from typing import Any

from cluster import Pool
from cluster.devices import Device
from data import Settings, random_seed
from data.snapshots import Snapshot
from pipelines.decisions.training import baseline_of
from pipelines.tune.subject import PolicyFile, Report, Subject
from rl.selection import Selection, saved_key
from sim.decisions.problem import Objective

REJECTED_COST = 1000.0  # for a policy that does worse than the baseline on the problem's guard

# A snapshot's arrays, formulas and remembered costs depend on these, and so does the work's length.
FIXED = (
    *("network", "from_rules", "start_from", "optimiser", "replay_size", "cost_unit"),
    *("variables", "operators", "instances", "fresh_instances", "reward", "makespan_weight"),
    *("method", "validation_instances", "survey_episodes", "rounds", "generations", "seconds"),
)


class DecisionSubject(Subject):
    def __init__(
        self, table: Any, name: str, seed: int, problem: Any, objective: Objective | None = None
    ) -> None:
        """Any other problem than a `DecisionProblem` comes with its objective."""
        super().__init__(table, name, seed)
        self.problem, self.base = problem, table.learner_of(name)
        self.check(self.base)
        self._earlier = self.base.start_from and self.base.start_from.read_bytes()
        objective = objective or problem.draw("train", 1).OBJECTIVE
        cost, baseline = objective.cost, baseline_of(problem, objective)
        change = "fall" if cost.is_gain else "change"
        self.meaning = f"the {change} in {cost.words} against {baseline} (%)"

    def check(self, settings: Any) -> None:
        settings.check(self.problem)

    def may_change(self, key: str) -> bool:
        return key.startswith("network.ga.") or key.partition(".")[0] not in FIXED

    def train(self, settings: Any, device: Device, snapshot: Snapshot, report: Report) -> None:
        def tell(share: float, selection: Selection) -> None:
            cost = (not selection.accepted) * REJECTED_COST - selection.best[
                saved_key(selection.objective)
            ]
            report(share, cost, PolicyFile.of(selection.policy.save, selection.policy.SUFFIX))

        def progress(step: int, selection: Selection) -> None:
            if step < settings.steps:
                tell(step / settings.steps, selection)

        hardware, keys = {"device": device, "learners": 1}, type(settings).model_fields
        settings = settings.override(**{k: v for k, v in hardware.items() if k in keys})
        with tempfile.TemporaryDirectory() as folder:
            if self._earlier and settings.start_from == self.base.start_from:
                (copy := Path(folder, settings.start_from.name)).write_bytes(self._earlier)
                settings = settings.override(start_from=copy)
            seed = random_seed(self.seed, "training", 0)
            tell(1, settings.train(self.problem, Pool(), seed, progress, snapshot))

    def table_with(self, settings: Any) -> Settings:
        return self.table.training_only(self.name, settings)
