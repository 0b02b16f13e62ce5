"""A user's own problem, as the study sees it."""

import numpy as np

from data import InputError
from pipelines.console import log
from pipelines.own.settings import OwnSettings
from pipelines.results import SAME_AS, Results
from pipelines.study.decisions.description import DecisionDescription
from pipelines.study.decisions.experiment import DecisionExperiment
from pipelines.study.experiment import Split
from pipelines.study.workspace import Workspace
from sim.decisions import DecisionProblem, Policy
from sim.decisions.own_instances import OwnInstances, check_repeats
from sim.decisions.problem_file import read_problem


class OwnExperiment(DecisionExperiment):
    def completed(self, results: Results, split: Split, workspace: Workspace) -> Results:
        """A user's simulator has no checker, so its test is checked by playing it again.

        The first rule must repeat its costs, or the methods did not meet the same instances. The
        replay also shows which seeds gave one and the same instance.
        """
        if split != "test":
            return results
        assert self.problem.pace
        rule, instances = next(iter(self.problem.rules)), self.instances(split)
        count = workspace.pool.parts(instances.size, instances.size * self.problem.pace.episode_s)
        parts = workspace.pool.map(_replayed, instances.parts(count), self.problem.rule(rule))
        replays = np.concatenate(parts)
        try:
            check_repeats(results.values(rule), replays["cost"])
        except InputError as error:
            raise InputError(f"{self.problem.name}: {error}") from None
        costs = np.column_stack([results.values(method) for method in results.methods])
        first_with: dict[tuple[bytes, bytes], int] = {}
        same_as = [
            first_with.setdefault((replays["fingerprint"][instance], row.tobytes()), instance)
            for instance, row in enumerate(costs)
        ]
        return Results({**results.columns, SAME_AS: np.array(same_as)[results["instance"]]})


def _replayed(instances: OwnInstances, rule: Policy) -> np.ndarray:
    return instances.replayed(rule)


class OwnDescription(DecisionDescription[OwnSettings]):
    SETTINGS = OwnSettings
    EXPERIMENT = OwnExperiment

    def decision_problem(self) -> DecisionProblem:
        if not self.settings.file:
            raise InputError('name the problem\'s file: FILE.py, or `file = "FILE.py"` under [own]')
        log.info("Trying out %s", self.settings.file)
        return read_problem(self.settings.file)
