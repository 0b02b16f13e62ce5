"""Search a user's problem once, on all workers."""

from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator

from cluster import Pool, RaySettings, connect, connect_if_asked
from cluster.resources import usable_cores
from data.errors import one_of
from data.tables.export import as_frame
from pipelines.numbers import cost_format, listed
from rl.search import Budget, HyperHeuristic, own
from rl.search.select import SELECTIONS
from rl.search.solving import OnProgress
from sim.search import OwnSearch, PlainSearch

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_SECONDS = 10.0


class Method(HyperHeuristic):
    """By default, the mix of moves follows what each has lately gained for its time."""

    selection: Annotated[str, AfterValidator(one_of("selection", SELECTIONS))] = "gain"


@dataclass(frozen=True)
class Solution(own.OwnResult):
    """The best solution of a search, and how the search went."""

    def summary(self) -> dict[str, Any]:
        figures = {key: value for key, value in vars(self).items() if key not in _NOT_FIGURES}
        return figures | {"moves": {name: each._asdict() for name, each in self.moves.items()}}

    def to_frame(self) -> "pd.DataFrame":
        """A row for each move."""
        columns = zip(own.MoveRecord._fields, zip(*self.moves.values(), strict=True), strict=True)
        return as_frame({"move": list(self.moves)} | {name: list(cells) for name, cells in columns})

    def verdict(self) -> str:
        spec = cost_format(self.cost, digits=7)
        chains = "1 chain" if self.chains == 1 else f"{self.chains} chains"
        ending = ", until it was stopped" if self.interrupted else ""
        ending = ", until your code failed" if self.failure else ending
        idle = [repr(name) for name, each in self.moves.items() if each.tried and not each.possible]
        warning = (
            f" No allowed solution ever came from {listed(idle)}; is a `return` missing?"
            if idle
            else ""
        )
        return (
            f"The best cost is {self.cost:{spec}}, from {self.start_cost:{spec}} at the start. "
            f"The search tried {self.steps:,} moves in {self.seconds:.1f} s on {chains}{ending}."
            + warning
        )


_NOT_FIGURES = ("solution", "curve")


def solve(
    problem: OwnSearch[Any],
    method: Method | str = "default",
    seed: int = 0,
    *,
    seconds: float | None = None,
    steps: int | None = None,
    workers: int | None = None,
    address: str | None = None,
    on_progress: OnProgress = lambda progress, cost: None,
) -> Solution:
    """The best solution found, also after Ctrl-C. If a move fails, `failure` says how.

    Args:
        problem: From `load`.
        method: A selection and an acceptance rule, joined by +, or a `Method`.
        seed: Of every random draw.
        seconds: How long to search; 10 by default.
        steps: Moves to try in each chain, in place of seconds. A seed then repeats exactly.
        workers: Chains of search. By default, one for each CPU.
        address: A running Ray cluster, whose workers run the chains.
        on_progress: Called with the share that is done, and the best cost so far.
    """
    method = Method.named(method) if isinstance(method, str) else method
    method.acceptance_rule(), method.controller()  # so that a fault shows before Ray starts
    if seconds is None and steps is None:
        seconds = DEFAULT_SECONDS
    budget = Budget.checked({"seconds": seconds, "steps": steps})
    with ExitStack() as stack:
        chains: Pool | int = workers or usable_cores()
        if address or (isinstance(problem, PlainSearch) and chains != 1):
            chains = stack.enter_context(connect(RaySettings(address=address, workers=workers)))
        elif workers is None:  # a job on a cluster uses all of it
            pool = stack.enter_context(connect_if_asked(None, None))
            chains = pool if pool.workers else chains
        return Solution(**vars(own.solve(problem, method, budget, seed, chains, on_progress)))
