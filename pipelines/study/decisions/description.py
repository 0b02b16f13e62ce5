"""The description of any decision problem. A subclass only says how to make the problem."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, TypeVar, cast

from data import InputError, Settings
from pipelines.report import Section
from pipelines.study.decisions.experiment import DecisionExperiment
from pipelines.study.decisions.policies import policy_named
from pipelines.study.decisions.report import DecisionReport
from pipelines.study.decisions.settings import DecisionSettings
from pipelines.study.description import Description
from pipelines.study.findings import Findings
from pipelines.study.pace import (
    DEFAULT_BUDGET_S,
    affordable_tests,
    time_for_tests_s,
)
from pipelines.study.policy_training import PolicyTraining
from pipelines.study.training import Trained
from pipelines.study.workspace import Workspace
from rl import LearnerSettings
from rl.selection import timed_run
from sim.decisions import DecisionProblem, Formula
from sim.decisions.own.search import Search

S = TypeVar("S", bound=DecisionSettings)


class DecisionDescription(Description[S]):
    """The problem's rules are compared with the learners, and the first is the baseline."""

    EXPERIMENT: ClassVar[type[DecisionExperiment]] = DecisionExperiment

    @abstractmethod
    def decision_problem(self) -> DecisionProblem:
        """Makes the problem from `self.settings`, and raises `InputError` for bad input."""

    def __init__(self, settings: S, seed: int) -> None:
        super().__init__(settings, seed)
        self.problem = problem = self.decision_problem()
        self._formulas: dict[str, str] = {}
        self._search_s = 0.0  # for one instance, of all the policies that search
        for name in settings.policies:
            policy = policy_named(problem, name)
            _, seconds = timed_run(problem.draw("train", 1, seed), policy)
            self._search_s += seconds if isinstance(policy, Search) else 0.0
        for name in settings.learners:
            if name in problem.rules:
                raise InputError(f"{name!r} names both a learner and a rule of {problem.name}")

    def trainings(self, name: str, learner: Settings) -> list[PolicyTraining]:
        return [
            PolicyTraining(
                name,
                cast(LearnerSettings, learner),
                self.problem,
                self.problem.name,
                self.seed,
                training_seed,
                rule_in_place_of_imitation=True,
            )
            for training_seed in range(self.settings.training_seeds)
        ]

    def experiments(
        self, trained: Sequence[Trained], workspace: Workspace
    ) -> list[DecisionExperiment]:
        self._formulas = self._write_formulas(trained)
        policies = [*self.problem.rules, *self.settings.policies, *self._formulas.values()]
        policies = list(dict.fromkeys(policies))
        snapshot = workspace.snapshot("test_size")
        if (tests := snapshot.load()) is None:
            snapshot.save(tests := self.test_size(len(policies), trained, workspace.pool.workers))
        learners = (cast(LearnerSettings, each.training.settings) for each in trained)
        validations = min((each.validation_instances for each in learners), default=0)
        return [self.EXPERIMENT(self.problem, policies, tests, validations, self.seed)]

    def report(self, findings: Sequence[Findings], workspace: Workspace) -> Section:
        return DecisionReport(
            self.problem, findings[0], self.settings.policies, self._formulas
        ).section()

    def test_size(self, policies: int, trained: Sequence[Trained], workers: int) -> int:
        """Unless the user has set it, it is what a budget of time allows at the problem's pace."""
        wanted = self.settings.test_instances
        budgets_s = [each.training.seconds or 0.0 for each in trained]
        is_set = "test_instances" in self.settings.model_fields_set
        if is_set or not self.problem.pace or not all(budgets_s):
            return wanted
        policies += round(self._search_s / self.problem.pace.episode_s)  # a search counts as many
        if not trained:
            return affordable_tests(self.problem, wanted, policies + 1, DEFAULT_BUDGET_S, workers)
        plays = 2 * (policies + len(trained)) + 1  # to choose, to test, and a check of the test
        seconds = time_for_tests_s(sum(budgets_s))
        return affordable_tests(self.problem, wanted, plays, seconds, workers)

    def _write_formulas(self, trained: Sequence[Trained]) -> dict[str, str]:
        """A learner that keeps its best formula too gets that saved, under the name that `gp` uses.

        Gives the file for each learner whose best policy is a network, so that both are tested.
        """
        files = {}
        is_gp_free = "gp" not in self.settings.learners and len(self.settings.learners) == 1
        for each in sorted(trained, key=lambda each: -each.record.cost):  # the best seed last
            if text := getattr(each.record, "best_formula", None):
                prefix = "gp" if is_gp_free else f"{each.name}-formula"
                stem = prefix + each.training.label.removeprefix(each.name)
                path = each.path.with_name(stem + Formula.SUFFIX)
                self.problem.formula(Formula.parse(text).tokens).save(path)
                files[each.name] = "" if each.path.suffix == Formula.SUFFIX else str(path)
        return {name: file for name, file in files.items() if file}
