"""How well a piece of work used its workers."""

from typing import NamedTuple

from data.words import counted

WELL_USED = 0.8  # the share of the time that a worker must be busy, to count as usable


class Usage(NamedTuple):
    workers: int
    seconds: float
    task_s: float  # summed over all tasks, without the copies that came second
    widest: int  # the most items that any step had to share out

    @property
    def busy_share(self) -> float:
        return self.task_s / (self.workers * self.seconds)

    @property
    def usable_workers(self) -> int:
        """About how many workers the same work could keep well used.

        By Amdahl's law, it takes `serial_s + task_s / n` on n workers. The serial part is taken to
        be all the time that the tasks do not explain, as in the Karp-Flatt metric.
        """
        serial_s = max(self.seconds - self.task_s / self.workers, 1e-9)
        by_amdahl = self.task_s / serial_s * (1 - WELL_USED) / WELL_USED
        busy = self.task_s / self.seconds
        return max(1, round(min(self.widest, max(by_amdahl, busy))))

    def sentence(self) -> str:
        return (
            f"Its {counted(self.workers, 'worker')} ran tasks for {self.busy_share:.0%} of the "
            f"time, and it could keep about {self.usable_workers:,} busy."
        )

    def summary(self) -> dict[str, float]:
        return {
            "workers": self.workers,
            "workers_busy_pct": 100 * self.busy_share,
            "usable_workers": self.usable_workers,
        }
