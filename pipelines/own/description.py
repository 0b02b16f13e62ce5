"""A user's own problem, as the study sees it."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from data import InputError
from pipelines.console import log
from pipelines.own.settings import OwnSettings
from pipelines.results import SAME_AS, Results
from pipelines.study.decisions.description import DecisionDescription
from pipelines.study.decisions.experiment import DecisionExperiment
from pipelines.study.experiment import Batch, Split
from pipelines.study.training import Trained
from pipelines.study.workspace import Workspace
from sim.decisions import Instances, Policy
from sim.decisions.own.problem import OwnInstances, OwnProblem
from sim.decisions.own.reading import read_problem
from sim.decisions.own.repeatability import check_repeats, first_of_same

OUR_ENVIRONMENTS = {"heuray/Terminal-v0": "sim.terminal.env"}  # and the modules that register them


class OwnExperiment(DecisionExperiment):
    def batches(self, split: Split, parts: int) -> list[Batch[Instances]]:
        """A test instance that comes from a file has that file's name."""
        batches = super().batches(split, parts)
        if split != "test" or not cast(OwnProblem, self.problem).setup.files:
            return batches
        return [Batch(_names(cast(OwnInstances, each)), each) for _, each in batches]

    def complete_results(self, results: Results, split: Split, workspace: Workspace) -> Results:
        """A user's simulator has no checker, so its test is checked by playing it again.

        The first rule must repeat its costs, or the methods did not meet the same instances. The
        replay also shows which seeds or files gave one and the same instance.
        """
        if split != "test":
            return results
        problem, instances = cast(OwnProblem, self.problem), self.instances(split)
        assert problem.pace
        rule = next(iter(problem.rules))
        count = workspace.pool.parts(instances.size, instances.size * problem.pace.episode_s)
        parts = workspace.pool.map(_replayed, instances.parts(count), problem.rule(rule))
        replays = np.concatenate(parts)
        with problem.blamed("reset"):
            check_repeats(results.methods[rule]["cost"], replays["outcome"]["cost"])
        costs = results["cost"].reshape(-1, instances.size)  # a row for each method and seed
        same_as = first_of_same(replays["trace"], costs)
        return Results({**results.columns, SAME_AS: np.tile(same_as, len(costs))})


def _names(instances: OwnInstances) -> list[str]:
    return [draw.file.rpartition("/")[2] for draw in instances.draws]


def _replayed(instances: OwnInstances, rule: Policy) -> np.ndarray:
    return instances.replayed(rule)


class OwnDescription(DecisionDescription[OwnSettings]):
    SETTINGS = OwnSettings
    EXPERIMENT = OwnExperiment

    def __init__(self, settings: OwnSettings, seed: int, needs_splits: bool = False) -> None:
        """`needs_splits` is for work that chooses on validation although it trains nothing."""
        self._needs_splits = needs_splits or bool(settings.learners)
        super().__init__(settings, seed)

    def decision_problem(self) -> OwnProblem:
        if not self.settings.file:
            raise InputError('name the problem: PROBLEM, or `file = "FILE.py"` under [own]')
        name = str(self.settings.file)
        log.info("Trying out %s", name)
        location = f"{OUR_ENVIRONMENTS[name]}:{name}" if name in OUR_ENVIRONMENTS else name
        return read_problem(location, self.settings.setup(self._needs_splits))

    def test_size(self, policies: int, trained: Sequence[Trained], workers: int) -> int:
        """All of a folder's test files are played, unless the user has set a count."""
        files = cast(OwnProblem, self.problem).setup.files
        if files and "test_instances" not in self.settings.model_fields_set:
            return len(files.of("test"))
        return super().test_size(policies, trained, workers)
