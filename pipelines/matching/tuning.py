"""How the matching networks are tuned."""

from typing import Any

from cluster import Pool
from pipelines.matching import generation
from pipelines.matching.settings import MatchingSettings
from pipelines.run_folder import RunFolder
from pipelines.tune.networks import NetworkSubject


class FleetSubject(NetworkSubject):
    meaning = "the gap plus the share of short instances (%)"

    def __init__(self, table: MatchingSettings, name: str, seed: int) -> None:
        super().__init__(table, name, seed)
        self.base, self._sources = table.training_of(name), generation.prepare(table, seed)

    def prepare(self, pool: Pool, folder: RunFolder) -> None:
        path = folder.path / "matching_instances"
        self._dataset = generation.generate_dataset(self._sources, pool, path).portable()
        del self._sources  # trips and roads, which no trial needs

    def task(self, settings: Any) -> Any:
        from matching.networks import FleetTask  # which loads torch

        return FleetTask([self._dataset], settings)

    def table_with(self, settings: Any) -> MatchingSettings:
        key = "training" if self.name == "pgn" else "paper_training"
        return self.table.override(**{key: settings}, methods=(self.name, *self.table.methods))


TUNING = FleetSubject
