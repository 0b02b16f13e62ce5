"""Policies on the instances of a decision problem."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from pipelines.study.decisions.policies import policy_named
from pipelines.study.experiment import Batch, Columns, Experiment, Split
from pipelines.study.training import Trained
from sim.decisions import DecisionProblem, Instances
from sim.decisions.problem import Runnable

LARGEST_BATCH = 100  # instances, so that progress shows and little is lost with a worker


@dataclass
class DecisionExperiment(Experiment[Runnable, Instances]):
    problem: DecisionProblem
    policies: Sequence[str]  # those that do not train, the baseline first
    test_instances: int
    validation_instances: int
    seed: int

    def __post_init__(self) -> None:
        self.name, self.objective = self.problem.name, self.problem.objective

    def policy(self, name: str) -> Runnable:
        """From a name or a file, as `--policy` takes them."""
        return policy_named(self.problem, name)

    def methods(self, trained: Sequence[Trained]) -> dict[str, list[Runnable]]:
        """Trained policies are read back from their files, so what is tested is what is shipped."""
        methods = {name: [self.policy(name)] for name in self.policies}
        for each in trained:
            methods.setdefault(each.name, []).append(self.policy(str(each.path)))
        return methods

    def instances(self, split: Split) -> Instances:
        count = self.test_instances if split == "test" else self.validation_instances
        return self.problem.draw(split, count, self.seed)

    def batches(self, split: Split, parts: int) -> list[Batch[Instances]]:
        instances = self.instances(split)
        fewest = -(-instances.size // LARGEST_BATCH)
        pieces = instances.parts(max(fewest, min(parts, instances.size)))
        ends = accumulate(piece.size for piece in pieces)
        return [
            Batch(range(end - piece.size, end), piece)
            for piece, end in zip(pieces, ends, strict=True)
        ]

    def play(self, method: Runnable, instances: Instances) -> Columns:
        """A policy can pick only open candidates, so every result is feasible."""
        outcomes = method.run(instances)
        measures = {name: outcomes[name] for name in outcomes.dtype.names or ()}
        return measures | {"cost": self.objective.cost.as_cost(outcomes), "feasible": True}
