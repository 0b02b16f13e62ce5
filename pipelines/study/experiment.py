"""One data set's instances and methods, and how they are played and checked."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Generic, Literal, NamedTuple, TypeVar

from numpy.typing import ArrayLike

from pipelines.results import Results
from pipelines.study.training import Trained
from pipelines.study.workspace import Workspace
from sim.decisions.problem import Objective

Method = TypeVar("Method")  # whatever the problem can play: a policy, a solver, a search
Instances = TypeVar("Instances")  # several instances, in a form that a worker can be sent

Split = Literal["validation", "test"]
Columns = Mapping[str, ArrayLike]  # each has a value for each instance, or one for all


class Batch(NamedTuple, Generic[Instances]):
    """The instances that one task on a worker plays with one method."""

    labels: Sequence[int] | Sequence[str]  # for the column `instance`
    instances: Instances


class MethodUnavailableError(Exception):
    """A method cannot run here, or not on these instances. The comparison goes on without it."""


class Experiment(ABC, Generic[Method, Instances]):
    """A comparison of methods on one data set.

    It is sent to the workers, which call `play`. Everything else is called in the main process.
    """

    name: str
    """The name of the data set, as the results and the report show it."""

    objective: Objective = Objective()
    """The cost by which methods are ranked, and any guards, which are limits on other measures.

    For example, the terminal's cost is the cranes' idle time, and its guard is that the makespan
    is no longer than the baseline's. A method that breaks a guard is chosen only if all do.
    """

    trained_on: str | None = None
    """The data set whose trained policies take part. None takes them all."""

    has_validation: bool = True
    """Whether the methods play validation instances, so that one is chosen before the test.

    It is False for a data set that only shows how policies trained on another one carry over.
    """

    needed_columns: tuple[str, ...] = ()
    """A resumed run plays its instances again if an earlier release saved them without these."""

    @abstractmethod
    def methods(self, trained: Sequence[Trained]) -> Mapping[str, Sequence[Method]]:
        """The methods to compare, by name, with the baseline first.

        Each name has a list, because a learner that was trained with several seeds has one policy
        for each seed. The list of a fixed rule or solver holds just that one method.
        """

    @abstractmethod
    def batches(self, split: Split, parts: int) -> Sequence[Batch[Instances]]:
        """The split's instances, in about so many parts where they can be divided."""

    @abstractmethod
    def play(self, method: Method, instances: Instances) -> Columns:
        """Plays the instances, and passes the result through the problem's independent checker.

        The columns are `cost`, `feasible` and any measures of the problem's own. The study times
        this call, unless they include `seconds` for each instance.
        """

    def check(self, methods: Mapping[str, Sequence[Method]], workspace: Workspace) -> None:
        """For a checker that is too slow to see every result in `play`, and takes a sample here."""

    def complete_results(self, results: Results, split: Split, workspace: Workspace) -> Results:
        """The split's results, after any work that needs those of all methods together.

        For example, tours add a column with each tour's gap to the shortest that is known.
        """
        return results

    def ranking(self, results: Results) -> list[str]:
        """The methods that may be chosen, best first.

        A tie goes to the baseline, and otherwise to the later method, as trained ones come last.
        """
        baseline, *others = filter(self.may_be_chosen, results.methods)
        return sorted([baseline, *reversed(others)], key=results.standing)

    def may_be_chosen(self, method: str) -> bool:
        """False for one that is only there for reference, such as one that knows the future."""
        return True
