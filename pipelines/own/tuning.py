"""How the learners of a user's own problem are tuned."""

from cluster import Pool
from pipelines.own.pace import learner_changes
from pipelines.own.settings import OwnSettings
from pipelines.run_folder import RunFolder
from pipelines.tune.decisions import DecisionSubject


class OwnSubject(DecisionSubject):
    def __init__(self, table: OwnSettings, name: str, seed: int) -> None:
        super().__init__(table, name, seed, table.problem())

    def prepare(self, pool: Pool, folder: RunFolder) -> None:
        """The pace is measured once, so that all trials have one budget, after a resume too."""
        snapshot = folder.snapshot("pace")
        if (changes := snapshot.load()) is None:
            snapshot.save(changes := learner_changes(self.base, self.problem, workers=1))
        self.base = self.base.override(**changes)


TUNING = OwnSubject
