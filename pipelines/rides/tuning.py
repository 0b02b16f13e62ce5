"""How the learners of a rides policy are tuned."""

from cluster import Pool
from pipelines.rides.learners import task_of
from pipelines.rides.policies import BASELINE
from pipelines.rides.settings import RidesSettings
from pipelines.rides.stage import Prepared, prepare, tuned_policies
from pipelines.run_folder import RunFolder
from pipelines.tune.decisions import DecisionSubject
from sim.rides.policies import Rebalance
from sim.rides.values import OBJECTIVE


class RidesSubject(DecisionSubject):
    def __init__(self, table: RidesSettings, name: str, seed: int) -> None:
        problem = prepare(table, seed).problem
        task = task_of(table.learner_of(name), problem, Rebalance())
        super().__init__(table, name, seed, task, OBJECTIVE)
        self._rides = problem

    def prepare(self, pool: Pool, folder: RunFolder) -> None:
        """The baseline is tuned once, so that all trials are measured against the same."""
        prepared = Prepared(self.table, self._rides, {BASELINE: Rebalance()})
        baseline = tuned_policies(prepared, pool, folder)[BASELINE]
        self.problem = task_of(self.base, self._rides, baseline)

    def may_change(self, key: str) -> bool:
        return key != "hidden" and super().may_change(key)


TUNING = RidesSubject
