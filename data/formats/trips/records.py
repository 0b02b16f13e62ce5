"""What is kept of a trip file."""

from dataclasses import dataclass, field, replace

import numpy as np

PICKUP, DROPOFF = 0, 1


@dataclass(frozen=True)
class Trips:
    """Each array has an entry for each trip, or is None where the file does not give it."""

    points: np.ndarray
    """Degrees, with the axes (trip, pickup or drop-off, latitude or longitude)."""

    pickup_s: np.ndarray | None = None
    dropoff_s: np.ndarray | None = None
    """Unsigned seconds since 1970. There are no drop-off times without pickup times."""

    requested_s: np.ndarray | None = None
    """When the rider asked, in the same unit. It is the pickup's time where that is not known."""

    duration_s: np.ndarray | None = None
    """In place of drop-off times that a trip may lack. It is NaN where none was read."""

    fare: np.ndarray | None = None
    """In the file's currency; NaN where it is empty, negative or not a number."""

    row: np.ndarray | None = None
    """The trip's data row in its file, from 0. Dropped rows count, and empty ones do not."""

    dropped: dict[str, int] = field(default_factory=dict)
    """The number of rows left out, by reason."""

    def __len__(self) -> int:
        return len(self.points)

    @property
    def asked_s(self) -> np.ndarray:
        """The times of the requests, or else of the pickups."""
        times_s = self.pickup_s if self.requested_s is None else self.requested_s
        assert times_s is not None
        return times_s

    def without(self, unwanted: np.ndarray, reason: str) -> "Trips":
        """The trips without the `unwanted` ones, which are counted as dropped for this reason."""
        if not unwanted.any():
            return self
        kept = {name: a[~unwanted] for name, a in vars(self).items() if isinstance(a, np.ndarray)}
        dropped = self.dropped | {reason: self.dropped.get(reason, 0) + int(unwanted.sum())}
        return replace(self, **kept, dropped=dropped)

    def summary(self) -> dict[str, object]:
        read = len(self) + sum(self.dropped.values())
        return {"trips_read": read, "trips_kept": len(self), "dropped": self.dropped}
