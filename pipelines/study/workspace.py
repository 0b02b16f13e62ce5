"""Where a study does its work."""

from dataclasses import dataclass, field

from cluster import Pool
from data.snapshots import Snapshot
from pipelines.run_folder import RunFolder


@dataclass(frozen=True)
class Workspace:
    """An evaluation has no folder. It then stores nothing, and cannot be resumed."""

    pool: Pool = field(default_factory=Pool)
    run_folder: RunFolder | None = None

    @property
    def folder(self) -> RunFolder:
        """For a step that only a run has, such as training."""
        assert self.run_folder, "this step writes files, so it needs a run folder"
        return self.run_folder

    def snapshot(self, name: str) -> Snapshot:
        return self.run_folder.snapshot(name) if self.run_folder else Snapshot()
