"""Play one day, and keep what became of each request."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from data import InputError, write_table
from pipelines.console import log
from pipelines.report import Section, palette
from pipelines.rides.charts import by_hour
from pipelines.rides.policies import BASELINE, policy_named
from pipelines.rides.seen_days import days_seen
from pipelines.rides.service import Service
from pipelines.rides.tallies import as_results, checked_log, row_of
from pipelines.rides.words import SEEN_IN_TRAINING, assumptions
from sim.rides.activity import ACTIVITIES, spans
from sim.rides.model import NOBODY, Day, Log
from sim.rides.outcome import Outcome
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

    @cached_property
    def service(self) -> Service:
        return Service(self.problem, as_results([row_of(self.problem, self.day, self.log)]))

    def summary(self) -> dict[str, Any]:
        return Outcome.of(self.day, self.log)._asdict() | {
            **self.service.summary(),
            "vehicles": self.problem.vehicles,
            "day": str(self.name) if isinstance(self.name, date) else None,
            "seen_in_training": self.seen_in_training,
            "assumption": assumptions(self.problem, [self.name], self.policy),
        }

    def to_frame(self) -> "pd.DataFrame":
        """In the order of the trips' rows. Drawn requests are numbered in order of time."""
        import pandas as pd

        requests, rides = self.day.requests, self.log.rides
        vehicle = pd.Series(self.day.fleet.duty["vehicle"][rides["vehicle"]], dtype="Int64")
        columns = {
            "request": requests["number"],
            "vehicle": vehicle.mask(rides["vehicle"] == NOBODY),
            "requested_s": requests["requested_s"],
            **{name: rides[name] for name in ("assigned_s", "pickup_s", "dropoff_s")},
        }
        return pd.DataFrame(columns).sort_values("request", ignore_index=True)

    def vehicle_log(self) -> "pd.DataFrame":
        """A row for each thing that a vehicle did, by vehicle and then in order of time."""
        import pandas as pd

        day = self.day
        done = spans(day, self.log)
        done = done[np.lexsort([done["end_s"], done["start_s"], done["vehicle"]])]
        request = pd.Series(day.requests["number"][done["request"]], dtype="Int64")
        lat, lon = day.city.points(done["place"]).round(6).T
        columns = {
            "vehicle": day.fleet.duty["vehicle"][done["vehicle"]],
            "activity": np.array(ACTIVITIES)[done["activity"]],
            **{name: done[name].round(3) for name in ("start_s", "end_s", "km")},
            "lat": lat,
            "lon": lon,
            "request": request.mask(done["request"] == NOBODY),
        }
        if day.chargers:
            station = pd.Series(day.chargers.name[done["station"]])
            columns["station"] = station.mask(done["station"] == NOBODY)
            columns["energy_kwh"] = (done["charged_km"] * day.battery.kwh_per_km).round(3)
        return pd.DataFrame(columns)

    def section(self) -> Section:
        """The day as a page of a report."""
        *answer, basis = self.verdict().splitlines()
        hours = partial(by_hour, {self.policy: self.service.days}, palette([self.policy]))
        blocks = [hours, *self.service.blocks(self.policy), basis]
        return Section("A day of rides", " ".join(answer), blocks, self.summary())

    def verdict(self) -> str:
        outcome = Outcome.of(self.day, self.log)
        lines = [
            f"Under {self.policy}, {self.problem.vehicles:,} vehicles serve "
            f"{outcome.served_pct:.1f}% of {outcome.requests:,} requests, and "
            f"{outcome.long_served_pct:.1f}% of the longest tenth. "
            f"Riders wait {outcome.mean_wait_s:.0f} s on average. The profit is "
            f"{outcome.profit:,.0f}, with {outcome.empty_km:,.0f} km driven empty. Vehicles carry "
            f"a rider for {outcome.utilisation_pct:.1f}% of their {outcome.vehicle_hours:,.0f} "
            f"hours.",
            *self.service.uneven(),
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
        method: A built-in policy's name, a trained file, a Python file of your own, or a policy.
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
    save_frame(Path(path), played.to_frame())


def save_frame(path: Path, frame: "pd.DataFrame") -> None:
    plain = frame.convert_dtypes()  # whole seconds then have no decimal point
    write_table(
        path, {str(title): each.to_numpy(object, na_value=None) for title, each in plain.items()}
    )


def as_date(day: date | str) -> date:
    if isinstance(day, datetime):
        return day.date()
    try:
        return date.fromisoformat(str(day).removesuffix(" 00:00:00"))
    except ValueError:
        raise InputError(f"`day` {day} is no date; write it as 2016-01-25") from None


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
    day = as_date(wanted)
    if day not in demand.days:
        first, last, count = min(demand.days), max(demand.days), len(demand.days)
        held = f"{count} days from {first} to {last}" if count > 1 else f"only {first}"
        raise InputError(f"`day` {day} is not in the trips, which have {held}")
    return day
