"""What is kept of a trip file."""

from dataclasses import dataclass, field, replace

import numpy as np

PICKUP, DROPOFF = 0, 1


@dataclass(frozen=True)
class Trips:
    points: np.ndarray
    """Degrees, with the axes (trip, pickup or drop-off, latitude or longitude)."""

    times_s: np.ndarray | None = None
    """Seconds since 1970, with the axes (trip, pickup or drop-off), if the file has times."""

    dropped: dict[str, int] = field(default_factory=dict)
    """The number of rows left out, by reason."""

    def __len__(self) -> int:
        return len(self.points)

    def without(self, unwanted: np.ndarray, reason: str) -> "Trips":
        if not unwanted.any():
            return self
        return replace(
            self,
            points=self.points[~unwanted],
            times_s=None if self.times_s is None else self.times_s[~unwanted],
            dropped=self.dropped | {reason: self.dropped.get(reason, 0) + int(unwanted.sum())},
        )

    def summary(self) -> dict[str, object]:
        read = len(self) + sum(self.dropped.values())
        return {"trips_read": read, "trips_kept": len(self), "dropped": self.dropped}
