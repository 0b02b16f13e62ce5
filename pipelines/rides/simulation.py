"""Play one day, and keep what became of each request."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from data import InputError, write_table
from pipelines.console import log
from pipelines.rides.policies import BASELINE, policy_named
from pipelines.rides.seen_days import days_seen
from pipelines.rides.words import SEEN_IN_TRAINING, assumptions
from sim.rides.checker import faults
from sim.rides.model import NOBODY, Day, Log, Outcome
from sim.rides.policies import RidePolicy
from sim.rides.problem import DayName, Problem

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class PlayedDay:
    """What `solve` returns."""

    problem: Problem
    name: DayName
    day: Day
    log: Log
    policy: str  # its name, for the verdict
    seen_in_training: bool = False

    def summary(self) -> dict[str, Any]:
        return Outcome.of(self.day, self.log)._asdict() | {
            "vehicles": self.problem.vehicles,
            "day": str(self.name) if isinstance(self.name, date) else None,
            "seen_in_training": self.seen_in_training,
            "assumption": assumptions(self.problem, [self.name], self.policy),
        }

    def to_frame(self) -> "pd.DataFrame":
        """In the order of the trips' rows. Drawn requests are numbered in order of time."""
        import pandas as pd

        requests, rides = self.day.requests, self.log.rides
        is_real = isinstance(self.name, date)
        columns = {
            "request": requests["row"] if is_real else np.arange(len(requests)),
            "vehicle": pd.Series(rides["vehicle"], dtype="Int64").mask(rides["vehicle"] == NOBODY),
            "requested_s": requests["requested_s"],
            **{name: rides[name] for name in ("assigned_s", "pickup_s", "dropoff_s")},
        }
        return pd.DataFrame(columns).sort_values("request", ignore_index=True)

    def verdict(self) -> str:
        outcome = Outcome.of(self.day, self.log)
        lines = [
            f"Under {self.policy}, {self.problem.vehicles:,} vehicles serve "
            f"{outcome.served_pct:.1f}% of {outcome.requests:,} requests, and "
            f"{outcome.long_served_pct:.1f}% of the longest tenth. "
            f"Riders wait {outcome.mean_wait_s:.0f} s on average. The profit is "
            f"{outcome.profit:,.0f}, with {outcome.empty_km:,.0f} km driven empty."
        ]
        if self.seen_in_training:
            lines.append(f"The policy {SEEN_IN_TRAINING}")
        lines.append(assumptions(self.problem, [self.name], self.policy))
        return "\n".join(lines)


def solve(
    problem: Problem,
    method: RidePolicy | str | Path = BASELINE,
    seed: int = 0,
    day: date | str | None = None,
) -> PlayedDay:
    """Play one day.

    Args:
        problem: From `load`.
        method: A built-in policy's name, a trained file, or a policy.
        seed: Places and charges the vehicles, and draws the day if it is a drawn one.
        day: A date of the trips, as 2016-01-25; by default their first whole day.
    """
    if isinstance(method, str | Path):
        label = str(method)
        policy = policy_named(label, problem)
    else:
        label = "your policy"
        policy = method
    name = _chosen_day(problem, day)
    played = problem.named_day(name, seed)
    seen = bool(days_seen(policy, problem, [name]))
    return PlayedDay(problem, name, played, checked_log(policy, played), label, seen)


def save(path: Path | str, played: PlayedDay) -> None:
    """Write a row for each request to a .csv, .xlsx or .parquet file."""
    frame = played.to_frame().convert_dtypes()  # whole seconds then have no decimal point
    columns = {
        str(title): column.to_numpy(object, na_value=None) for title, column in frame.items()
    }
    write_table(Path(path), columns)


def checked_log(policy: RidePolicy, day: Day) -> Log:
    """Play the day. A log that the checker refuses is a fault of heuray's, and ends the command."""
    played = policy.play(day)
    broken = faults(day, played)
    if broken:
        raise RuntimeError(f"the simulator has broken its own rules: {broken[0]}")
    return played


def _chosen_day(problem: Problem, wanted: date | str | None) -> DayName:
    demand = problem.demand
    if demand.volume:
        if wanted:
            raise InputError("`day` names a day of the trips, and these days are drawn")
        return 0
    if wanted is None:
        if len(demand.days) > 1:
            log.info("Playing %s, of %d days", demand.whole_days[0], len(demand.days))
        return demand.whole_days[0]
    try:
        day = date.fromisoformat(str(wanted).removesuffix(" 00:00:00"))
    except ValueError:
        raise InputError(f"`day` {wanted} is no date; write it as 2016-01-25") from None
    if day not in demand.days:
        first, last, count = min(demand.days), max(demand.days), len(demand.days)
        held = f"{count} days from {first} to {last}" if count > 1 else f"only {first}"
        raise InputError(f"`day` {day} is not in the trips, which have {held}")
    return day
