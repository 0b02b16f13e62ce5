"""What the study found in one experiment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pipelines.results import Results
from pipelines.study.evaluation import Methods
from pipelines.study.experiment import Experiment
from pipelines.study.training import Trained
from rl.methods import LEARNERS

ADVICE = "Try a longer --seconds, another --method, or more features."


@dataclass(frozen=True)
class Findings:
    experiment: Experiment[Any, Any]
    trained: Sequence[Trained]  # those that took part
    methods: Methods
    test: Results
    left_out: Mapping[str, str]  # the methods that could not run, and why

    validation: Results | None
    """The results on validation instances, from which `choice` was made before the test.

    It is None if nothing was trained, or if the experiment has no validation. `choice` is then
    just the method that did best on the test, and no fresh instances have confirmed it.
    """

    choice: str
    """The best method on validation or, where there was no validation, on the test."""

    @property
    def learners(self) -> list[str]:
        return list(dict.fromkeys(each.name for each in self.trained))

    @property
    def files(self) -> dict[str, str]:
        """What `--policy` takes for each learner: the file of its best seed on validation."""
        worst_first = sorted(self.trained, key=lambda each: -each.record.cost)
        return {each.name: str(each.path) for each in worst_first}

    @property
    def unimproved(self) -> dict[str, str]:
        """For each learner that found nothing with any seed: what happened, and what to try."""
        improved = {each.name for each in self.trained if each.record.improved}
        return {
            each.name: f"{each.name} found nothing surely better than "
            f"{each.record.began_as or 'the policy'}, which it began with, so its file holds that "
            f"policy unchanged. {ADVICE}"
            for each in self.trained
            if each.name not in improved
        }

    def learner_meanings(self) -> dict[str, str]:
        """For a report's glossary."""
        methods = {each.name: each.training.method for each in self.trained}
        return {
            name: "trained in this run: "
            + (LEARNERS[method].makes if method in LEARNERS else f"a policy by {method}")
            for name, method in methods.items()
        }
