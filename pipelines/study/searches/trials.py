"""Many independent searches of one instance, each of which is called a trial."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from data import random_seed
from pipelines.study.experiment import Batch, Experiment, Split
from pipelines.study.training import Trained
from rl.search import Acceptance, Budget, HyperHeuristic, Searcher
from rl.search.control import Controller
from rl.search.searcher import Rank

CURVE_POINTS = 25
# The columns of results that hold the convergence curve, each with its share of the budget.
CURVE = {f"best_at_{pct}_pct": pct for pct in range(4, 101, 100 // CURVE_POINTS)}


class LoadedMethod(NamedTuple):
    """A method with the contents of its files, which a worker on another node may not have."""

    method: Any  # a `HyperHeuristic`, of the problem's own subclass
    acceptance: Acceptance
    controller: Controller | None

    @classmethod
    def of(cls, method: HyperHeuristic) -> Self:
        return cls(method, method.acceptance_rule(), method.controller())


class Trial(NamedTuple):
    """One search, by one method."""

    method: LoadedMethod
    seed: int


@dataclass
class TrialsExperiment(Experiment[Trial, None]):
    """Every method on one instance.

    Trials of the same number share their seed, and so their first solution. That pairs them.
    """

    name: str
    compared: Mapping[str, LoadedMethod]
    budget: Budget
    trials: int  # of each method
    seed: int

    def methods(self, trained: Sequence[Trained]) -> dict[str, list[Trial]]:
        seeds = [random_seed(self.seed, "trial", number) for number in range(self.trials)]
        return {name: [Trial(each, seed) for seed in seeds] for name, each in self.compared.items()}

    def batches(self, split: Split, parts: int) -> list[Batch[None]]:
        """The instance travels once, with the experiment, and not with each trial."""
        return [Batch([self.name], None)]


def run_with_curve(searcher: Searcher) -> list[Rank]:
    """Spend the searcher's budget, and return its best rank at each point of `CURVE`."""
    ranks = []
    for point in range(1, CURVE_POINTS + 1):
        searcher.run_until(point / CURVE_POINTS)
        ranks.append(searcher.rank)
    return ranks
