"""How the tour networks are tuned."""

from typing import Any

from pipelines.tsp.settings import TspSettings
from pipelines.tune.networks import NetworkSubject


class TourSubject(NetworkSubject):
    meaning = "the gap (%)"

    def __init__(self, table: TspSettings, name: str, seed: int) -> None:
        super().__init__(table, name, seed)
        self.base = table.training_of(name)

    def task(self, settings: Any) -> Any:
        from sim.tours.networks import TourTask  # which loads torch

        return TourTask(settings)

    def table_with(self, settings: Any) -> TspSettings:
        return self.table.override(learners={self.name: settings})


TUNING = TourSubject
